/* Numbers and names for people to read, the same in every locale. Numbers are aligned to the right
 * in at least `width` columns. */
#ifndef CPUPROF_REPORT_TEXT_H
#define CPUPROF_REPORT_TEXT_H

#include "base/buffer.h"

/* Nanoseconds and bytes are scaled, as "1.25 s" and "3.50 MiB"; other units give the bare number.
 */
void text_quantity(struct buffer *out, int64_t value, const char *unit, int width);

/* Whether text_quantity shows this unit. */
bool text_shows_unit(const char *unit);

/* As "12.5%". A share of nothing is 0. */
void text_percent(struct buffer *out, int64_t part, int64_t whole, int width);

/* As "+1.250s", to the microsecond if need be. --since reads that. */
void text_offset(struct buffer *out, int64_t ns);

enum text_style { TEXT_PLAIN, TEXT_BOLD, TEXT_DIM, TEXT_RED, TEXT_GREEN, TEXT_YELLOW };

/* With `colour`, appends the terminal's code for what follows. End with TEXT_PLAIN. */
void text_style(struct buffer *out, bool colour, enum text_style style);

#endif
