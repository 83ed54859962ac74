/* Each side raises its own count and then reads the other's, all sequentially consistent. */
#include "process/gate.h"

#include "base/clock.h"
#include "base/lock.h"

#include <pthread.h>

#define FORK_PATIENCE_NS (NS_PER_S / 4)

static _Atomic uint32_t visitors, forks;
static _Atomic int64_t deadline_ns;

/* False if the time ran out first. */
static bool await_zero(const _Atomic uint32_t *count) {
  for (uint32_t seen = atomic_load(count); seen != 0; seen = atomic_load(count)) {
    const int64_t left_ns = atomic_load(&deadline_ns) - clock_read_ns(CLOCK_MONOTONIC);
    if (left_ns <= 0)
      return false;
    futex_wait(count, seen, left_ns);
  }
  return true;
}

bool fork_gate_try(void) {
  atomic_fetch_add(&visitors, 1);
  if (atomic_load(&forks) == 0)
    return true;
  fork_gate_leave();
  return false;
}

bool fork_gate_enter(void) {
  while (await_zero(&forks))
    if (fork_gate_try())
      return true;
  return false;
}

void fork_gate_leave(void) {
  if (atomic_fetch_sub(&visitors, 1) == 1 && atomic_load(&forks) != 0)
    futex_wake_all(&visitors);
}

static void shut(void) {
  atomic_store(&deadline_ns, clock_read_ns(CLOCK_MONOTONIC) + FORK_PATIENCE_NS);
  atomic_fetch_add(&forks, 1);
  await_zero(&visitors);
}

static void open_in_parent(void) {
  atomic_fetch_sub(&forks, 1);
  futex_wake_all(&forks);
}

static void open_in_child(void) {
  atomic_store(&visitors, 0);
  atomic_store(&forks, 0);
}

static void register_handlers(void) { pthread_atfork(shut, open_in_parent, open_in_child); }

void fork_gate_init(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_handlers);
}
