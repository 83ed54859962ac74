NAMES_TESTS = tests/names/jit.sh tests/names/processes.sh tests/names/stripped.sh \
	tests/names/unlinked.sh
TESTS += $(NAMES_TESTS)
EXTRA_DIST += $(NAMES_TESTS) tests/names/names.sh tests/names/jit_host.c tests/names/loader_host.c \
	tests/names/plugin.c
