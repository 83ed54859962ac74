/* Walks the stack of a thread that is blocked, from outside and without waking it. /proc gives its
 * sp and pc but no other register, which is enough unless a frame rests on the frame pointer. Only
 * for the collector. */
#ifndef CPUPROF_SOURCE_HOST_STILL_THREAD_H
#define CPUPROF_SOURCE_HOST_STILL_THREAD_H

#include "collect/session.h"
#include "process/task_files.h"
#include "source/host/threads.h"

/* Fills in the stack, the name and the labels; they last until the next call. The caller checks
 * afterwards that the thread has not run. False if it has ended, or without memory. */
bool still_thread_sample(const struct thread *thread, int tid, const struct task_wait *wait,
                         struct taken_sample *sample);

/* Whether a signal could add nothing to the stack. */
static inline bool still_thread_is_whole(const struct walked_stack *stack) {
  return !stack->is_truncated || stack->depth == WALK_MAX_DEPTH;
}

#endif
