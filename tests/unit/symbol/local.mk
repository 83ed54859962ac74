check_PROGRAMS += tests/unit/symbol/test_symbolizer
TESTS += tests/unit/symbol/test_symbolizer
tests_unit_symbol_test_symbolizer_CFLAGS = $(TEST_CFLAGS)
tests_unit_symbol_test_symbolizer_LDADD = $(UNIT_LIBS)
tests_unit_symbol_test_symbolizer_LDFLAGS = -Wl,--build-id
tests_unit_symbol_test_symbolizer_SOURCES = tests/unit/symbol/test_symbolizer.c
EXTRA_DIST += tests/unit/symbol/subject.c

check_PROGRAMS += tests/unit/symbol/test_demangle
TESTS += tests/unit/symbol/test_demangle
tests_unit_symbol_test_demangle_CFLAGS = $(TEST_CFLAGS)
tests_unit_symbol_test_demangle_LDADD = $(UNIT_LIBS)
tests_unit_symbol_test_demangle_SOURCES = tests/unit/symbol/test_demangle.c
