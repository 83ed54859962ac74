check_PROGRAMS += tests/unit/format/legacy/readers_test
TESTS += tests/unit/format/legacy/readers_test
tests_unit_format_legacy_readers_test_SOURCES = tests/unit/format/legacy/readers_test.c \
	$(ALLOCATION_FILES)
tests_unit_format_legacy_readers_test_LDFLAGS = $(ALLOCATION_WRAP)
tests_unit_format_legacy_readers_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_format_legacy_readers_test_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/format/legacy/round_trip_test
TESTS += tests/unit/format/legacy/round_trip_test
tests_unit_format_legacy_round_trip_test_SOURCES = tests/unit/format/legacy/round_trip_test.c
tests_unit_format_legacy_round_trip_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_format_legacy_round_trip_test_LDADD = $(UNIT_LIBS) -lm
