/* What record says at the end. It all goes to stderr, since stdout is the program's. */
#ifndef CPUPROF_CLI_RECORD_SUMMARY_H
#define CPUPROF_CLI_RECORD_SUMMARY_H

#include "cli/record_child.h"
#include "cli/record_merge.h"

/* The busiest processes and the hottest functions. */
void summary_print_hottest(const struct harvest *harvest);

/* What makes a sampled profile less than the whole truth. */
void summary_print_gaps(const struct harvest *harvest, const struct run *run);

/* Where the profile is, and if asked, what to do with it. */
void summary_print_written(const char *path, bool advises);

#endif
