# It has a folder of its own, built and installed, so that nothing takes it for gperftools' by chance.
# As an auxiliary filter it puts libcpuprof ahead of libc, where that one's own wrappers take effect.
pkglib_LTLIBRARIES += src/entry/gperftools/libprofiler.la
src_entry_gperftools_libprofiler_la_SOURCES = src/entry/gperftools/profiler.c \
	src/entry/gperftools/stacktrace.c
src_entry_gperftools_libprofiler_la_LIBADD = libcpuprof.la
src_entry_gperftools_libprofiler_la_LDFLAGS = -version-info 1:0:1 -Wl,--auxiliary=libcpuprof.so.0 \
	-Wl,-rpath,'$$ORIGIN/..' -Wl,-z,nodelete -Wl,-z,now

# So that $ORIGIN/.. holds in the build tree too.
EXTRA_src_entry_gperftools_libprofiler_la_DEPENDENCIES = src/entry/gperftools/libcpuprof.so.0
CLEANFILES += src/entry/gperftools/libcpuprof.so.0
src/entry/gperftools/libcpuprof.so.0: | libcpuprof.la
	$(AM_V_GEN)$(MKDIR_P) src/entry/gperftools && ln -sf ../../../.libs/libcpuprof.so.0 $@

# libtool links it again on installing, against the installed libcpuprof. The variable keeps automake
# from dropping its own rule.
INSTALL_PKGLIB = install-pkglibLTLIBRARIES
$(INSTALL_PKGLIB): install-libLTLIBRARIES

gperftoolsincludedir = $(pkgincludedir)/gperftools
gperftoolsinclude_HEADERS = include/cpuprof/gperftools/profiler.h \
	include/cpuprof/gperftools/stacktrace.h
googleincludedir = $(pkgincludedir)/google
googleinclude_HEADERS = include/cpuprof/google/profiler.h include/cpuprof/google/stacktrace.h
compatpkgconfigdir = $(pkglibdir)/pkgconfig
compatpkgconfig_DATA = src/entry/gperftools/libprofiler.pc
