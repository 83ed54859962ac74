/* What the text formats of the form "NUMBERS @ 0x... 0x..." have in common. */
#ifndef CPUPROF_FORMAT_LEGACY_ENTRIES_H
#define CPUPROF_FORMAT_LEGACY_ENTRIES_H

#include "format/legacy/addresses.h"

enum { ENTRY_NAME_MAX_BYTES = 1 << 16 };

/* Advances to the first line that `is_header` accepts, and counts those before it as skipped. */
bool entry_find_header(struct reader *reader, bool (*is_header)(struct text line),
                       struct text *header);

/* These two skip blanks first. A number may be negative. */
bool entry_take_number(struct text *text, int64_t *out);
bool entry_take_char(struct text *text, char wanted);

/* Removes ":12" from the end of a file's name, and returns the number or 0. */
uint32_t entry_take_line_number(struct text *file);

/* Where `part` first occurs, or NULL. */
const char *entry_find(struct text text, const char *part);

/* Deals with a line that is not an entry: fails if it is a damaged one, which should have had this
 * `form`, and otherwise counts it as skipped. */
int entry_reject(struct reader *reader, struct text line, const char *form);

/* Pushes the return addresses of `list`. If Go's "# 0x... name file:line" lines follow, it consumes
 * them and pushes their frames instead. */
int entry_push_stack(struct addresses *addresses, struct text list);

/* Truncates towards zero, and saturates. */
int64_t entry_truncate(double value);

/* Adds sample types, given as type, unit, type, unit... up to a NULL, and sets the period. */
int entry_set_types(struct reader *reader, const char *const *names, const char *period_type,
                    const char *period_unit, int64_t period);

/* These two estimate what a sampled heap profile stands for. */

/* 1 / (1 - exp(-(bytes / count) / rate_bytes)); or 1 where that has no meaning. */
double unsample_factor(int64_t count, int64_t bytes, int64_t rate_bytes);

/* Multiplies a count and its bytes by their factor, and truncates each. */
void unsample_pair(int64_t pair[2], int64_t rate_bytes);

#endif
