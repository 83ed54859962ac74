EXAMPLE_FILES = tests/unit/format/example.c tests/unit/format/example.h

check_PROGRAMS += tests/unit/format/format_test
TESTS += tests/unit/format/format_test
tests_unit_format_format_test_SOURCES = tests/unit/format/format_test.c \
	$(EXAMPLE_FILES) $(ALLOCATION_FILES)
tests_unit_format_format_test_LDFLAGS = $(ALLOCATION_WRAP)
tests_unit_format_format_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_format_format_test_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/format/journal_test
TESTS += tests/unit/format/journal_test
tests_unit_format_journal_test_SOURCES = tests/unit/format/journal_test.c \
	$(EXAMPLE_FILES) $(ALLOCATION_FILES)
tests_unit_format_journal_test_LDFLAGS = $(ALLOCATION_WRAP)
tests_unit_format_journal_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_format_journal_test_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/format/write_example
tests_unit_format_write_example_SOURCES = tests/unit/format/write_example.c $(EXAMPLE_FILES)
tests_unit_format_write_example_CFLAGS = $(TEST_CFLAGS)
tests_unit_format_write_example_LDADD = $(UNIT_LIBS)
TESTS += tests/unit/format/pprof_reads.sh
EXTRA_DIST += tests/unit/format/pprof_reads.sh

check_PROGRAMS += tests/unit/format/load_test
TESTS += tests/unit/format/load_test
tests_unit_format_load_test_SOURCES = tests/unit/format/load_test.c \
	$(EXAMPLE_FILES) $(ALLOCATION_FILES)
tests_unit_format_load_test_LDFLAGS = $(ALLOCATION_WRAP)
tests_unit_format_load_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_format_load_test_LDADD = $(UNIT_LIBS)
EXTRA_DIST += tests/fixtures/cpu.prof tests/fixtures/cpu.zst tests/fixtures/journal.prof \
	tests/fixtures/wall.prof tests/fixtures/heap.prof tests/fixtures/heap.text \
	tests/fixtures/block.prof tests/fixtures/threadcreate.prof tests/fixtures/threads.prof \
	tests/fixtures/legacy-cpu.prof

check_PROGRAMS += tests/unit/format/named_test
TESTS += tests/unit/format/named_test tests/unit/format/named_files.sh
tests_unit_format_named_test_SOURCES = tests/unit/format/named_test.c $(EXAMPLE_FILES)
tests_unit_format_named_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_format_named_test_LDADD = libjson.la $(UNIT_LIBS)
EXTRA_DIST += tests/unit/format/named_files.sh tests/fixtures/cpu.cpuprofile \
	tests/fixtures/cpu.folded tests/fixtures/cpu.speedscope.json

check_PROGRAMS += tests/unit/format/times_test
TESTS += tests/unit/format/times_test
tests_unit_format_times_test_SOURCES = tests/unit/format/times_test.c $(EXAMPLE_FILES)
tests_unit_format_times_test_CFLAGS = $(TEST_CFLAGS) $(JANSSON_CFLAGS)
tests_unit_format_times_test_LDADD = libjson.la $(UNIT_LIBS)
EXTRA_DIST += tests/fixtures/cpu.firefox.json
EXTRA_DIST += tests/unit/format/firefox_host.c
