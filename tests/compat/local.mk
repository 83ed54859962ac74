TESTS += tests/compat/gperftools.sh
EXTRA_DIST += tests/compat/gperftools.sh tests/compat/host.c
