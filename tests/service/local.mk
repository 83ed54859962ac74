
TESTS += tests/service/push_command.sh tests/service/push_live.sh
EXTRA_DIST += tests/service/push_command.sh tests/service/push_live.sh \
	tests/service/push_common.sh tests/service/push_host.c tests/service/mock_pyroscope.py \
	tests/service/push_profiles.py

check_PROGRAMS += tests/service/http_access_test
tests_service_http_access_test_SOURCES = tests/service/http_access_test.c src/entry/http/access.c
tests_service_http_access_test_CFLAGS = $(TEST_CFLAGS)
tests_service_http_access_test_LDADD = $(UNIT_LIBS)
TESTS += tests/service/http_access_test tests/service/http.sh
EXTRA_DIST += tests/service/http.sh tests/service/http_host.py tests/service/http_test.py

TESTS += tests/service/changes.sh
EXTRA_DIST += tests/service/changes.sh tests/service/changes_host.c

TESTS += tests/service/windows.sh
EXTRA_DIST += tests/service/windows.sh tests/service/windows_host.c tests/fixtures/windows
check_PROGRAMS += tests/service/window_name_test
TESTS += tests/service/window_name_test
tests_service_window_name_test_SOURCES = tests/service/window_name_test.c
tests_service_window_name_test_CFLAGS = $(TEST_CFLAGS)
tests_service_window_name_test_LDADD = $(UNIT_LIBS)

TESTS += tests/service/children.sh
EXTRA_DIST += tests/service/children.sh
