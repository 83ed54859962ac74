# One makefile builds everything. Each folder lists its own files in a local.mk.
ACLOCAL_AMFLAGS = -I m4

WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wformat=2 -Wundef -Wvla
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src $(ZLIB_CFLAGS) $(ZSTD_CFLAGS) \
	$(LZMA_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fvisibility=hidden -fasynchronous-unwind-tables $(WARNINGS)

include_HEADERS = include/cpuprof.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = cpuprof.pc

lib_LTLIBRARIES =
pkglib_LTLIBRARIES =
check_LTLIBRARIES =
check_PROGRAMS =
EXTRA_PROGRAMS =
TESTS =
CLEANFILES =
EXTRA_DIST = .ci .clang-format .clang-tidy ChangeLog README.md docs scripts

# libcore is what the library and the command share: it knows nothing of the running process.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES =
libcore_la_LIBADD = $(ZLIB_LIBS) $(ZSTD_LIBS) $(LZMA_LIBS) $(IBERTY_LIBS)

include src/base/local.mk
include src/profile/local.mk
include src/format/local.mk
include src/format/legacy/local.mk
include src/report/local.mk
include src/elf/local.mk
include src/symbol/local.mk
include src/symbol/dwarf/local.mk
include src/local.mk
include src/cli/local.mk
include tests/local.mk
include bench/local.mk
include examples/local.mk
include packaging/local.mk
