# Without -rpath, libtool would make an archive of a library that is not installed.
TEST_MODULE_LDFLAGS = -module -avoid-version -shared -rpath /nowhere
LIVE_LIBS = tests/live/libsupport.la libcpuprof.la $(CMOCKA_LIBS)

check_LTLIBRARIES += tests/live/libsupport.la
tests_live_libsupport_la_SOURCES = tests/live/support/burn.h tests/live/support/files.c \
	tests/live/support/live.c tests/live/support/live.h tests/live/support/sums.c \
	tests/live/support/worker.c
tests_live_libsupport_la_CFLAGS = $(TEST_CFLAGS)

LIVE_TESTS = tests/live/errors_test tests/live/formats_test tests/live/stacks_test \
	tests/live/threads_test tests/live/weights_test tests/live/fork_test tests/live/scale_test
LIVE_SHELL_TESTS = tests/live/dlopen.sh tests/live/limits.sh tests/live/pprof.sh tests/live/preload.sh \
	tests/live/node.sh tests/live/process_trees.sh tests/live/survival.sh tests/live/wrappers.sh \
	tests/live/unsampled.sh
check_PROGRAMS += $(LIVE_TESTS) tests/live/dlopen_host tests/live/plain_host tests/live/scripted_host \
	tests/live/unsampled_host
check_LTLIBRARIES += tests/live/plugin_narrow.la tests/live/plugin_wide.la
TESTS += $(LIVE_TESTS) $(LIVE_SHELL_TESTS)
EXTRA_DIST += $(LIVE_SHELL_TESTS) tests/live/support/live.sh

tests_live_errors_test_SOURCES = tests/live/errors_test.c
tests_live_errors_test_CFLAGS = $(TEST_CFLAGS)
tests_live_errors_test_LDFLAGS = -no-install
tests_live_errors_test_LDADD = $(LIVE_LIBS)

tests_live_formats_test_SOURCES = tests/live/formats_test.c
tests_live_formats_test_CFLAGS = $(TEST_CFLAGS)
tests_live_formats_test_LDFLAGS = -no-install
tests_live_formats_test_LDADD = $(LIVE_LIBS)

tests_live_stacks_test_SOURCES = tests/live/stacks_test.c
tests_live_stacks_test_CFLAGS = $(TEST_CFLAGS)
tests_live_stacks_test_LDFLAGS = -no-install
tests_live_stacks_test_LDADD = $(LIVE_LIBS)

tests_live_threads_test_SOURCES = tests/live/threads_test.c
tests_live_threads_test_CFLAGS = $(TEST_CFLAGS)
tests_live_threads_test_LDFLAGS = -no-install
tests_live_threads_test_LDADD = $(LIVE_LIBS)

tests_live_weights_test_SOURCES = tests/live/weights_test.c
tests_live_weights_test_CFLAGS = $(TEST_CFLAGS)
tests_live_weights_test_LDFLAGS = -no-install
tests_live_weights_test_LDADD = $(LIVE_LIBS)

tests_live_fork_test_SOURCES = tests/live/fork_test.c
tests_live_fork_test_CFLAGS = $(TEST_CFLAGS)
tests_live_fork_test_LDFLAGS = -no-install
tests_live_fork_test_LDADD = $(LIVE_LIBS)

tests_live_scale_test_SOURCES = tests/live/scale_test.c
tests_live_scale_test_CFLAGS = $(TEST_CFLAGS)
tests_live_scale_test_LDFLAGS = -no-install
tests_live_scale_test_LDADD = $(LIVE_LIBS)

tests_live_scripted_host_SOURCES = tests/live/scripted_host.c
tests_live_scripted_host_CFLAGS = $(TEST_CFLAGS)

tests_live_dlopen_host_SOURCES = tests/live/dlopen_host.c
tests_live_dlopen_host_CFLAGS = $(TEST_CFLAGS)

tests_live_unsampled_host_SOURCES = tests/live/unsampled_host.c
tests_live_unsampled_host_CFLAGS = $(TEST_CFLAGS)
tests_live_unsampled_host_LDFLAGS = -Wl,-z,now

tests_live_plain_host_SOURCES = tests/live/plain_host.c
tests_live_plain_host_CFLAGS = $(TEST_CFLAGS)

tests_live_plugin_narrow_la_SOURCES = tests/live/plugin_narrow.c
tests_live_plugin_narrow_la_CFLAGS = $(TEST_CFLAGS)
tests_live_plugin_narrow_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

tests_live_plugin_wide_la_SOURCES = tests/live/plugin_wide.c
tests_live_plugin_wide_la_CFLAGS = $(TEST_CFLAGS)
tests_live_plugin_wide_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

include tests/workloads/local.mk
include tests/names/local.mk
