# `make bench` runs each of BENCHMARKS in turn, and fails if any missed a target. A benchmark is a
# program or a script that prints its ratios against a peer; race.h does that for programs.
BENCHMARKS =
EXTRA_LTLIBRARIES =
BENCH_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -I$(srcdir)/tests
RACE_FILES = bench/race.c bench/race.h

BENCHMARKS += bench/walk
EXTRA_PROGRAMS += bench/walk
CLEANFILES += bench/walk
bench_walk_CFLAGS = $(BENCH_CFLAGS) -fomit-frame-pointer
bench_walk_LDADD = libengine.la libcore.la
bench_walk_SOURCES = bench/walk.c bench/chain.h $(RACE_FILES)

BENCHMARKS += $(srcdir)/bench/samples.sh $(srcdir)/bench/process.sh \
	$(srcdir)/bench/answer.sh $(srcdir)/bench/tree.sh $(srcdir)/bench/whole.sh
EXTRA_DIST += bench/samples.sh bench/process.sh bench/answer.sh bench/tree.sh bench/whole.sh \
	bench/rounds.sh
EXTRA_PROGRAMS += bench/host
EXTRA_LTLIBRARIES += bench/handler_meter.la
CLEANFILES += bench/host bench/handler_meter.la
bench_host_CFLAGS = $(BENCH_CFLAGS) -fomit-frame-pointer
bench_host_SOURCES = bench/host.c bench/chain.h
bench_handler_meter_la_CFLAGS = $(BENCH_CFLAGS)
bench_handler_meter_la_LDFLAGS = -module -avoid-version -shared -rpath /nowhere -Wl,-z,now
bench_handler_meter_la_SOURCES = bench/handler_meter.c
bench: | bench/host bench/handler_meter.la

BENCHMARKS += bench/labels
EXTRA_PROGRAMS += bench/labels
CLEANFILES += bench/labels
bench_labels_CFLAGS = $(BENCH_CFLAGS)
bench_labels_LDFLAGS = -no-install
bench_labels_LDADD = libcpuprof.la
bench_labels_SOURCES = bench/labels.c $(RACE_FILES)

BENCHMARKS += bench/memory
EXTRA_PROGRAMS += bench/memory
CLEANFILES += bench/memory
bench_memory_CFLAGS = $(BENCH_CFLAGS)
bench_memory_SOURCES = bench/memory.c

COLLECTOR_JOBS = intake_drain names_give recordings_pass ending_save_last
BENCHMARKS += $(srcdir)/bench/collector.sh
EXTRA_DIST += bench/collector.sh
EXTRA_LTLIBRARIES += bench/collector_meter.la
CLEANFILES += bench/collector_meter.la
bench_collector_meter_la_CFLAGS = $(BENCH_CFLAGS)
bench_collector_meter_la_LDFLAGS = -module -avoid-version -shared -rpath /nowhere \
	-Wl,--exclude-libs,libz.a:libzstd.a -Wl,-z,now $(COLLECTOR_JOBS:%=-Wl,--wrap=%)
bench_collector_meter_la_LIBADD = $(libcpuprof_la_LIBADD)
bench_collector_meter_la_SOURCES = bench/collector_meter.c

BENCHMARKS += bench/locks
EXTRA_PROGRAMS += bench/locks
EXTRA_LTLIBRARIES += bench/liblocks_passed.la
CLEANFILES += bench/locks bench/liblocks_passed.la
bench_liblocks_passed_la_CFLAGS = $(BENCH_CFLAGS)
bench_liblocks_passed_la_LDFLAGS = -avoid-version -shared -rpath /nowhere
bench_liblocks_passed_la_SOURCES = bench/locks_passed.c bench/locks_passed.h
bench_locks_CFLAGS = $(BENCH_CFLAGS)
bench_locks_LDFLAGS = -no-install
bench_locks_LDADD = libcpuprof-block.la libcpuprof.la bench/liblocks_passed.la
bench_locks_SOURCES = bench/locks.c $(RACE_FILES)

BENCHMARKS += $(srcdir)/bench/symbols.sh
EXTRA_DIST += bench/symbols.sh

BENCHMARKS += $(srcdir)/bench/heap_text.sh
EXTRA_DIST += bench/heap_text.sh
EXTRA_PROGRAMS += bench/load
CLEANFILES += bench/load
bench_load_CFLAGS = $(BENCH_CFLAGS)
bench_load_LDADD = libcore.la
bench_load_SOURCES = bench/load.c

BENCHMARKS += $(srcdir)/bench/flame.sh
EXTRA_DIST += bench/flame.sh bench/flame.js
bench: | tests/flame/pages

BENCHMARKS += $(srcdir)/bench/top.sh
EXTRA_DIST += bench/top.sh

BENCHMARKS += $(srcdir)/bench/long.sh
EXTRA_DIST += bench/long.sh

BENCHMARKS += bench/truth.sh
EXTRA_DIST += bench/truth.sh

BENCHMARKS += $(srcdir)/bench/attach.sh $(srcdir)/bench/assembly.sh
EXTRA_DIST += bench/assembly.sh bench/attach.sh bench/interrupted.c

BENCHMARKS += $(srcdir)/bench/heap.sh
EXTRA_DIST += bench/heap.sh
EXTRA_PROGRAMS += bench/heap_pairs
EXTRA_LTLIBRARIES += bench/heap_pass.la
CLEANFILES += bench/heap_pairs bench/heap_pass.la
bench_heap_pairs_CFLAGS = $(BENCH_CFLAGS)
bench_heap_pairs_SOURCES = bench/heap_pairs.c
bench_heap_pass_la_CFLAGS = $(BENCH_CFLAGS)
bench_heap_pass_la_LDFLAGS = -module -avoid-version -shared -rpath /nowhere
bench_heap_pass_la_SOURCES = bench/heap_pass.c
bench: | bench/heap_pairs bench/heap_pass.la

.PHONY: bench
bench: $(BENCHMARKS) | all-am bench/load bench/collector_meter.la
	@export SRCDIR='$(abs_srcdir)' BUILDDIR='$(abs_builddir)' \
		CPUPROFILE_MODULE_DIR='$(abs_builddir)/.libs'; \
	status=0; for benchmark in $^; do $$benchmark || status=1; done; exit $$status

BENCHMARKS += bench/spans bench/flight $(srcdir)/bench/timeline.sh
EXTRA_DIST += bench/timeline.sh
EXTRA_PROGRAMS += bench/spans bench/flight
CLEANFILES += bench/spans bench/flight
bench_spans_CFLAGS = $(BENCH_CFLAGS)
bench_spans_LDFLAGS = -no-install
bench_spans_LDADD = libcpuprof.la
bench_spans_SOURCES = bench/spans.c $(RACE_FILES)
bench_flight_CFLAGS = $(BENCH_CFLAGS)
bench_flight_LDFLAGS = -no-install
bench_flight_LDADD = libcpuprof.la

BENCHMARKS += $(srcdir)/bench/range.sh
EXTRA_DIST += bench/range.sh
EXTRA_PROGRAMS += bench/timed_file
CLEANFILES += bench/timed_file
bench_timed_file_CFLAGS = $(BENCH_CFLAGS)
bench_timed_file_LDADD = libcore.la
bench: | bench/timed_file

BENCHMARKS += $(srcdir)/bench/python.sh
EXTRA_DIST += bench/python.sh bench/python.py

BENCHMARKS += $(srcdir)/bench/modes.sh
EXTRA_DIST += bench/modes.sh
