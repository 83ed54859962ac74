/* What record says at the end. It all goes to stderr, since stdout is the program's. */
#ifndef CPUPROF_CLI_RECORD_SUMMARY_H
#define CPUPROF_CLI_RECORD_SUMMARY_H

#include "cli/record/plan.h"
#include "collect/tree/harvest.h"

/* Has a CPU profile say so if much of the run's time is in no process that it knows.
 * `cpu_ns` is the time that the kernel has counted for the run, or 0 if that is not known. */
void summary_note_unseen_time(struct harvest *harvest, int64_t cpu_ns);

/* The totals, the processes and functions that cost most, and what the profile misses. */
void summary_print(enum kind kind, const struct harvest *harvest, int64_t cpu_ns);

/* Where the profile is, and if asked, what to do with it. */
void summary_print_written(enum kind kind, const char *path, bool advises);

#endif
