TESTS += tests/public/expected.sh tests/public/peers.sh
EXTRA_DIST += tests/public/expected.sh tests/public/peers.sh tests/public/subject.c \
	tests/public/top.sh
