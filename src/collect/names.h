/* Names the addresses of running profiles from ELF symbols, on the collector. It opens each
 * module's file as soon as a sample falls in it, so that the file may be gone when the profile
 * ends. */
#ifndef CPUPROF_COLLECT_NAMES_H
#define CPUPROF_COLLECT_NAMES_H

#include "symbol/lines.h"

/* How long the reading of DWARF may hold up one profile. */
enum { NAMES_LINES_LIMIT_S = 5 };

/* At load. `debug_folders` may be NULL, and is copied. */
void names_configure(bool wants_lines, const char *debug_folders);

/* The folders named at load, or NULL. */
const char *names_debug_folders(void);

/* On the collector, before the first session starts. */
void names_begin(void);

/* For one who names a profile as the collector ends, and so may have opened files again. */
void names_forget_descriptors(void);

/* On the collector. Names the locations from index *named on, and advances *named. */
int names_give(struct profile *profile, size_t *named, struct error *error);

/* On the collector, for a profile that has its names. NULL if there are no lines to add. */
struct lines_job *names_plan_lines(const struct profile *profile);

/* On any thread, while the sampler is held. A failure leaves the names as they are. */
void names_add_lines(const struct lines_job *job, struct profile *profile);

#endif
