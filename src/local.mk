# libengine samples the running process, and exports nothing.
noinst_LTLIBRARIES += libengine.la
libengine_la_SOURCES =
libengine_la_LIBADD = libsignal.la

include src/signal/local.mk
include src/unwind/local.mk
include src/sampler/local.mk
include src/probe/local.mk

# libsurface is all that the library exports. Tests link it to fail its allocations.
noinst_LTLIBRARIES += libsurface.la
libsurface_la_SOURCES =

include src/api/local.mk
include src/service/local.mk
include src/preload/local.mk

# It is never unloaded, because a late signal still needs its handler. It binds at load, because lazy
# binding needs more stack than a host's thread may have.
lib_LTLIBRARIES += libcpuprof.la
libcpuprof_la_SOURCES =
libcpuprof_la_LIBADD = libsurface.la libengine.la libcore.la
libcpuprof_la_LDFLAGS = -version-info 0:0:0 -Wl,--version-script=$(srcdir)/src/api/cpuprof.map \
	-Wl,--exclude-libs,libz.a:libzstd.a:liblzma.a:libiberty.a -Wl,-z,nodelete -Wl,-z,now
EXTRA_libcpuprof_la_DEPENDENCIES = src/api/cpuprof.map
include src/preload/heap/local.mk
include src/preload/block/local.mk
include src/compat/local.mk
