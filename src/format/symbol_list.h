/* Reads lines of `address name`, and the output of nm with or without sizes. */
#ifndef CPUPROF_FORMAT_SYMBOL_LIST_H
#define CPUPROF_FORMAT_SYMBOL_LIST_H

#include "format/reader.h"

struct listed_symbol {
  uint64_t address; /* first, as the key of searches */
  uint64_t size;    /* with no size it reaches the next one */
  struct text name; /* in the reader's bytes */
  bool is_code;     /* any other symbol names nothing, and only ends the one before it */
};

/* Zero is empty. The caller frees all.items with memory_free. */
struct symbol_list {
  ARRAY(struct listed_symbol) all; /* by address */
};

/* The reader needs only its bytes, and counts the lines skipped. False when memory runs out. */
bool symbol_list_read(struct symbol_list *list, struct reader *reader);

/* The last one at or below the address, or NULL. */
const struct listed_symbol *symbol_list_below(const struct symbol_list *list, uint64_t address);

#endif
