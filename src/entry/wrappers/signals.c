/* Wraps the calls by which a host would block our signal or replace our handlers or signal
 * stack. */
#include "base/export.h"
#include "process/actions.h"
#include "process/lifecycle.h"
#include "process/masks.h"
#include "process/next.h"
#include "process/profiler.h"
#include "signal/machine.h"
#include "source/host/signal_stack.h"

#include <errno.h>

/* libc's parameter names are reserved. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *before) {
  return masks_change(NEXT(pthread_sigmask), how, set, before);
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *before) {
  return masks_change(NEXT(sigprocmask), how, set, before);
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *before) {
  return signal_stack_exchange(stack, before);
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *before) {
  if (!actions_is_watched(number))
    return NEXT(sigaction)(number, action, before);
  return actions_exchange(number, action, before, profiler_owns_process());
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags};
  struct sigaction before;
  if (handler == SIG_ERR) {
    errno = EINVAL;
    return SIG_ERR;
  }
  if (!(flags & SA_NODEFER))
    sigaddset(&action.sa_mask, number);
  return actions_exchange(number, &action, &before, profiler_owns_process()) == 0
             ? before.sa_handler
             : SIG_ERR;
}

EXPORT sighandler_t signal(int number, sighandler_t handler) {
  return actions_is_watched(number) ? set_handler(number, handler, SA_RESTART)
                                    : NEXT(signal)(number, handler);
}

/* What `signal` means in a program built as strict ISO C. */
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) {
  return actions_is_watched(number) ? set_handler(number, handler, SA_RESETHAND | SA_NODEFER)
                                    : NEXT(__sysv_signal)(number, handler);
}

/* libc's other names for those two. */
sighandler_t bsd_signal(int number, sighandler_t handler);
EXPORT sighandler_t bsd_signal(int number, sighandler_t handler) { return signal(number, handler); }
EXPORT sighandler_t ssignal(int number, sighandler_t handler) { return signal(number, handler); }
EXPORT sighandler_t sysv_signal(int number, sighandler_t handler) {
  return __sysv_signal(number, handler);
}

EXPORT sighandler_t sigset(int number, sighandler_t handler) {
  if (!actions_is_watched(number))
    return ((__typeof__(&signal))next_find(NEXT_sigset))(number, handler);
  const bool holds = handler == SIG_HOLD;
  const struct sigaction action = {.sa_handler = handler};
  struct sigaction before;
  sigset_t only;
  sigset_t blocked;
  sigemptyset(&only);
  sigaddset(&only, number);
  if (actions_exchange(number, holds ? NULL : &action, &before, profiler_owns_process()) != 0 ||
      masks_change(NEXT(sigprocmask), holds ? SIG_BLOCK : SIG_UNBLOCK, &only, &blocked) != 0)
    return SIG_ERR;
  return sigismember(&blocked, number) ? SIG_HOLD : before.sa_handler;
}

/* The kernel's layout, which is the same on x86-64 and aarch64. */
struct kernel_action {
  sighandler_t handler;
  unsigned long flags;
  void (*restorer)(void);
  unsigned long mask;
};

__attribute__((noinline)) static long exchange_sigprof(const struct kernel_action *action,
                                                       struct kernel_action *before) {
  struct sigaction wanted = {.sa_handler = SIG_DFL};
  struct sigaction found;
  if (action != NULL) {
    wanted.sa_handler = action->handler;
    wanted.sa_flags = (int)action->flags;
    wanted.sa_mask.__val[0] = action->mask;
  }
  if (actions_exchange(SIGPROF, action != NULL ? &wanted : NULL, &found, true) != 0)
    return -1;
  if (before != NULL)
    *before = (struct kernel_action){found.sa_handler, (unsigned)found.sa_flags, found.sa_restorer,
                                     found.sa_mask.__val[0]};
  return 0;
}

/* Makes the system call without libc. An allocator may call `syscall` before dlsym is safe. */
__attribute__((noinline)) static long call_kernel(long number, long a, long b, long c, long d,
                                                  long e, long f) {
  enum { MOST_ERRNO = 4095 };
  const long result = machine_syscall6(number, a, b, c, d, e, f);
  if (result >= 0 || result < -MOST_ERRNO)
    return result;
  errno = (int)-result;
  return -1;
}

__attribute__((noinline)) static long exit_saved(long status) {
  lifecycle_run(ON_EXIT);
  return call_kernel(SYS_exit_group, status, 0, 0, 0, 0, 0);
}

/* Launchers reset every signal this way between fork and exec. Both ABIs pass variable arguments
 * like fixed ones, and fixed ones allow a tail call, so the host's stacks have no frame of ours. */
long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
EXPORT long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
  if (number == SYS_rt_sigaction && (int)a == SIGPROF && (int)d == sizeof(uint64_t) &&
      actions_is_watched(SIGPROF) && profiler_owns_process())
    return exchange_sigprof((const struct kernel_action *)b, (struct kernel_action *)c);
  if (number == SYS_exit_group)
    return exit_saved(a);
  __typeof__(&syscall) next = (__typeof__(&syscall))next_if_resolved(NEXT_syscall);
  return next != NULL ? next(number, a, b, c, d, e, f) : call_kernel(number, a, b, c, d, e, f);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
