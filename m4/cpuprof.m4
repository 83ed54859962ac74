# CPUPROF_REQUIRE(PREFIX, MODULE, DEBIAN-PACKAGE, FEDORA-PACKAGE)
# Finds a library through pkg-config, or names the package that has it.
AC_DEFUN([CPUPROF_REQUIRE],
  [PKG_CHECK_MODULES([$1], [$2], [],
    [AC_MSG_ERROR([$2 is missing: install $3 (Debian, Ubuntu) or $4 (Fedora)])])])

# CPUPROF_PREFER_ARCHIVE(PREFIX, NAME, FUNCTION)
# Links libNAME.a where it can go into a shared object. A preloaded library that needs libNAME.so
# would decide which copy of it the host gets.
AC_DEFUN([CPUPROF_PREFER_ARCHIVE],
  [AC_MSG_CHECKING([whether lib$2.a can be linked into a shared object])
   cpuprof_libs=$LIBS cpuprof_ldflags=$LDFLAGS cpuprof_cflags=$CFLAGS
   cpuprof_archive="`echo "$$1_LIBS" | sed 's/-l$2\b/-l:lib$2.a/'`"
   LIBS="$cpuprof_archive $LIBS" CFLAGS="$CFLAGS -fPIC"
   LDFLAGS="$LDFLAGS -shared -Wl,--exclude-libs,ALL -Wl,-z,text"
   AC_LINK_IFELSE([AC_LANG_CALL([], [$3])],
     [AC_MSG_RESULT([yes]); $1_LIBS=$cpuprof_archive], [AC_MSG_RESULT([no])])
   LIBS=$cpuprof_libs LDFLAGS=$cpuprof_ldflags CFLAGS=$cpuprof_cflags])

# CPUPROF_REQUIRE_LIBDWARF
# Finds libdwarf 0.11 to 2.x through pkg-config, or 20201201 and 20210528, which have no .pc file. The
# source tells old from new by their headers.
AC_DEFUN([CPUPROF_REQUIRE_LIBDWARF],
  [PKG_CHECK_MODULES([DWARF], [libdwarf], [], [DWARF_LIBS=-ldwarf])
   AC_MSG_CHECKING([whether libdwarf can be linked])
   cpuprof_libs=$LIBS cpuprof_cppflags=$CPPFLAGS
   LIBS="$DWARF_LIBS $LIBS" CPPFLAGS="$DWARF_CFLAGS $CPPFLAGS"
   AC_LINK_IFELSE([AC_LANG_PROGRAM([[
#if __has_include(<libdwarf.h>)
#include <libdwarf.h>
#else
#include <libdwarf/libdwarf.h>
#endif
]], [[dwarf_dealloc_attribute(0); return dwarf_set_de_alloc_flag(0);]])],
     [AC_MSG_RESULT([yes])],
     [AC_MSG_RESULT([no])
      AC_MSG_ERROR([libdwarf is missing: install libdwarf-dev (Debian, Ubuntu) or libdwarf-devel (Fedora)])])
   LIBS=$cpuprof_libs CPPFLAGS=$cpuprof_cppflags])
