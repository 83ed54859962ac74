#ifndef CPUPROF_SIGNAL_GO_TABLE_H
#define CPUPROF_SIGNAL_GO_TABLE_H
/* Rules from the table of functions that a Go program carries (pclntab), for Go 1.18 and later.
 *
 * Go has no CFI in memory, but keeps frame pointers. The table adds what those cannot tell: that a
 * function has no frame at some address, and that a stack ends. */

#include "signal/rule.h"

struct go_table {
  uintptr_t text, text_end;      /* both 0 without a table */
  uintptr_t low, size;           /* the memory that may be read */
  uintptr_t programs;            /* the encoded changes of each function's stack pointer */
  uintptr_t functions, count;    /* pairs of offsets, sorted: a function's code, and its record */
  uint8_t flags_offset, quantum; /* in a record; and the unit of code in `programs` */
};

extern struct go_table go_table; /* of the main program; written once, at load */

/* RULE_GUESS wherever the frame pointer is the way. */
struct rule go_table_rule(const struct go_table *table, uintptr_t address);

#endif
