# Each test defines what its subject calls of the rest of the profiler.
PROCESS_TESTS = tests/unit/process/collector_test tests/unit/process/gate_test \
	tests/unit/process/masks_test
check_PROGRAMS += $(PROCESS_TESTS)
TESTS += $(PROCESS_TESTS)

tests_unit_process_collector_test_SOURCES = tests/unit/process/collector_test.c
tests_unit_process_collector_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_process_collector_test_LDADD = libengine.la $(UNIT_LIBS)

tests_unit_process_gate_test_SOURCES = tests/unit/process/gate_test.c
tests_unit_process_gate_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_process_gate_test_LDADD = libengine.la $(UNIT_LIBS)

tests_unit_process_masks_test_SOURCES = tests/unit/process/masks_test.c
tests_unit_process_masks_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_process_masks_test_LDADD = libengine.la $(UNIT_LIBS)
