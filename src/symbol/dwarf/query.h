/* The addresses asked about, and what has been found out for each. */
#ifndef CPUPROF_SYMBOL_DWARF_QUERY_H
#define CPUPROF_SYMBOL_DWARF_QUERY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QUERY_NO_UNIT UINT64_MAX

struct position {
  uint64_t file; /* an index into the unit's line table */
  uint64_t line, column;
};

struct query {
  uint64_t address;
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

/* The index of the first query at or above an address. */
static inline size_t queries_from(struct queries queries, uint64_t address) {
  size_t low = 0, high = queries.count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (queries.items[middle].address < address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static inline struct queries queries_within(struct queries queries, uint64_t start, uint64_t end) {
  size_t first = queries_from(queries, start), last = first;
  while (last < queries.count && queries.items[last].address < end)
    last++;
  return (struct queries){queries.items + first, last - first};
}

#endif
