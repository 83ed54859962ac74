check_PROGRAMS += tests/faults/allocation_test
TESTS += tests/faults/allocation_test
tests_faults_allocation_test_SOURCES = tests/faults/allocation_test.c $(ALLOCATION_FILES)
tests_faults_allocation_test_CFLAGS = $(TEST_CFLAGS)
tests_faults_allocation_test_LDFLAGS = $(ALLOCATION_WRAP)
tests_faults_allocation_test_LDADD = libsurface.la libengine.la $(UNIT_LIBS)
