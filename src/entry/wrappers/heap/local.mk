# As an auxiliary filter it puts libcpuprof ahead of libc, where that one's own wrappers take effect.
lib_LTLIBRARIES += libcpuprof-heap.la
libcpuprof_heap_la_SOURCES = \
	src/entry/wrappers/heap/wrap.c src/entry/wrappers/heap/wrap.h \
	src/entry/wrappers/heap/wrap_jemalloc.c \
	src/entry/wrappers/heap/wrap_malloc.c \
	src/entry/wrappers/heap/wrap_new.c
libcpuprof_heap_la_CFLAGS = $(AM_CFLAGS) -fno-builtin
libcpuprof_heap_la_LIBADD = libcpuprof.la
libcpuprof_heap_la_LDFLAGS = -version-info 0:1:0 \
	-Wl,--version-script=$(srcdir)/src/entry/wrappers/heap/heap.map -Wl,--auxiliary=libcpuprof.so.0 \
	-Wl,-rpath,'$$ORIGIN' -Wl,-z,nodelete -Wl,-z,now
EXTRA_libcpuprof_heap_la_DEPENDENCIES = src/entry/wrappers/heap/heap.map
EXTRA_DIST += src/entry/wrappers/heap/heap.map
