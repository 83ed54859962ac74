/* Names the addresses of profiles from ELF symbols, on the collector. It opens each module's file
 * as soon as a sample falls in it, in case the file is gone by the time the profile ends. */
#ifndef CPUPROF_COLLECT_NAMES_H
#define CPUPROF_COLLECT_NAMES_H

#include "collect/stack_table.h"
#include "symbol/lines.h"

/* How long the reading of DWARF may hold up one profile. */
enum { NAMES_LINES_LIMIT_S = 5 };

/* The modules of this process. */
struct module_finder names_own_modules(void);

/* Names the locations from index *named on, and advances *named. */
int names_give(struct profile *profile, size_t *named, struct error *error);

/* Plans the reading of DWARF for a named profile; NULL if there are no lines to add. The job uses
 * the collector's descriptors, so the profiler must stay held until the job has run. */
struct lines_job *names_plan_lines(const struct profile *profile);

/* ---- Steps in the table of process/lifecycle.c ---- */

void names_init(void);
int64_t names_pass(int64_t now_ns);
void names_release(void);

/* Opens the files of the modules that walks have met, so that they keep their names if the files
 * are deleted or replaced, and closes those of modules that have been unloaded. */
void names_hold_files(void);
/* Whether it has closed any since the last call of this. */
bool names_have_closed_files(void);

#endif
