/* The units of a file, for following references between them, as LTO and dwz make. */
#ifndef CPUPROF_SYMBOL_DWARF_CATALOG_H
#define CPUPROF_SYMBOL_DWARF_CATALOG_H

#include "base/array.h"
#include "symbol/dwarf/unit.h"

enum { CATALOG_OPEN_MAX = 64 };

/* To make an empty catalog, set `object` and `shared` and zero the rest. */
struct catalog {
  struct object *object;
  struct catalog *shared; /* of dwz's file, or NULL */
  ARRAY(uint64_t) ends;   /* of the units passed so far */
  struct unit *open[CATALOG_OPEN_MAX];
  size_t oldest;
};

void catalog_free(struct catalog *catalog);

/* Opens the unit that begins at `offset`, for the caller to close. */
struct unit *catalog_open(const struct catalog *catalog, uint64_t offset);

/* The unit around an offset of .debug_info, or NULL. It lasts until the next call. */
const struct unit *catalog_find(struct catalog *catalog, uint64_t offset);

#endif
