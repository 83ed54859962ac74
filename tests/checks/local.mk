CHECK_TESTS = tests/checks/exports.sh tests/checks/includes.sh tests/checks/install.sh \
	tests/checks/missing_packages.sh tests/checks/signal_context.sh
CHECK_TESTS += tests/checks/dist.sh tests/checks/examples.sh tests/checks/manuals.sh
CHECK_TESTS += tests/checks/skips.sh
TESTS += $(CHECK_TESTS)
EXTRA_DIST += $(CHECK_TESTS) tests/checks/common.sh \
	tests/checks/includes.awk tests/checks/stack_depth.awk

TESTS += tests/checks/abi.sh
EXTRA_DIST += tests/checks/abi tests/checks/abi.py tests/checks/abi.sh
store-abi: all
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/checks/abi.sh --store
