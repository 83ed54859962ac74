check_PROGRAMS += tests/unit/outside/space_test tests/unit/outside/permits_test
TESTS += tests/unit/outside/space_test tests/unit/outside/permits_test
tests_unit_outside_space_test_SOURCES = tests/unit/outside/space_test.c
tests_unit_outside_space_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_outside_space_test_LDADD = liboutside.la $(UNIT_LIBS)
tests_unit_outside_permits_test_SOURCES = tests/unit/outside/permits_test.c
tests_unit_outside_permits_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_outside_permits_test_LDADD = liboutside.la $(UNIT_LIBS)
