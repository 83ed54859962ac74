#include "sampler/signal_stack.h"

#include "sampler/clocks.h"
#include "sampler/next.h"
#include "sampler/sampler.h"
#include "sampler/self.h"

/* What `make check` holds our handler to. */
enum { HANDLER_STACK_BYTES = 1024 };

static const stack_t no_stack = {.ss_flags = SS_DISABLE};

static stack_t current_stack(void) {
  stack_t current = no_stack;
  machine_syscall(SYS_sigaltstack, 0, (long)&current, 0, 0);
  return current;
}

void signal_stack_give(struct thread *thread) {
  const stack_t ours = thread_signal_stack(thread);
  const stack_t current = current_stack();
  thread->has_small_signal_stack =
      !(current.ss_flags & SS_DISABLE) &&
      current.ss_size < (size_t)sysconf(_SC_MINSIGSTKSZ) + HANDLER_STACK_BYTES;
  if (current.ss_flags & SS_DISABLE)
    machine_syscall(SYS_sigaltstack, (long)&ours, 0, 0, 0);
}

void signal_stack_take_back(const struct thread *thread) {
  if (current_stack().ss_sp == thread_signal_stack(thread).ss_sp)
    machine_syscall(SYS_sigaltstack, (long)&no_stack, 0, 0, 0);
}

static void after_change(struct thread *thread) {
  const bool was_small = thread->has_small_signal_stack;
  signal_stack_give(thread);
  if (thread->has_small_signal_stack == was_small)
    return;
  threads_lock();
  if (thread->has_small_signal_stack)
    clocks_disarm(thread);
  else
    clocks_arm(thread, weight_clock_ns());
  threads_unlock();
}

int signal_stack_exchange(const stack_t *stack, stack_t *before) {
  struct thread *thread = self.thread;
  if (thread == NULL)
    return NEXT(sigaltstack)(stack, before);
  const uint64_t mask = signals_block_all();
  const int result = NEXT(sigaltstack)(stack, before);
  if (result == 0 && before != NULL && before->ss_sp == thread_signal_stack(thread).ss_sp)
    *before = no_stack;
  if (result == 0 && stack != NULL && sampler_owns_process())
    after_change(thread);
  signals_restore(mask);
  return result;
}
