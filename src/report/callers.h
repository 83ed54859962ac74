/* Says where a stripped function is called from. In a table, which shows no stacks, that is often
 * the only hint of what it does. */
#ifndef CPUPROF_REPORT_CALLERS_H
#define CPUPROF_REPORT_CALLERS_H

#include "base/buffer.h"
#include "report/table.h"

/* Sets `caller` and `caller_percent` in the rows whose names are like libfoo.so+0x1a2b0. False when
 * memory runs out. */
bool callers_find(const struct profile *profile, uint32_t type, struct table *table);

/* Appends the row's name for a terminal, as in "libc.so.6+0x3f2a0 (under qsort)". */
void callers_append_name(struct buffer *out, const struct table_row *row);

#endif
