#include "source/host/signal_stack.h"

#include "compat/libc.h"
#include "process/next.h"
#include "process/profiler.h"
#include "process/self.h"
#include "source/cpu/clocks.h"

#include <limits.h>

enum { STACK_AUTODISARM = INT_MIN }; /* SS_AUTODISARM, which glibc does not define */

static const stack_t no_stack = {.ss_flags = SS_DISABLE};

static long set_stack(const stack_t *stack, stack_t *before) {
  return machine_syscall(SYS_sigaltstack, (long)stack, (long)before, 0, 0);
}

static bool is_hosts(const stack_t *stack, const struct thread *thread) {
  return !(stack->ss_flags & SS_DISABLE) && stack->ss_sp != thread_signal_stack(thread).ss_sp;
}

static bool is_small(const stack_t *stack) {
  return stack->ss_size < 2 * compat_signal_frame_bytes();
}

/* Most threads have no stack of their own, so ours is set first, and theirs is put back if need be.
 * Setting fails only in a thread that is running on its alternate stack. Valgrind would take a move
 * to ours for the growth of the thread's own, and spoil its record of all memory in between. */
void signal_stack_give(struct thread *thread) {
  if (loader.is_valgrind)
    return;
  stack_t ours = thread_signal_stack(thread);
  stack_t before = no_stack;
  const bool is_set = set_stack(&ours, &before) == 0;
  if (!is_set)
    set_stack(NULL, &before);
  thread->hosts_signal_stack = no_stack;
  thread->has_small_signal_stack = !is_set && is_hosts(&before, thread) && is_small(&before);
  if (!is_set || !is_hosts(&before, thread))
    return;
  if (!is_small(&before)) {
    set_stack(&before, NULL);
    return;
  }
  thread->hosts_signal_stack = before;
  ours.ss_flags = before.ss_flags & STACK_AUTODISARM;
  if (ours.ss_flags != 0)
    set_stack(&ours, NULL);
}

/* A small stack of the host's does not come back, because a late signal of ours might not fit. */
void signal_stack_take_back(const struct thread *thread) {
  stack_t before = no_stack;
  if (set_stack(&no_stack, &before) == 0 && is_hosts(&before, thread))
    set_stack(&before, NULL);
}

static void after_change(struct thread *thread) {
  const bool was_small = thread->has_small_signal_stack;
  signal_stack_give(thread);
  if (was_small) { /* the change has succeeded, so the thread is off that stack by now */
    threads_lock();
    clocks_arm(thread, weight_clock_ns());
    threads_unlock();
  }
}

int signal_stack_exchange(const stack_t *stack, stack_t *before) {
  struct thread *thread = thread_of_caller();
  if (thread == NULL)
    return NEXT(sigaltstack)(stack, before);
  const uint64_t mask = signals_block_all();
  const int result = NEXT(sigaltstack)(stack, before);
  if (result == 0 && before != NULL && before->ss_sp == thread_signal_stack(thread).ss_sp) {
    const int flags = before->ss_flags;
    *before = thread->hosts_signal_stack;
    if (before->ss_size != 0)
      before->ss_flags = flags;
  }
  if (result == 0 && stack != NULL && profiler_owns_process())
    after_change(thread);
  signals_restore(mask);
  return result;
}
