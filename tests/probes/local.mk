
TESTS += tests/probes/jemalloc.sh
EXTRA_DIST += tests/probes/jemalloc.sh tests/probes/jemalloc_host.c

BLOCK_TESTS = tests/probes/block.sh tests/probes/holders.sh tests/probes/wrapped_workloads.sh
TESTS += $(BLOCK_TESTS)
EXTRA_DIST += $(BLOCK_TESTS) tests/probes/holders_host.c tests/fixtures/holders.prof
check_PROGRAMS += tests/probes/block_meanings tests/probes/block_waits
tests_probes_block_meanings_SOURCES = tests/probes/block_meanings.c
tests_probes_block_meanings_CFLAGS = $(TEST_CFLAGS)
tests_probes_block_waits_SOURCES = tests/probes/block_waits.c
tests_probes_block_waits_CFLAGS = $(TEST_CFLAGS)
tests_probes_block_waits_LDFLAGS = -no-install
tests_probes_block_waits_LDADD = libcpuprof.la

check_PROGRAMS += tests/probes/dump_test tests/probes/threadcreate_test tests/probes/threads_host
TESTS += tests/probes/dump_test tests/probes/threadcreate_test tests/probes/threads.sh
EXTRA_DIST += tests/probes/threads.sh

tests_probes_dump_test_SOURCES = tests/probes/dump_test.c
tests_probes_dump_test_CFLAGS = $(TEST_CFLAGS)
tests_probes_dump_test_LDFLAGS = -no-install
tests_probes_dump_test_LDADD = $(LIVE_LIBS)

tests_probes_threadcreate_test_SOURCES = tests/probes/threadcreate_test.c
tests_probes_threadcreate_test_CFLAGS = $(TEST_CFLAGS)
tests_probes_threadcreate_test_LDFLAGS = -no-install
tests_probes_threadcreate_test_LDADD = $(LIVE_LIBS)

tests_probes_threads_host_SOURCES = tests/probes/threads_host.c
tests_probes_threads_host_CFLAGS = $(TEST_CFLAGS)

TESTS += tests/probes/heap.sh
EXTRA_DIST += tests/probes/heap.sh tests/probes/heap_host.c tests/probes/heap_new.cc \
	tests/probes/heap_plugin.cc tests/probes/heap_plugin_host.c tests/fixtures/heap-peak.prof

check_PROGRAMS += tests/probes/heap_parts_test
TESTS += tests/probes/heap_parts_test
tests_probes_heap_parts_test_SOURCES = tests/probes/heap_parts_test.c src/source/heap/heap_live.c \
	src/source/heap/heap_odds.c src/source/heap/heap_peak.c
tests_probes_heap_parts_test_CFLAGS = $(TEST_CFLAGS)
tests_probes_heap_parts_test_LDADD = $(UNIT_LIBS) -lm
