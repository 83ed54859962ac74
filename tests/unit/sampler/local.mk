check_PROGRAMS += tests/unit/sampler/stack_table_test
TESTS += tests/unit/sampler/stack_table_test
tests_unit_sampler_stack_table_test_SOURCES = tests/unit/sampler/stack_table_test.c
tests_unit_sampler_stack_table_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_sampler_stack_table_test_LDADD = libengine.la $(UNIT_LIBS)
