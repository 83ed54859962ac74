# Tests are not held to the conversion warnings of the source.
TEST_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -I$(srcdir)/tests $(CMOCKA_CFLAGS)
UNIT_LIBS = libcore.la $(CMOCKA_LIBS)

TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
LOG_DRIVER = bash $(srcdir)/tests/support/driver.sh
SH_LOG_DRIVER = $(LOG_DRIVER)
AM_TESTS_ENVIRONMENT = export SRCDIR='$(abs_srcdir)' BUILDDIR='$(abs_builddir)' CC='$(CC)' \
	CXX='$(CXX)';

# scripts/cross-check runs these.
EXTRA_DIST += tests/emulated

# A folder in EXTRA_DIST is copied from the build tree too, with the results of its tests. make would
# take those for fresh ones, and not run the tests.
dist-hook:
	@test -n '$(CMOCKA_LIBS)' || \
		{ echo 'The archive would lack the tests: install cmocka, then run configure again' >&2; exit 1; }
	find '$(distdir)/tests' \( -name '*.log' -o -name '*.trs' \) -delete
	find '$(distdir)/tests' -type d -empty -delete

if HAVE_CMOCKA
include tests/unit/base/local.mk
include tests/unit/profile/local.mk
include tests/unit/format/local.mk
include tests/unit/format/legacy/local.mk
include tests/unit/report/local.mk
include tests/unit/elf/local.mk
include tests/unit/symbol/local.mk
include tests/unit/signal/local.mk
include tests/unit/compat/local.mk
include tests/unit/collect/local.mk
include tests/unit/process/local.mk
include tests/unit/outside/local.mk
include tests/unwind/local.mk
include tests/live/local.mk
include tests/api/local.mk
include tests/probes/local.mk
include tests/service/local.mk
include tests/filter/local.mk
include tests/compat/local.mk
include tests/cli/local.mk
include tests/python/local.mk
include tests/faults/local.mk
include tests/fuzz/local.mk
include tests/symbols/local.mk
include tests/public/local.mk
include tests/flame/local.mk
include tests/truth/local.mk
include tests/checks/local.mk
include tests/hosts/local.mk
else
check-local:
	@echo 'cmocka is missing: install libcmocka-dev (Debian, Ubuntu) or libcmocka-devel (Fedora),' \
		'then run configure again' >&2; exit 1
endif

# What is worth running again in a tree configured with sanitizers. The rest is slow, or builds
# programs with flags of its own. AddressSanitizer cannot start as a late dependency of node,
# nor under Valgrind, and its heap cannot be used in a signal handler.
SANITIZED_FOLDERS = tests/unit/% tests/live/% tests/api/%_test tests/faults/%
.PHONY: all-sanitized check-sanitized fuzz clean-fuzz store-abi
all-sanitized: all
	$(MAKE) $(filter $(SANITIZED_FOLDERS),$(check_PROGRAMS) $(check_LTLIBRARIES))
check-sanitized:
	$(MAKE) check \
		TESTS='$(filter-out %/ring_races.sh %/node.sh %/limits.sh,$(filter $(SANITIZED_FOLDERS),$(TESTS)))' \
		check_PROGRAMS='$(filter $(SANITIZED_FOLDERS),$(check_PROGRAMS))' \
		check_LTLIBRARIES='$(filter $(SANITIZED_FOLDERS),$(check_LTLIBRARIES))'
