check_PROGRAMS += tests/flame/pages
tests_flame_pages_CFLAGS = $(TEST_CFLAGS)
tests_flame_pages_LDADD = libcore.la
tests_flame_pages_SOURCES = tests/flame/pages.c

TESTS += tests/flame/page.sh
EXTRA_DIST += tests/flame/browser.js tests/flame/common.sh tests/flame/page.sh \
	tests/flame/page_test.js
