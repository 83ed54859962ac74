#ifndef CPUPROF_SOURCE_OUTSIDE_TRACER_H
#define CPUPROF_SOURCE_OUTSIDE_TRACER_H
/* Stops one thread with ptrace for as long as it takes to copy its stack.
 *
 * The thread is traced only for that moment. So its signals, forks and end are its own, and a
 * debugger can attach in between. It is never sent a signal, and if we die the kernel lets it go
 * on. The caller has SIGCHLD blocked, and not ignored. */

#include "source/outside/proc.h"
#include "unwind/copy/walk.h"

#include <signal.h>

enum { TRACER_MOST_COPY_BYTES = 1 << 20, TRACER_MOST_CHAIN = 128 };

struct snapshot {
  void (*read_more)(const void *context); /* or NULL; called after each reading of the stack */
  const void *context;
  struct stack_copy copy;        /* points into this struct */
  long syscall;                  /* that the thread was in, or -1 */
  bool is_in_kernel;             /* for that, or on x86-64 for a fault */
  struct proc_schedule schedule; /* as of the stop, and so exact */
  uint64_t chain[TRACER_MOST_CHAIN];
  uint64_t words[TRACER_MOST_COPY_BYTES / 8];
};

/* Returns 0 or a negative errno value. After -ETIMEDOUT the thread is still traced: it will stop
 * when it can, and the caller must pass that event to tracer_release. */
int tracer_take(int tid, size_t copy_bytes, struct snapshot *snapshot);

/* Lets a thread go on whose stop waitid has reported, with WNOWAIT. */
void tracer_release(const siginfo_t *stop);

/* Gives a thread that was late up to a second more, if it is still traced, and lets it go. */
void tracer_await_late(int tid);

/* Fills in the memory of a snapshot whose registers are set. The thread must be still. */
void snapshot_read_stack(struct snapshot *snapshot, int tid, size_t copy_bytes);

#endif
