libengine_la_SOURCES += \
	src/probe/block.c src/probe/block_hooks.h \
	src/probe/jemalloc.c src/probe/jemalloc.h \
	src/probe/jemalloc_frames.c src/probe/jemalloc_frames.h \
	src/probe/probe.h \
	src/probe/sites.c src/probe/sites.h \
	src/probe/threadcreate.c src/probe/threadcreate.h
