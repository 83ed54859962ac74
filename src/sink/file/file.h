/* Writes a named profile to its destination, with or without lines. Only for the collector. */
#ifndef CPUPROF_SINK_FILE_FILE_H
#define CPUPROF_SINK_FILE_FILE_H

#include "format/format.h"
#include "sink/file/destination.h"

int profile_file_write(struct destination *destination, enum format format,
                       const struct profile *profile, struct error *error);

/* Adds lines to the profile, if there are any. A file is written before that too, so that a slow
 * reading of DWARF puts no sample at risk. A pipe or a device is written only after. */
int profile_file_write_with_lines(struct destination *destination, enum format format,
                                  struct profile *profile, struct error *error);

#endif
