check_PROGRAMS += tests/flame/pages
tests_flame_pages_CFLAGS = $(TEST_CFLAGS)
tests_flame_pages_LDADD = libcore.la
tests_flame_pages_SOURCES = tests/flame/pages.c

TESTS += tests/flame/command.sh tests/flame/page.sh
EXTRA_DIST += tests/flame/browser.js tests/flame/command.sh tests/flame/common.sh tests/flame/page.sh \
	tests/flame/explore_test.js tests/flame/graph_test.js tests/flame/live_test.js \
	tests/flame/page_test.js tests/flame/run.js tests/flame/screen.js
