/* Names come from binaries and threads as any bytes, and some readers refuse all but UTF-8. */
#ifndef CPUPROF_BASE_UTF8_H
#define CPUPROF_BASE_UTF8_H

#include "base/buffer.h"

#define UTF8_REPLACEMENT "\xef\xbf\xbd"

/* The length of the well-formed sequence at `text`, whose character goes to *code; or 0, as at the
 * terminator, which it never reads past. */
size_t utf8_decode(const char *text, uint32_t *code);

/* Appends `text`, with U+FFFD for each byte that is not part of a well-formed sequence. */
void utf8_append(struct buffer *out, const char *text);

#endif
