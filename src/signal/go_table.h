#ifndef CPUPROF_SIGNAL_GO_TABLE_H
#define CPUPROF_SIGNAL_GO_TABLE_H
/* Rules from the table of functions that a Go program carries.
 *
 * Go has no CFI in memory. The table gives the size of a function's frame at each address, and
 * tells where a stack ends, and where the code changes stacks. Go's frame pointers lead across such
 * a change. */

#include "elf/go_layout.h"
#include "signal/rule.h"

extern struct go_table go_table; /* of the main program; written once, at load */

/* RULE_GUESS outside Go's code, and on aarch64 wherever a function has a frame. */
struct rule go_table_rule(const struct go_table *table, uintptr_t address);

#endif
