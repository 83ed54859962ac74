CHECK_TESTS = tests/checks/exports.sh tests/checks/includes.sh tests/checks/install.sh \
	tests/checks/missing_packages.sh tests/checks/signal_context.sh
TESTS += $(CHECK_TESTS)
EXTRA_DIST += $(CHECK_TESTS) tests/checks/common.sh tests/checks/example.c \
	tests/checks/stack_depth.awk
