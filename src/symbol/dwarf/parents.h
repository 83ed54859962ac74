/* Finds the entry that holds another. DWARF links only downwards, so the search begins at the root.
 * Each list of children that it passes is kept in the unit's outline, and so is read once. */
#ifndef CPUPROF_SYMBOL_DWARF_PARENTS_H
#define CPUPROF_SYMBOL_DWARF_PARENTS_H

#include "symbol/dwarf/unit.h"

/* Both offsets are within the unit. Returns 0 if the parent is the root, or cannot be found. */
Dwarf_Off parent_find(const struct unit *unit, Dwarf_Off offset);

#endif
