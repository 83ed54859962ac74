/* Answers queries from a debug file, one unit at a time. */
#ifndef CPUPROF_SYMBOL_DWARF_ANSWER_H
#define CPUPROF_SYMBOL_DWARF_ANSWER_H

#include "symbol/dwarf/companions.h"
#include "symbol/dwarf/query.h"

#include <stdio.h>

/* Writes the frames of each address that has any, and flushes after each unit. Reorders the
 * queries. Returns 0 or a negative errno; what is damaged is left out, and is no error. */
int answers_write(struct object *object, const struct search *search, struct queries queries,
                  FILE *out);

#endif
