/* Reads the output of perf script, with or without call graphs. See docs/formats.md. */
#ifndef CPUPROF_FORMAT_PERF_READER_H
#define CPUPROF_FORMAT_PERF_READER_H

#include "format/reader.h"

bool perf_recognize(struct reader *reader);
int perf_read(struct reader *reader);

#endif
