/* The addresses asked about, and what has been found out for each. */
#ifndef CPUPROF_SYMBOL_DWARF_QUERY_H
#define CPUPROF_SYMBOL_DWARF_QUERY_H

#include "base/array.h"

#define QUERY_NO_UNIT UINT64_MAX

struct position {
  uint64_t file; /* an index into the unit's line table */
  uint64_t line, column;
};

struct query {
  uint64_t address; /* first, as the key of searches */
  uint64_t unit_offset;
  struct position position;
  bool has_position;
  size_t scope; /* the innermost one; 0 for none */
};

/* In order of address. */
struct queries {
  struct query *items;
  size_t count;
};

static inline struct queries queries_within(struct queries queries, uint64_t start, uint64_t end) {
  const size_t first =
      array_count_below(queries.items, queries.count, sizeof *queries.items, start);
  size_t last = first;
  while (last < queries.count && queries.items[last].address < end)
    last++;
  return (struct queries){queries.items + first, last - first};
}

#endif
