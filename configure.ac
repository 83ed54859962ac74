AC_PREREQ([2.69])
AC_INIT([cpuprof], [0.2.0])
AC_CONFIG_SRCDIR([include/cpuprof.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
LT_INIT([disable-static])

AS_CASE([$host], [x86_64-*linux*|aarch64-*linux*], [],
  [AC_MSG_ERROR([cpuprof runs on Linux on x86-64 and aarch64, not on $host])])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <features.h>
#if !__GLIBC_PREREQ(2, 28)
#error
#endif]])], [], [AC_MSG_ERROR([cpuprof needs glibc 2.28 or later])])
# Before glibc 2.34 these are libraries of their own.
AC_SEARCH_LIBS([dlsym], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install pkg-config])])
PKG_PROG_PKG_CONFIG
CPUPROF_REQUIRE([ZLIB], [zlib], [zlib1g-dev], [zlib-devel])
CPUPROF_REQUIRE([ZSTD], [libzstd], [libzstd-dev], [libzstd-devel])
CPUPROF_REQUIRE([LZMA], [liblzma], [liblzma-dev], [xz-devel])
CPUPROF_REQUIRE([JANSSON], [jansson], [libjansson-dev], [jansson-devel])
CPUPROF_PREFER_ARCHIVE([LZMA], [lzma], [lzma_stream_decoder])
CPUPROF_REQUIRE_LIBDWARF
CPUPROF_PREFER_ARCHIVE([ZLIB], [z], [deflate])
CPUPROF_PREFER_ARCHIVE([ZSTD], [zstd], [ZSTD_compress])
AC_CHECK_LIB([iberty], [rust_demangle_callback], [AC_SUBST([IBERTY_LIBS], [-l:libiberty.a])],
  [AC_MSG_ERROR([libiberty is missing: install libiberty-dev (Debian, Ubuntu) or binutils-devel (Fedora)])])

AC_ARG_WITH([push], [AS_HELP_STRING([--without-push], [leave out pushing to Pyroscope, and libcurl])])
AS_IF([test "$with_push" != no],
  [PKG_CHECK_MODULES([CURL], [libcurl >= 7.66], [],
    [AC_MSG_ERROR([libcurl is missing: install libcurl4-openssl-dev (Debian, Ubuntu) or libcurl-devel (Fedora), or give --without-push])])])
AM_CONDITIONAL([WITH_PUSH], [test "$with_push" != no])

AC_ARG_WITH([http], [AS_HELP_STRING([--without-http], [leave out the server for /debug/pprof/])])
AS_IF([test "$with_http" = no], [],
  [CPUPROF_REQUIRE([MICROHTTPD], [libmicrohttpd], [libmicrohttpd-dev], [libmicrohttpd-devel])])
AM_CONDITIONAL([WITH_HTTP], [test "$with_http" != no])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
# The tests of unwinding compare with it.
PKG_CHECK_MODULES([UNWIND], [libunwind], [have_unwind=yes], [have_unwind=no])
AM_CONDITIONAL([HAVE_UNWIND], [test "$have_unwind" = yes])

AC_CONFIG_FILES([Makefile cpuprof.pc src/entry/gperftools/libprofiler.pc])
AC_OUTPUT
