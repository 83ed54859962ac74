# libengine samples the running process, and exports nothing.
noinst_LTLIBRARIES += libengine.la
libengine_la_SOURCES =
libengine_la_LIBADD = libsignal.la

# libentry is all that the library exports. Tests link it to fail its allocations.
noinst_LTLIBRARIES += libentry.la
libentry_la_SOURCES =

# liboutside samples other processes, and only the command links it.
noinst_LTLIBRARIES += liboutside.la
liboutside_la_SOURCES =

include src/signal/local.mk
include src/compat/local.mk
include src/unwind/local.mk
include src/process/local.mk
include src/collect/local.mk
include src/source/local.mk
include src/sink/local.mk
include src/recording/local.mk
include src/entry/local.mk

# It is never unloaded, because a late signal still needs its handler. It binds at load, because lazy
# binding needs more stack than a host's thread may have.
lib_LTLIBRARIES += libcpuprof.la
libcpuprof_la_SOURCES =
libcpuprof_la_LIBADD = libentry.la libengine.la libcore.la
libcpuprof_la_LDFLAGS = -version-info 1:0:1 -Wl,--version-script=$(srcdir)/src/entry/api/cpuprof.map \
	-Wl,--exclude-libs,libz.a:libzstd.a:liblzma.a:libiberty.a -Wl,-z,nodelete -Wl,-z,now \
	-Wl,--sort-section=name
EXTRA_libcpuprof_la_DEPENDENCIES = src/entry/api/cpuprof.map
include src/entry/wrappers/heap/local.mk
include src/entry/wrappers/block/local.mk
include src/entry/gperftools/local.mk
