#include "signal/forward.h"

#include "signal/handler.h"
#include "signal/safe_read.h"
#include "signal/thread_slot.h"

struct forwarding forwarding;
__thread bool host_blocks_sigprof __attribute__((tls_model("initial-exec")));
__thread bool only_we_block_sigprof __attribute__((tls_model("initial-exec")));

static void die_of(int signal, const ucontext_t *context) {
  static const uint64_t default_action[4] = {0};
  const uint64_t all = MACHINE_ALL_SIGNALS;
  signals_restore(all);
  uint64_t interrupted = all; /* a host's handler that chains to ours may pass no context */
  safe_read_own(&interrupted, (uintptr_t)context + offsetof(ucontext_t, uc_sigmask), sizeof all);
  only_we_block_sigprof = (interrupted & signal_bit(SIGPROF)) == 0;
  void (*before_death)(void) = atomic_load_explicit(&forwarding.before_death, memory_order_relaxed);
  if (before_death != NULL)
    before_death();
  machine_syscall(SYS_rt_sigaction, signal, (long)default_action, 0, sizeof(uint64_t));
  machine_syscall(SYS_tgkill, machine_pid(), machine_tid(), signal, 0);
  signals_restore(all & ~signal_bit(signal));
}

/* Returns the host's handler, or NULL if there is none. A default action is carried out here. */
static signal_handler *take_action(int signal, const ucontext_t *context) {
  struct host_action *action = &forwarding.actions[signal];
  signal_handler *handler = atomic_load_explicit(&action->handler, memory_order_relaxed);
  if ((uintptr_t)handler == (uintptr_t)SIG_IGN)
    return NULL;
  if ((unsigned)atomic_load_explicit(&action->flags, memory_order_relaxed) & SA_RESETHAND)
    handler = atomic_exchange_explicit(&action->handler, NULL, memory_order_relaxed);
  if (handler == NULL)
    die_of(signal, context);
  return handler;
}

/* Queues the signal again. Naming our own tid keeps its sender, yet any thread may still get it. */
static void queue_again(int tid, const siginfo_t *info) {
  if (info->si_code == SI_TKILL)
    machine_syscall(SYS_rt_tgsigqueueinfo, machine_pid(), tid, SIGPROF, (long)info);
  else
    machine_syscall(SYS_rt_sigqueueinfo, tid, SIGPROF, (long)info, 0);
}

/* Removes our own pending SIGPROFs, at most one for each cause. One of our clocks may have fired
 * since this handler began, and the host's sigwait would get that signal first. */
__attribute__((noinline)) static void discard_own_signals(int tid) {
  static const struct timespec at_once = {0, 0};
  const uint64_t only = signal_bit(SIGPROF);
  for (int i = 0; i < CAUSE_COUNT; i++) {
    siginfo_t pending;
    pending.si_code = SI_USER; /* an analyser cannot see the kernel fill it */
    if (machine_syscall(SYS_rt_sigtimedwait, (long)&only, (long)&pending, (long)&at_once,
                        sizeof only) != SIGPROF)
      return;
    if (handler_cause_of(&pending) == CAUSE_COUNT) {
      queue_again(tid, &pending);
      return;
    }
  }
}

static void yield_and_queue_again(const siginfo_t *info, uint64_t *interrupted_mask) {
  const int tid = machine_tid();
  struct thread_slot *slot = thread_slot_find(tid);
  if (slot != NULL) { /* SIGPROF is blocked already, and stays so after this handler */
    thread_slot_begin_mask_change(slot);
    thread_slot_yield(slot);
    thread_slot_end_mask_change(slot);
  }
  discard_own_signals(tid);
  host_blocks_sigprof = false;
  *interrupted_mask |= signal_bit(SIGPROF);
  queue_again(tid, info);
}

void forward_sigprof(int signal, siginfo_t *info, void *context) {
  uint64_t *interrupted_mask = (uint64_t *)&((ucontext_t *)context)->uc_sigmask;
  atomic_fetch_add_explicit(&forwarding.host_sigprofs, 1, memory_order_relaxed);
  /* If the saved mask blocks the signal, sigsuspend or the like has just let it in on purpose. */
  if (host_blocks_sigprof && (*interrupted_mask & signal_bit(signal)) == 0) {
    yield_and_queue_again(info, interrupted_mask);
    return;
  }
  const struct host_action *action = &forwarding.actions[signal];
  const bool defers = !(atomic_load_explicit(&action->flags, memory_order_relaxed) & SA_NODEFER);
  signal_handler *handler = take_action(signal, context);
  if (handler == NULL)
    return;
  signals_restore(*interrupted_mask | atomic_load_explicit(&action->mask, memory_order_relaxed) |
                  (defers ? signal_bit(signal) : 0));
  handler(signal, info, context); /* both ABIs let a handler ignore the last two */
}

void forward_deadly(int signal, siginfo_t *info, void *context) {
  signal_handler *handler = take_action(signal, context);
  if (handler != NULL)
    handler(signal, info, context);
}
