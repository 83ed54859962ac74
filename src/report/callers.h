/* Says where a stripped or inlined function is called from. In a table, which shows no stacks, that
 * is often the only hint of what it does. */
#ifndef CPUPROF_REPORT_CALLERS_H
#define CPUPROF_REPORT_CALLERS_H

#include "base/buffer.h"
#include "report/table.h"

/* Sets `caller` and `caller_percent` in the rows whose names are like libfoo.so+0x1a2b0. False when
 * memory runs out. */
bool callers_find(const struct profile *profile, uint32_t type, struct table *table);

/* The function into which most of a row's self value was inlined, and its share of that; or NULL.
 */
const char *callers_find_holder(const struct profile *profile, const struct table_row *row,
                                int *percent);

/* Appends " (60% under " or the like. */
void callers_open_remark(struct buffer *out, int percent, const char *relation);

/* Appends the row's name for a terminal, as in "libc.so.6+0x3f2a0 (under qsort)". */
void callers_append_name(struct buffer *out, const struct table_row *row);

#endif
