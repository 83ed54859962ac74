/* A table that numbers distinct rows of a few integers, in the order of their first appearance. */
#ifndef CPUPROF_FORMAT_TUPLES_H
#define CPUPROF_FORMAT_TUPLES_H

#include "base/array.h"
#include "base/hash.h"

enum { TUPLE_FIELDS = 5 };

struct tuple {
  uint32_t fields[TUPLE_FIELDS];
};

/* Zero is empty. `failed` stays set, so a writer need check only once. */
struct tuples {
  ARRAY(struct tuple) rows;
  struct hash_index index;
  bool failed;
};

/* The row's number, or 0 after a failure. */
uint32_t tuples_add(struct tuples *table, struct tuple row);
#define TUPLES_ADD(table, ...) tuples_add(table, (struct tuple){{__VA_ARGS__}})

/* Returns false if the table had failed. */
bool tuples_free(struct tuples *table);

#endif
