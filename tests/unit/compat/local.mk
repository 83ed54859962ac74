check_PROGRAMS += tests/unit/compat/compat_test
TESTS += tests/unit/compat/compat_test
tests_unit_compat_compat_test_SOURCES = tests/unit/compat/compat_test.c
tests_unit_compat_compat_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_compat_compat_test_LDADD = libsignal.la $(UNIT_LIBS)
