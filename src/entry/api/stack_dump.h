/* A dump of the stacks of the process's threads. */
#ifndef CPUPROF_ENTRY_API_STACK_DUMP_H
#define CPUPROF_ENTRY_API_STACK_DUMP_H

#include "recording/recording.h"

/* `caller` is as for kinds_snapshot. recording_finish must follow. */
int stack_dump_snapshot(bool only_this_thread, const void *caller, struct recording_draft *out,
                        struct error *error);

#endif
