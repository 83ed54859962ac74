/* What the tables of record's summary are made of. */
#ifndef CPUPROF_CLI_RECORD_SUMMARY_CELLS_H
#define CPUPROF_CLI_RECORD_SUMMARY_CELLS_H

#include "base/buffer.h"

enum { SUMMARY_FUNCTIONS = 10 };

void summary_put_share(struct buffer *text, int64_t value, int64_t total, const char *unit);
void summary_put_name(struct buffer *text, const char *name);

#endif
