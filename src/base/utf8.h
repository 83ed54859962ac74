/* Checks and cleans text. Names come from binaries and threads as any bytes, while some readers
 * refuse all but UTF-8, and terminals obey control characters. */
#ifndef CPUPROF_BASE_UTF8_H
#define CPUPROF_BASE_UTF8_H

#include "base/buffer.h"

#define UTF8_REPLACEMENT "\xef\xbf\xbd"

/* The length of the well-formed sequence at `text`, whose character goes to *code; or 0, as at the
 * terminator, which it never reads past. */
size_t utf8_decode(const char *text, uint32_t *code);

/* Appends `text`, with U+FFFD for each byte that is not part of a well-formed sequence. */
void utf8_append(struct buffer *out, const char *text);

/* Whether a character is one of the C0 or C1 control characters, or DEL. */
bool utf8_is_control(uint32_t code);

/* Replaces each control character in `text` with '?', so that the text cannot drive a terminal or
 * break a line. A byte outside any well-formed sequence is judged as Latin-1. Returns the new
 * length, which is no greater. Takes no lock and allocates nothing. */
size_t utf8_make_harmless(char *text);

/* Appends `text` as utf8_make_harmless would leave it, without a terminator. */
void utf8_append_harmless(struct buffer *out, const char *text);

/* The same for the text that `out` holds from `start` on. */
void utf8_make_tail_harmless(struct buffer *out, size_t start);

#endif
