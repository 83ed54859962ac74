/* Does with the host's own signals what the kernel would have done without us.
 *
 * While our handler stands in for the host's action, that action is kept here. Its fields are
 * relaxed: a signal that races with a change may see either side of it, as it may in the kernel. */
#ifndef CPUPROF_SIGNAL_FORWARD_H
#define CPUPROF_SIGNAL_FORWARD_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef void signal_handler(int signal, siginfo_t *info, void *context);

struct host_action {
  _Atomic(signal_handler *) handler; /* or SIG_DFL or SIG_IGN */
  _Atomic uint64_t mask;
  _Atomic int flags;
};

enum { FORWARD_SIGNALS = 32 };

struct forwarding {
  struct host_action actions[FORWARD_SIGNALS];
  /* Called before a default action ends the process. It is a direct call, because a process that
   * cannot start threads has no collector and must save on this thread. */
  _Atomic(void (*)(void)) before_death;
  _Atomic uint64_t host_sigprofs; /* how many SIGPROFs were not ours */
};

extern struct forwarding forwarding;

/* The host believes that this thread blocks SIGPROF, though it may not. */
extern __thread bool host_blocks_sigprof __attribute__((tls_model("initial-exec")));

/* This thread blocks SIGPROF only for the work of ours that it is doing. */
extern __thread bool only_we_block_sigprof __attribute__((tls_model("initial-exec")));

static inline uint64_t signal_bit(int signal) { return UINT64_C(1) << (signal - 1); }

static inline bool forward_host_uses_sigprof(void) {
  signal_handler *handler =
      atomic_load_explicit(&forwarding.actions[SIGPROF].handler, memory_order_relaxed);
  return (uintptr_t)handler > (uintptr_t)SIG_IGN ||
         atomic_load_explicit(&forwarding.host_sigprofs, memory_order_relaxed) > 0;
}

/* Passes on a SIGPROF that is not ours. If the host believes that the thread blocks it, this really
 * blocks it, stops the thread's timer, and queues the signal again. */
void forward_sigprof(int signal, siginfo_t *info, void *context);

/* The handler for a signal whose default action ends the process. */
void forward_deadly(int signal, siginfo_t *info, void *context);

#endif
