#ifndef CPUPROF_ENTRY_HTTP_HEIR_H
#define CPUPROF_ENTRY_HTTP_HEIR_H
/* A child that may be a daemon waits, for a time, to take over its parent's HTTP address. Most such
 * children are only workers, so the wait is one thread that sleeps, and then ends. */

#include <stdbool.h>
#include <sys/types.h>

/* Once the parent has ended, the thread calls `take_over` until that returns true. Only the first
 * call in a process does anything. */
void heir_start(pid_t parent, bool (*take_over)(void));
void heir_stop(void);
void heir_reset(void); /* in a forked child */

#endif
