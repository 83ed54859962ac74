/* A dump of the stacks of the process's threads. */
#ifndef CPUPROF_API_STACK_DUMP_H
#define CPUPROF_API_STACK_DUMP_H

#include "api/recording.h"

/* `caller` is as for kinds_snapshot. recording_finish must follow. */
int stack_dump_snapshot(bool only_this_thread, const void *caller, struct recording_draft *out,
                        struct error *error);

#endif
