TESTS += tests/compat/beside.sh tests/compat/gperftools.sh
EXTRA_DIST += tests/compat/beside.sh tests/compat/gperftools.sh tests/compat/host.c \
	tests/compat/peer.c tests/compat/stack_host.c
