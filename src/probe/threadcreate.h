/* Counts the threads that each stack has created. */
#ifndef CPUPROF_PROBE_THREADCREATE_H
#define CPUPROF_PROBE_THREADCREATE_H

/* `caller` is the return address of the call that has just created one. */
void threadcreate_note(const void *caller);

#endif
