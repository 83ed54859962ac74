/* Steps over an entry whose children have just been walked.
 *
 * Without DW_AT_sibling, which rustc and clang never write, libdwarf finds the next entry by
 * decoding the whole subtree again, and so once more for every namespace around it. */
#ifndef CPUPROF_SYMBOL_DWARF_SIBLING_H
#define CPUPROF_SYMBOL_DWARF_SIBLING_H

#include "symbol/dwarf/unit.h"

/* The offset just past `die` and its children, or 0 if it is not easily known. */
Dwarf_Off sibling_end_of(const struct unit *unit, Dwarf_Die die);

/* The entry after `die`, which ends at `end` unless that is 0. False if it was the last. */
bool sibling_next(const struct unit *unit, Dwarf_Die die, Dwarf_Off end, Dwarf_Die *next);

#endif
