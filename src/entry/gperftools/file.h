/* What becomes of the CPU profile's file in a program that has our libprofiler. */
#ifndef CPUPROF_ENTRY_GPERFTOOLS_FILE_H
#define CPUPROF_ENTRY_GPERFTOOLS_FILE_H

#include "entry/gperftools/link.h"
#include "sink/file/file.h"

/* NULL without our libprofiler. Set at load. */
extern const struct gperftools_link *gperftools_library;

/* Whether the path gets gperftools' format. Its users name their files .prof or .pprof. */
bool gperftools_file_is_legacy(const char *path);

/* With our libprofiler, picks gperftools' format and names, unless the path clearly asks for one of
 * our formats. */
struct file_manners gperftools_file_manners(struct destination *destination);

/* A time in whole periods, which is what gperftools calls samples. */
int64_t gperftools_file_count(int64_t total_ns, int64_t period_ns);

#endif
