#include "source/host/signal_stack.h"

#include "process/next.h"
#include "process/sampler.h"
#include "process/self.h"
#include "source/cpu/clocks.h"

/* What `make check` holds our handler to. */
enum { HANDLER_STACK_BYTES = 1024 };

static const stack_t no_stack = {.ss_flags = SS_DISABLE};

/* Nearly always the stack before is the one to be replaced, so it is put back if not. That fails
 * only on a thread that is running on its stack, which then keeps it. Signals must be blocked. */
static stack_t replace_stack(const stack_t *stack, const void *expected) {
  stack_t before = no_stack;
  if (machine_syscall(SYS_sigaltstack, (long)stack, (long)&before, 0, 0) != 0)
    machine_syscall(SYS_sigaltstack, 0, (long)&before, 0, 0);
  else if (!(before.ss_flags & SS_DISABLE) && before.ss_sp != expected)
    machine_syscall(SYS_sigaltstack, (long)&before, 0, 0, 0);
  return before;
}

void signal_stack_give(struct thread *thread) {
  const stack_t ours = thread_signal_stack(thread);
  const stack_t before = replace_stack(&ours, ours.ss_sp);
  thread->has_small_signal_stack =
      !(before.ss_flags & SS_DISABLE) &&
      before.ss_size < (size_t)sysconf(_SC_MINSIGSTKSZ) + HANDLER_STACK_BYTES;
}

void signal_stack_take_back(const struct thread *thread) {
  replace_stack(&no_stack, thread_signal_stack(thread).ss_sp);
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
