// Gives each thread an alternate stack of exactly the minimum, as Rust does, on a CPU whose signal
// frames are large (AMX). A profiler must sample those threads, and leave the stack usable.
// build: -rdynamic
// expect: exit=0 hot=hot_minimal_altstack:600
#include "old_libc.h"

enum { WITH_AMX = 11952 };

unsigned long __getauxval(unsigned long type);

// The profiler's calls bind to this.
unsigned long getauxval(unsigned long type) {
  return type == AUXV_SIGNAL_FRAME ? WITH_AMX : __getauxval(type);
}

static __thread volatile sig_atomic_t handler_was_on_stack;

static void on_signal(int sig) {
  stack_t current;
  handler_was_on_stack =
      sig == SIGUSR1 && sigaltstack(NULL, &current) == 0 && current.ss_flags == SS_ONSTACK;
}

HOT void hot_minimal_altstack(void) { burn_ms(300); }

static void *work(void *unused) {
  stack_t current, own = {.ss_sp = map_guarded_stack(1 << 16), .ss_size = WITH_AMX};
  CHECK_SYS(sigaltstack(NULL, &current) == 0);
  CHECK(current.ss_flags == SS_DISABLE, "a new thread has an alternate stack");
  CHECK_SYS(sigaltstack(&own, NULL) == 0);
  hot_minimal_altstack();
  raise(SIGUSR1);
  CHECK(handler_was_on_stack, "the handler was not on an alternate stack");
  CHECK_SYS(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &current) == 0);
  CHECK(current.ss_sp == own.ss_sp && current.ss_size == own.ss_size, "the stack was replaced");
  CHECK_SYS(munmap(own.ss_sp, 1 << 16) == 0);
  burn_ms(30);
  return unused;
}

int main(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
  run_threads(1, work);
  work(NULL);
  say("work done");
  return 0;
}
