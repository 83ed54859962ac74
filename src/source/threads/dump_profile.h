/* Makes a profile of a dump, with one sample for each thread. Only for the collector. */
#ifndef CPUPROF_SOURCE_THREADS_DUMP_PROFILE_H
#define CPUPROF_SOURCE_THREADS_DUMP_PROFILE_H

#include "base/error.h"
#include "source/threads/dump.h"

/* The caller owns *out, whose locations have no names yet. */
int dump_profile_make(const struct dump *dump, struct profile **out, struct error *error);

#endif
