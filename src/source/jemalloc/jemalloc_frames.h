/* Makes the stacks of a jemalloc dump end in the program's own call. */
#ifndef CPUPROF_SOURCE_JEMALLOC_JEMALLOC_FRAMES_H
#define CPUPROF_SOURCE_JEMALLOC_JEMALLOC_FRAMES_H

#include "base/error.h"
#include "profile/profile.h"

/* On the collector. A dump has no build ids; this adds those of the modules that are loaded. It
 * spoils the index of mappings, so only naming and jemalloc_frames_trim may follow. */
int jemalloc_frames_identify(struct profile *dump, struct error *error);

/* Copies a named dump without the allocator's frames; with a static jemalloc, only names tell those
 * apart. Afterwards `dump` may only be freed. The caller owns *out. */
int jemalloc_frames_trim(struct profile *dump, bool only_in_use, struct profile **out,
                         struct error *error);

#endif
