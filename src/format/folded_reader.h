/* Reads folded stacks, with whole, decimal or differential values. See docs/formats.md. */
#ifndef CPUPROF_FORMAT_FOLDED_READER_H
#define CPUPROF_FORMAT_FOLDED_READER_H

#include "format/reader.h"

/* The format has no signature, so this goes by the share of lines that fit it. */
bool folded_recognize(struct reader *reader);
int folded_read(struct reader *reader);

#endif
