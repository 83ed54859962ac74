/* jemalloc's own heap profile, as a kind. */
#ifndef CPUPROF_ENTRY_API_JEMALLOC_H
#define CPUPROF_ENTRY_API_JEMALLOC_H

#include "recording/recording.h"

int jemalloc_set_rate(uint64_t rate, struct error *error);

/* recording_finish must follow. */
int jemalloc_snapshot(bool only_in_use, struct recording_draft *out, struct error *error);

#endif
