check_PROGRAMS += tests/unit/report/report_test
TESTS += tests/unit/report/report_test
tests_unit_report_report_test_SOURCES = tests/unit/report/report_test.c \
	$(EXAMPLE_FILES) $(ALLOCATION_FILES)
tests_unit_report_report_test_LDFLAGS = $(ALLOCATION_WRAP)
tests_unit_report_report_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_report_report_test_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/report/flame_test
TESTS += tests/unit/report/flame_test
tests_unit_report_flame_test_SOURCES = tests/unit/report/flame_test.c \
	$(EXAMPLE_FILES) $(ALLOCATION_FILES)
tests_unit_report_flame_test_LDFLAGS = $(ALLOCATION_WRAP)
tests_unit_report_flame_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_report_flame_test_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/report/short_names_test
TESTS += tests/unit/report/short_names_test
tests_unit_report_short_names_test_SOURCES = tests/unit/report/short_names_test.c
tests_unit_report_short_names_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_report_short_names_test_LDADD = $(UNIT_LIBS)
