check_PROGRAMS += tests/faults/allocation_test
TESTS += tests/faults/allocation_test
tests_faults_allocation_test_SOURCES = tests/faults/allocation_test.c $(ALLOCATION_FILES)
tests_faults_allocation_test_CFLAGS = $(TEST_CFLAGS)
tests_faults_allocation_test_LDFLAGS = $(ALLOCATION_WRAP)
tests_faults_allocation_test_LDADD = libentry.la libengine.la $(UNIT_LIBS)

FILE_FAULTS_CALLS = close fchmod flock fstat fstatat linkat open openat pread read readlink \
	renameat renameat2 stat write
FILE_FAULTS_WRAP = $(FILE_FAULTS_CALLS:%=-Wl,--wrap=%)

# The objects are named, because nothing would draw the library's constructor out of an archive.
check_PROGRAMS += tests/faults/failing_host
TESTS += tests/faults/sweep.sh
EXTRA_DIST += tests/faults/sweep.sh
tests_faults_failing_host_SOURCES = tests/faults/failing_host.c tests/faults/file_faults.c \
	tests/faults/file_faults.h $(ALLOCATION_FILES)
tests_faults_failing_host_CFLAGS = $(TEST_CFLAGS)
tests_faults_failing_host_LDFLAGS = $(ALLOCATION_WRAP) $(FILE_FAULTS_WRAP)
tests_faults_failing_host_LDADD = $(libentry_la_OBJECTS) libengine.la libcore.la
EXTRA_tests_faults_failing_host_DEPENDENCIES = libentry.la
