# As an auxiliary filter it puts libcpuprof ahead of libc, where that one's own wrappers take effect.
lib_LTLIBRARIES += libcpuprof-block.la
libcpuprof_block_la_SOURCES = \
	src/entry/wrappers/block/holds.h \
	src/entry/wrappers/block/release.c src/entry/wrappers/block/release.h \
	src/entry/wrappers/block/wait.c src/entry/wrappers/block/wait.h \
	src/entry/wrappers/block/wrap_locks.c \
	src/entry/wrappers/block/wrap_waits.c
libcpuprof_block_la_LIBADD = libcpuprof.la
libcpuprof_block_la_LDFLAGS = -version-info 1:0:1 \
	-Wl,--version-script=$(srcdir)/src/entry/wrappers/block/block.map -Wl,--auxiliary=libcpuprof.so.0 \
	-Wl,-rpath,'$$ORIGIN' -Wl,-z,nodelete -Wl,-z,now
EXTRA_libcpuprof_block_la_DEPENDENCIES = src/entry/wrappers/block/block.map
EXTRA_DIST += src/entry/wrappers/block/block.map
