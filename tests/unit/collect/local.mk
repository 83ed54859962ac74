check_PROGRAMS += tests/unit/collect/stack_table_test
TESTS += tests/unit/collect/stack_table_test
tests_unit_collect_stack_table_test_SOURCES = tests/unit/collect/stack_table_test.c
tests_unit_collect_stack_table_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_collect_stack_table_test_LDADD = libengine.la $(UNIT_LIBS)

check_PROGRAMS += tests/unit/collect/session_test
TESTS += tests/unit/collect/session_test
tests_unit_collect_session_test_SOURCES = tests/unit/collect/session_test.c
tests_unit_collect_session_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_collect_session_test_LDADD = libengine.la $(UNIT_LIBS)

check_PROGRAMS += tests/unit/collect/times_test
TESTS += tests/unit/collect/times_test
tests_unit_collect_times_test_SOURCES = tests/unit/collect/times_test.c
tests_unit_collect_times_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_collect_times_test_LDADD = libengine.la $(UNIT_LIBS)
