/* Names the file of CPUPROFILE and CPUPROFILE_CPU. gperftools has variables that add to that name,
 * and the real gperftools, in this process or an ancestor, may be writing to the same path. */
#ifndef CPUPROF_ENTRY_GPERFTOOLS_PATH_H
#define CPUPROF_ENTRY_GPERFTOOLS_PATH_H

#include "sink/file/destination.h"

/* As lineage_resolve, for whichever of the two variables applies. One must be set. */
int gperftools_path_resolve(struct destination *destination, struct error *error);

/* Whether the program has gperftools' profiler, or our stand-in for it, as a shared library. */
bool gperftools_is_loaded(void);

#endif
