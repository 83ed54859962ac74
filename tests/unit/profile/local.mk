check_PROGRAMS += tests/unit/profile/profile_test
TESTS += tests/unit/profile/profile_test
tests_unit_profile_profile_test_SOURCES = tests/unit/profile/profile_test.c $(ALLOCATION_FILES)
tests_unit_profile_profile_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_profile_profile_test_LDFLAGS = $(ALLOCATION_WRAP)
tests_unit_profile_profile_test_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/profile/merge_test
TESTS += tests/unit/profile/merge_test
tests_unit_profile_merge_test_SOURCES = tests/unit/profile/merge_test.c \
	tests/unit/format/example.c tests/unit/format/example.h $(ALLOCATION_FILES)
tests_unit_profile_merge_test_LDFLAGS = $(ALLOCATION_WRAP)
tests_unit_profile_merge_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_profile_merge_test_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/profile/thin_test
TESTS += tests/unit/profile/thin_test
tests_unit_profile_thin_test_SOURCES = tests/unit/profile/thin_test.c $(ALLOCATION_FILES)
tests_unit_profile_thin_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_profile_thin_test_LDFLAGS = $(ALLOCATION_WRAP)
tests_unit_profile_thin_test_LDADD = $(UNIT_LIBS)
