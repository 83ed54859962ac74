libsurface_la_SOURCES += \
	src/api/call.c src/api/call.h \
	src/api/control.c src/api/control.h \
	src/api/export.h \
	src/api/functions.c \
	src/api/handle.c src/api/handle.h \
	src/api/heap_text.c \
	src/api/info.c \
	src/api/jemalloc.c src/api/jemalloc.h \
	src/api/kinds.c src/api/kinds.h \
	src/api/labels.c \
	src/api/names.c src/api/names.h \
	src/api/nodes.c \
	src/api/probes.c src/api/probes.h \
	src/api/recording.c src/api/recording.h \
	src/api/stack_dump.c src/api/stack_dump.h \
	src/api/stacks.c \
	src/api/start_stop.c \
	src/api/symbols.c \
	src/api/titled.c
pkginclude_HEADERS = include/cpuprof/cpuprof.hpp include/cpuprof/jemalloc.h
EXTRA_DIST += src/api/cpuprof.map
