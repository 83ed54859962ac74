/* What becomes of the CPU profile's file in a program that has our libprofiler, or the real one. */
#ifndef CPUPROF_ENTRY_GPERFTOOLS_FILE_H
#define CPUPROF_ENTRY_GPERFTOOLS_FILE_H

#include "entry/gperftools/link.h"
#include "sink/file/file.h"

/* NULL without our libprofiler, and the last two functions then change nothing. Set at load. */
extern const struct gperftools_link *gperftools_library;

/* As lineage_resolve, for CPUPROFILE, which the real gperftools may have read before us. */
int gperftools_file_find_path(struct destination *destination, struct error *error);

/* Applies gperftools' variables to the destination of CPUPROFILE. */
int gperftools_file_name(struct destination *destination, struct error *error);

/* Picks gperftools' format and names, unless the path clearly asks for one of our formats. */
struct file_manners gperftools_file_manners(struct destination *destination);

/* A time in whole periods, which is what gperftools calls samples. */
int64_t gperftools_file_count(int64_t total_ns, int64_t period_ns);

/* Whether the program has gperftools' profiler, or our stand-in for it. */
bool gperftools_is_loaded(void);

#endif
