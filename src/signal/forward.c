#include "signal/forward.h"

#include "signal/thread_slot.h"

struct forwarding forwarding;
__thread bool host_blocks_sigprof __attribute__((tls_model("initial-exec")));

static void set_mask(uint64_t mask) {
  machine_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof mask);
}

static void die_of(int signal) {
  static const uint64_t default_action[4] = {0};
  const uint64_t all = MACHINE_ALL_SIGNALS;
  set_mask(all);
  void (*before_death)(void) = atomic_load_explicit(&forwarding.before_death, memory_order_relaxed);
  if (before_death != NULL)
    before_death();
  machine_syscall(SYS_rt_sigaction, signal, (long)default_action, 0, sizeof(uint64_t));
  machine_syscall(SYS_tgkill, machine_pid(), machine_tid(), signal, 0);
  set_mask(all & ~signal_bit(signal));
}

/* Takes a default action, and returns the handler that is to run, if any. */
static signal_handler *take_action(int signal) {
  struct host_action *action = &forwarding.actions[signal];
  signal_handler *handler = atomic_load_explicit(&action->handler, memory_order_relaxed);
  if ((uintptr_t)handler == (uintptr_t)SIG_IGN)
    return NULL;
  if ((unsigned)atomic_load_explicit(&action->flags, memory_order_relaxed) & SA_RESETHAND)
    handler = atomic_exchange_explicit(&action->handler, NULL, memory_order_relaxed);
  if (handler == NULL)
    die_of(signal);
  return handler;
}

static void yield_and_queue_again(int signal, siginfo_t *info, uint64_t *interrupted_mask) {
  const int tid = machine_tid();
  struct thread_slot *slot = thread_slot_find(tid);
  if (slot != NULL)
    thread_slot_yield(slot);
  host_blocks_sigprof = false;
  *interrupted_mask |= signal_bit(signal);
  /* Addressed to our own id, the kernel lets us keep the sender, and still picks any thread. */
  if (info->si_code == SI_TKILL)
    machine_syscall(SYS_rt_tgsigqueueinfo, machine_pid(), tid, signal, (long)info);
  else
    machine_syscall(SYS_rt_sigqueueinfo, tid, signal, (long)info, 0);
}

void forward_sigprof(int signal, siginfo_t *info, void *context) {
  uint64_t *interrupted_mask = (uint64_t *)&((ucontext_t *)context)->uc_sigmask;
  atomic_fetch_add_explicit(&forwarding.host_sigprofs, 1, memory_order_relaxed);
  /* Blocked in the context means that sigsuspend or the like has just let it in. */
  if (host_blocks_sigprof && (*interrupted_mask & signal_bit(signal)) == 0) {
    yield_and_queue_again(signal, info, interrupted_mask);
    return;
  }
  const struct host_action *action = &forwarding.actions[signal];
  const bool defers = !(atomic_load_explicit(&action->flags, memory_order_relaxed) & SA_NODEFER);
  signal_handler *handler = take_action(signal);
  if (handler == NULL)
    return;
  set_mask(*interrupted_mask | atomic_load_explicit(&action->mask, memory_order_relaxed) |
           (defers ? signal_bit(signal) : 0));
  handler(signal, info, context); /* both ABIs let a handler ignore the last two */
}

void forward_deadly(int signal, siginfo_t *info, void *context) {
  signal_handler *handler = take_action(signal);
  if (handler != NULL)
    handler(signal, info, context);
}
