include tests/support/local.mk

check_PROGRAMS += tests/unit/base/container_test
TESTS += tests/unit/base/container_test
tests_unit_base_container_test_SOURCES = tests/unit/base/container_test.c $(ALLOCATION_FILES)
tests_unit_base_container_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_base_container_test_LDFLAGS = $(ALLOCATION_WRAP)
tests_unit_base_container_test_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/base/file_test
TESTS += tests/unit/base/file_test
tests_unit_base_file_test_SOURCES = tests/unit/base/file_test.c
tests_unit_base_file_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_base_file_test_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/base/memory_test
TESTS += tests/unit/base/memory_test
tests_unit_base_memory_test_SOURCES = tests/unit/base/memory_test.c
tests_unit_base_memory_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_base_memory_test_LDADD = $(UNIT_LIBS)
