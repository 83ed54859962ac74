/* What becomes of the CPU profile's file in a program that has our libprofiler. */
#ifndef CPUPROF_ENTRY_GPERFTOOLS_FILE_H
#define CPUPROF_ENTRY_GPERFTOOLS_FILE_H

#include "entry/gperftools/link.h"
#include "recording/checkpoints.h"

/* NULL without that library. Set at load. */
extern const struct gperftools_link *gperftools_library;

/* As destination_init, for CPUPROFILE, which the real gperftools may have read before us. */
int gperftools_file_find_path(struct destination *destination, struct error *error);

/* Applies gperftools' variables to the destination of CPUPROFILE. */
int gperftools_file_name(struct destination *destination, struct error *error);

/* Picks gperftools' format and names, unless the path clearly asks for one of our formats. */
void gperftools_file_choose_format(struct checkpoints *checkpoints);

/* The session's time in whole periods, which is what the file calls samples. */
int64_t gperftools_file_count(struct session *session);

/* Writes the PROFILE: line, if a file has been written. */
void gperftools_file_announce(const struct checkpoints *checkpoints);

#endif
