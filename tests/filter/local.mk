TESTS += tests/filter/system_calls.sh
EXTRA_DIST += tests/filter/system_calls.sh tests/filter/confine.c tests/filter/everything_host.c \
	tests/filter/system_service.txt
