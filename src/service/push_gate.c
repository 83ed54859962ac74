#include "service/push_gate.h"

#include "base/clock.h"
#include "base/lock.h"

static _Atomic uint32_t is_inside, closers;

void push_gate_leave(void) {
  atomic_store(&is_inside, 0);
  if (atomic_load(&closers) > 0)
    futex_wake_all(&is_inside);
}

void push_gate_enter(void) {
  for (;;) {
    atomic_store(&is_inside, 1);
    const uint32_t count = atomic_load(&closers);
    if (count == 0)
      return;
    push_gate_leave();
    futex_wait(&closers, count, -1);
  }
}

bool push_gate_close(int64_t timeout_ns) {
  const int64_t until_ns = clock_read_ns(CLOCK_MONOTONIC) + timeout_ns;
  atomic_fetch_add(&closers, 1);
  while (atomic_load(&is_inside) != 0) {
    const int64_t left_ns = until_ns - clock_read_ns(CLOCK_MONOTONIC);
    if (left_ns <= 0)
      return false;
    futex_wait(&is_inside, 1, left_ns);
  }
  return true;
}

void push_gate_open(void) {
  atomic_fetch_sub(&closers, 1);
  futex_wake_all(&closers);
}

void push_gate_reset_after_fork(void) {
  atomic_store(&is_inside, 0);
  atomic_store(&closers, 0);
}
