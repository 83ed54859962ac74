/* The calling thread's stack, in the form that gperftools' functions give it. */
#ifndef CPUPROF_ENTRY_GPERFTOOLS_STACK_H
#define CPUPROF_ENTRY_GPERFTOOLS_STACK_H

#include "entry/gperftools/link.h"

/* Returns the number of frames stored. Safe in a signal handler, and inside the host's malloc. */
int gperftools_stack_get(const struct gperftools_stack_request *request);

#endif
