API_FILES = tests/api/support.c tests/api/support.h
API_TESTS = tests/api/cxx_test tests/api/labels_test tests/api/titled_test tests/api/tree_test \
	tests/api/wall_test tests/api/encoding_test tests/api/time_test
API_SHELL_TESTS = tests/api/labels.sh tests/api/symbols.sh tests/api/wall.sh
check_PROGRAMS += $(API_TESTS)
TESTS += $(API_TESTS) $(API_SHELL_TESTS)
EXTRA_DIST += $(API_SHELL_TESTS) tests/api/labelling_host.c tests/api/symbols_host.c \
	tests/api/waiting_host.c tests/api/sleepers_host.c tests/api/restless_host.c

# A sanitized library needs a sanitized program, and CXXFLAGS may not say so.
tests_api_cxx_test_SOURCES = tests/api/cxx_test.cc
tests_api_cxx_test_CXXFLAGS = -std=c++11 -fno-exceptions -pthread -Wall -Wextra -I$(srcdir)/tests \
	$(CMOCKA_CFLAGS) $(filter -fsanitize%,$(CFLAGS))
tests_api_cxx_test_LDFLAGS = -no-install
tests_api_cxx_test_LDADD = libcpuprof.la $(CMOCKA_LIBS)

tests_api_tree_test_SOURCES = tests/api/tree_test.c $(EXAMPLE_FILES) $(ALLOCATION_FILES)
tests_api_tree_test_CFLAGS = $(TEST_CFLAGS)
tests_api_tree_test_LDFLAGS = $(ALLOCATION_WRAP)
tests_api_tree_test_LDADD = libentry.la libengine.la $(UNIT_LIBS)

tests_api_encoding_test_SOURCES = tests/api/encoding_test.c $(API_FILES)
tests_api_encoding_test_CFLAGS = $(TEST_CFLAGS)
tests_api_encoding_test_LDFLAGS = -no-install
tests_api_encoding_test_LDADD = $(LIVE_LIBS)

tests_api_labels_test_SOURCES = tests/api/labels_test.c $(API_FILES)
tests_api_labels_test_CFLAGS = $(TEST_CFLAGS)
tests_api_labels_test_LDFLAGS = -no-install
tests_api_labels_test_LDADD = $(LIVE_LIBS)

tests_api_titled_test_SOURCES = tests/api/titled_test.c $(API_FILES)
tests_api_titled_test_CFLAGS = $(TEST_CFLAGS)
tests_api_titled_test_LDFLAGS = -no-install
tests_api_titled_test_LDADD = $(LIVE_LIBS)

tests_api_wall_test_SOURCES = tests/api/wall_test.c $(API_FILES)
tests_api_wall_test_CFLAGS = $(TEST_CFLAGS)
tests_api_wall_test_LDFLAGS = -no-install
tests_api_wall_test_LDADD = $(LIVE_LIBS)

tests_api_time_test_SOURCES = tests/api/time_test.c $(API_FILES)
tests_api_time_test_CFLAGS = $(TEST_CFLAGS)
tests_api_time_test_LDFLAGS = -no-install
tests_api_time_test_LDADD = $(LIVE_LIBS)
