/* The profile that CPUPROFILE asks for, and its switch CPUPROFILESIGNAL. Our libprofiler starts and
 * stops the same one. */
#ifndef CPUPROF_ENTRY_VARIABLES_CPU_FILE_H
#define CPUPROF_ENTRY_VARIABLES_CPU_FILE_H

#include "collect/session.h"
#include "process/ending.h"

extern const struct lifetime_task cpu_file_task;

/* On any thread, in any context. */
bool cpu_file_is_on(void);

/* The rest run on the collector, after lifetime_begin. */

/* `filter` may be NULL. -EALREADY if the profile is on. */
int cpu_file_start(const char *path, int (*filter)(void *argument), void *argument,
                   struct error *error);

/* Writes the file if the profile is on. A final save switches it off. */
void cpu_file_save(bool is_final);

/* NULL while switched off. `name` is the path that was asked for. */
struct session *cpu_file_session(const char **name);

#endif
