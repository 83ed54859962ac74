libengine_la_SOURCES += \
	src/source/spans/quick_clock.c src/source/spans/quick_clock.h \
	src/source/spans/spans.c src/source/spans/spans.h \
	src/source/spans/tally.c src/source/spans/tally.h \
	src/source/sampling.c src/source/sampling.h \
	src/source/sites.c src/source/sites.h \
	src/source/source.c src/source/source.h \
	src/source/host/attach.c src/source/host/attach.h \
	src/source/host/discovery.c src/source/host/discovery.h \
	src/source/host/here.c src/source/host/here.h \
	src/source/host/belongings.c src/source/host/belongings.h \
	src/source/host/labels.c src/source/host/labels.h \
	src/source/host/signal_stack.c src/source/host/signal_stack.h \
	src/source/host/still_thread.c src/source/host/still_thread.h \
	src/source/host/threads.c src/source/host/threads.h \
	src/source/host/unsampled.c src/source/host/unsampled.h \
	src/source/cpu/brief_threads.c src/source/cpu/brief_threads.h \
	src/source/cpu/clocks.c src/source/cpu/clocks.h \
	src/source/cpu/cpu_clock.h \
	src/source/cpu/perf_clock.c src/source/cpu/perf_clock.h \
	src/source/cpu/sample_filter.c src/source/cpu/sample_filter.h \
	src/source/wall/wall.c src/source/wall/wall.h \
	src/source/heap/deep_binding.c src/source/heap/deep_binding.h \
	src/source/heap/heap.c \
	src/source/heap/heap_gaps.c src/source/heap/heap_gaps.h \
	src/source/heap/heap_link.h \
	src/source/heap/heap_live.c src/source/heap/heap_live.h \
	src/source/heap/heap_odds.c src/source/heap/heap_odds.h \
	src/source/heap/heap_peak.c src/source/heap/heap_peak.h \
	src/source/heap/loaded.c src/source/heap/loaded.h \
	src/source/locks/awaited.c src/source/locks/awaited.h \
	src/source/locks/block.c \
	src/source/locks/block_hooks.h \
	src/source/locks/holder_hooks.h \
	src/source/locks/holders.c \
	src/source/threads/dump.c src/source/threads/dump.h \
	src/source/threads/dump_profile.c src/source/threads/dump_profile.h \
	src/source/threads/dump_source.c \
	src/source/threads/threadcreate.c src/source/threads/threadcreate.h \
	src/source/jemalloc/jemalloc.c src/source/jemalloc/jemalloc.h \
	src/source/jemalloc/jemalloc_frames.c src/source/jemalloc/jemalloc_frames.h \
	src/source/jemalloc/profile.c

# A private program, like cpuprof-dwarf.
private_PROGRAMS += cpuprof-try-perf
cpuprof_try_perf_SOURCES = src/source/cpu/try_perf.c
noinst_DATA += .libs/cpuprof-try-perf
libcore_la_SOURCES += src/source/cpu/perf_trial.c src/source/cpu/perf_trial.h

libengine_la_SOURCES += \
	src/source/comment.c src/source/comment.h \
	src/source/tree/descendants.c src/source/tree/descendants.h \
	src/source/tree/foreign.c src/source/tree/foreign.h \
	src/source/tree/join.c src/source/tree/join.h \
	src/source/tree/mirror.c src/source/tree/mirror.h

liboutside_la_SOURCES += \
	src/source/outside/family.c src/source/outside/family.h \
	src/source/outside/files.c src/source/outside/files.h \
	src/source/outside/kernel_time.c src/source/outside/kernel_time.h \
	src/source/outside/outbox.c src/source/outside/outbox.h \
	src/source/outside/outside.c src/source/outside/outside.h \
	src/source/outside/peek.c src/source/outside/peek.h \
	src/source/outside/perf_records.c \
	src/source/outside/perf_rings.c src/source/outside/perf_rings.h \
	src/source/outside/perf_sampler.c src/source/outside/perf_sampler.h \
	src/source/outside/permits.c src/source/outside/permits.h \
	src/source/outside/poller.c src/source/outside/poller.h \
	src/source/outside/python.c src/source/outside/python.h \
	src/source/outside/proc.c src/source/outside/proc.h \
	src/source/outside/samples.c src/source/outside/samples.h \
	src/source/outside/space.c src/source/outside/space.h \
	src/source/outside/targets.c src/source/outside/targets.h \
	src/source/outside/tracer.c src/source/outside/tracer.h
