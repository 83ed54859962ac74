/* Wraps the calls by which a host would block our signal, replace our handlers or take our stack.
 */
#include "api/export.h"
#include "sampler/actions.h"
#include "sampler/masks.h"
#include "sampler/next.h"
#include "sampler/sampler.h"
#include "sampler/signal_stack.h"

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
  return actions_exchange(number, action, before, sampler_owns_process());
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
  return actions_exchange(number, &action, &before, sampler_owns_process()) == 0 ? before.sa_handler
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

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
