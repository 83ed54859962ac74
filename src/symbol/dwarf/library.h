/* libdwarf, the same from version 20201201 to 2.x, reading sections that we hand to it. */
#ifndef CPUPROF_SYMBOL_DWARF_LIBRARY_H
#define CPUPROF_SYMBOL_DWARF_LIBRARY_H

#include "symbol/dwarf/object.h"

#if __has_include(<libdwarf.h>)
#include <dwarf.h>
#include <libdwarf.h>
#else
#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>
#endif

#ifdef DW_LIBDWARF_VERSION_MAJOR
#define LIBRARY_IS_OLD 0
typedef Dwarf_Obj_Access_Interface_a library_interface;
#else
#define LIBRARY_IS_OLD 1
typedef Dwarf_Obj_Access_Interface library_interface;
#endif

/* Must not move while open. Calls on `debug` may pass NULL for their error. */
struct library {
  struct bytes sections[SECTION_COUNT];
  bool split;
  library_interface interface;
  Dwarf_Debug debug;
};

/* Opens `sections`, which the caller has filled in. */
bool library_open(struct library *library);
void library_close(struct library *library);

#endif
