libengine_la_SOURCES += \
	src/probe/block.c \
	src/probe/block_hooks.h \
	src/probe/dump.c src/probe/dump.h \
	src/probe/dump_profile.c src/probe/dump_profile.h \
	src/probe/fork_gate.c src/probe/fork_gate.h \
	src/probe/heap.c \
	src/probe/heap_link.h \
	src/probe/heap_live.c src/probe/heap_live.h \
	src/probe/heap_odds.c src/probe/heap_odds.h \
	src/probe/jemalloc.c src/probe/jemalloc.h \
	src/probe/jemalloc_frames.c src/probe/jemalloc_frames.h \
	src/probe/probe.h \
	src/probe/sites.c src/probe/sites.h \
	src/probe/threadcreate.c src/probe/threadcreate.h
