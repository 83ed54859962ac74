/* What /proc says about the threads of this process. Only for the collector: it opens files. */
#ifndef CPUPROF_PROCESS_TASK_FILES_H
#define CPUPROF_PROCESS_TASK_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How many threads there are, at a cost that does not grow with them; -1 without /proc. */
int tasks_count(void);

/* False without /proc. */
bool tasks_visit(void (*visit)(int tid, void *context), void *context);

/* Whether the thread has ended, blocks SIGPROF or waits for signals, so that ours would be useless
 * or would reach the host. */
bool task_refuses_sigprof(int tid);

/* The letter of proc(5), such as 'R', or 0 if we cannot tell. */
char task_read_state(int tid);

/* Whether it is running or ready to. True if we cannot tell. */
bool task_is_runnable(int tid);

bool task_read_name(int tid, char *name, size_t capacity);

/* Where a thread is blocked. */
struct task_wait {
  long syscall; /* -1 outside any, as in a page fault */
  uintptr_t sp, pc;
};

/* False if the thread is running, or if we may not look. */
bool task_read_wait(int tid, struct task_wait *wait);

/* Whether the first thread has ended, and with which status. */
bool tasks_leader_has_ended(int *status);

#endif
