/* What /proc says about the threads of this process. Only for the collector: it opens files. */
#ifndef CPUPROF_PROCESS_TASK_FILES_H
#define CPUPROF_PROCESS_TASK_FILES_H

#include "base/proc_text.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How many threads there are, at a cost that does not grow with them; -1 without /proc. */
int tasks_count(void);

/* False without /proc. */
bool tasks_visit(void (*visit)(int tid, void *context), void *context);

/* What would become of a SIGPROF that we sent to a thread. While a thread is in sigwait, the
 * signals that it waits for show as open, and they go on doing so from its waking until it runs
 * again. */
enum task_mask {
  TASK_REFUSES,   /* it has ended, blocks SIGPROF or is in sigwait */
  TASK_ACCEPTS,   /* it is asleep in some other call, with SIGPROF open */
  TASK_SEEMS_OPEN /* it is ready to run, or we cannot see where it sleeps */
};
enum task_mask task_read_mask(int tid);

/* How many times the thread has gone to sleep, or -1. */
int64_t task_count_sleeps(int tid);

/* The letter of proc(5), such as 'R', or 0 if we cannot tell. */
char task_read_state(int tid);

/* Whether it is running or ready to. True if we cannot tell. */
bool task_is_runnable(int tid);

bool task_read_name(int tid, char *name, size_t capacity);

/* False if the thread is running, or if we may not look. */
bool task_read_wait(int tid, struct task_wait *wait);

/* Whether the first thread has ended, and with which status. */
bool tasks_leader_has_ended(int *status);

#endif
