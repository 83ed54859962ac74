/* Names the addresses of running profiles from ELF symbols, on the collector. It opens each
 * module's file as soon as a sample falls in it, so that the file may be gone when the profile
 * ends. */
#ifndef CPUPROF_API_NAMES_H
#define CPUPROF_API_NAMES_H

#include "base/error.h"
#include "profile/profile.h"

/* On the collector, before the first session starts. */
void names_begin(void);

/* On the collector. Names the locations from index *named on, and advances *named. */
int names_give(struct profile *profile, size_t *named, struct error *error);

#endif
