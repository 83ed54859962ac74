# The runner finds and builds the hosts itself, so a new one needs no line here.
TESTS += tests/hosts/judge_test.sh tests/hosts/part_1.sh tests/hosts/part_2.sh \
	tests/hosts/part_3.sh tests/hosts/part_4.sh
EXTRA_DIST += tests/hosts
