/* The name of a function's entry.
 *
 * That is its linkage name if it has one. g++ writes none for a function that is private to its
 * file, so the name is then put together from the namespaces, classes and functions around it. */
#ifndef CPUPROF_SYMBOL_DWARF_NAMING_H
#define CPUPROF_SYMBOL_DWARF_NAMING_H

#include "base/arena.h"
#include "symbol/dwarf/catalog.h"

/* An entry, in a unit of a catalog. */
struct place {
  struct catalog *catalog;
  const struct unit *unit;
  Dwarf_Off offset; /* within the unit */
};

struct naming {
  const char *name;      /* in a section or in the arena; may be NULL */
  uint64_t line, column; /* of the name in the source, or 0 */
};

struct naming naming_of_function(struct place place, struct arena *arena);

#endif
