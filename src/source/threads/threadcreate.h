/* Counts the threads that each stack has created. */
#ifndef CPUPROF_SOURCE_THREADS_THREADCREATE_H
#define CPUPROF_SOURCE_THREADS_THREADCREATE_H

/* `caller` is the return address of the call that has just created a thread. */
void threadcreate_note(const void *caller);

#endif
