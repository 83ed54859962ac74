/* The one CPU profile that goes to a file. CPUPROFILE starts it, CPUPROFILESIGNAL switches it, and
 * our libprofiler starts and stops the same one. */
#ifndef CPUPROF_ENTRY_VARIABLES_CPU_FILE_H
#define CPUPROF_ENTRY_VARIABLES_CPU_FILE_H

#include "recording/recording.h"
#include "sink/file/destination.h"

/* What the variables say of the rate and of threads. */
struct session_options cpu_file_options(void);

/* At load. */
int cpu_file_start_from_settings(struct error *error);

/* On any thread, in any context. */
bool cpu_file_is_on(void);

/* The rest run on the collector, after ending_watch. */

/* -EALREADY if it is on. If only its first write fails, it is on all the same, and *out is set. */
int cpu_file_open(struct destination *destination, struct session_options options,
                  struct recording **out, struct error *error);
/* For a variable's file, which stays on after a failure to write, as the path may become good. */
void cpu_file_open_or_warn(struct destination *destination);
/* NULL while it is off. */
struct recording *cpu_file_recording(void);

#endif
