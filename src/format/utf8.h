/* Names come from binaries and threads as any bytes, and some readers refuse all but UTF-8. */
#ifndef CPUPROF_FORMAT_UTF8_H
#define CPUPROF_FORMAT_UTF8_H

#include "base/buffer.h"

/* Appends `text`, with U+FFFD for each byte that is not part of a well-formed sequence. */
void utf8_append(struct buffer *out, const char *text);

#endif
