#include "process/actions.h"

#include "base/lock.h"
#include "base/valgrind.h"
#include "process/next.h"
#include "process/self.h"
#include "signal/forward.h"
#include "signal/handler.h"

#include <errno.h>
#include <string.h>

static struct lock lock;
static _Atomic uint64_t watched; /* relaxed; changed under the lock */

void actions_lock(void) { lock_acquire(&lock); }
void actions_unlock(void) { lock_release(&lock); }

bool actions_is_watched(int signal) {
  return signal > 0 && signal < FORWARD_SIGNALS &&
         (atomic_load_explicit(&watched, memory_order_relaxed) & signal_bit(signal)) != 0;
}

int __sigaction(int signal, const struct sigaction *action, struct sigaction *before);

/* ThreadSanitizer's sigaction would put off our handler, and give it a context that is out of date.
 */
static int real_sigaction(int signal, const struct sigaction *action, struct sigaction *before) {
  return (signal == SIGPROF ? __sigaction : NEXT(sigaction))(signal, action, before);
}

static bool is_ours(const struct sigaction *action) {
  return action->sa_sigaction == handler_on_sigprof || action->sa_sigaction == forward_deadly;
}

static int read_host_action(int signal, struct sigaction *action) {
  if (real_sigaction(signal, NULL, action) != 0)
    return -1;
  if (is_ours(action)) {
    const struct host_action *kept = &forwarding.actions[signal];
    const uint64_t mask = atomic_load_explicit(&kept->mask, memory_order_relaxed);
    memset(action, 0, sizeof *action);
    memcpy(&action->sa_mask, &mask, sizeof mask);
    action->sa_sigaction = atomic_load_explicit(&kept->handler, memory_order_relaxed);
    action->sa_flags = atomic_load_explicit(&kept->flags, memory_order_relaxed);
  }
  return 0;
}

static void keep_host_action(int signal, const struct sigaction *action) {
  struct host_action *kept = &forwarding.actions[signal];
  uint64_t mask;
  memcpy(&mask, &action->sa_mask, sizeof mask);
  atomic_store_explicit(&kept->mask, mask, memory_order_relaxed);
  atomic_store_explicit(&kept->flags, action->sa_flags, memory_order_relaxed);
  atomic_store_explicit(&kept->handler, action->sa_sigaction, memory_order_relaxed);
}

static int install(int signal, const struct sigaction *host) {
  const bool has_handler = host->sa_handler != SIG_DFL && host->sa_handler != SIG_IGN;
  const bool resets = has_handler && ((unsigned)host->sa_flags & SA_RESETHAND) != 0;
  struct sigaction real = *host;
  if (is_ours(host)) /* the host got hold of our handler, and is putting it back */
    return real_sigaction(signal, host, NULL);

  if (signal == SIGPROF || host->sa_handler == SIG_DFL) {
    real.sa_sigaction = signal == SIGPROF ? handler_on_sigprof : forward_deadly;
    /* Valgrind does not grow the first thread's stack for a handler that asks for another. */
    real.sa_flags = SA_SIGINFO | (valgrind_is_running() ? 0 : SA_ONSTACK) |
                    (has_handler ? host->sa_flags & SA_RESTART : SA_RESTART);
    /* sigfillset would leave out glibc's cancellation signal, which unwinds the handler. */
    memset(&real.sa_mask, 0xff, sizeof real.sa_mask);
  } else if (resets) {
    real.sa_sigaction = forward_deadly;
    real.sa_flags = (int)((unsigned)host->sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
  }
  keep_host_action(signal, host);
  return real_sigaction(signal, &real, NULL);
}

int actions_exchange(int signal, const struct sigaction *action, struct sigaction *before,
                     bool is_owner) {
  struct sigaction current;
  const uint64_t mask = signals_block_all();
  if (is_owner)
    actions_lock();
  int result = read_host_action(signal, &current);
  if (result == 0 && action != NULL)
    result = is_owner ? install(signal, action) : real_sigaction(signal, action, NULL);
  if (is_owner)
    actions_unlock();
  signals_restore(mask);
  if (result == 0 && before != NULL)
    *before = current;
  return result;
}

bool actions_reveal_ignored_sigprof(void) {
  struct sigaction host;
  return actions_is_watched(SIGPROF) && read_host_action(SIGPROF, &host) == 0 &&
         host.sa_handler == SIG_IGN && real_sigaction(SIGPROF, &host, NULL) == 0;
}

int actions_watch(int signal) {
  struct sigaction current;
  const uint64_t mask = signals_block_all();
  actions_lock();
  const int result =
      read_host_action(signal, &current) == 0 && install(signal, &current) == 0 ? 0 : -errno;
  if (result == 0)
    atomic_fetch_or_explicit(&watched, signal_bit(signal), memory_order_relaxed);
  actions_unlock();
  signals_restore(mask);
  return result;
}

bool actions_have_sigprof(void) {
  struct sigaction real;
  return real_sigaction(SIGPROF, NULL, &real) == 0 && is_ours(&real);
}
