/* What record says at the end. It all goes to stderr, since stdout is the program's. */
#ifndef CPUPROF_CLI_RECORD_SUMMARY_H
#define CPUPROF_CLI_RECORD_SUMMARY_H

#include "cli/record/child.h"
#include "cli/record/plan.h"
#include "collect/tree/harvest.h"

/* Has a CPU profile say so if much of the run's time is in no process that it knows. */
void summary_note_unseen_time(struct harvest *harvest, const struct run *run);

/* The totals, the processes and functions that cost most, and what the profile misses. */
void summary_print(enum kind kind, const struct harvest *harvest, const struct run *run);

/* Where the profile is, and if asked, what to do with it. */
void summary_print_written(enum kind kind, const char *path, bool advises);

#endif
