#include "process/gate.h"

#include "base/clock.h"
#include "base/lock.h"

#include <stdatomic.h>

/* False if the time ran out first. */
static bool await_zero(const struct gate *gate, const _Atomic uint32_t *count) {
  for (uint32_t seen = atomic_load(count); seen != 0; seen = atomic_load(count)) {
    const int64_t left_ns = atomic_load(&gate->deadline_ns) - clock_read_ns(CLOCK_MONOTONIC);
    if (left_ns <= 0)
      return false;
    futex_wait(count, seen, left_ns);
  }
  return true;
}

bool gate_try(struct gate *gate) {
  atomic_fetch_add(&gate->visitors, 1);
  if (atomic_load(&gate->closers) == 0)
    return true;
  gate_leave(gate);
  return false;
}

bool gate_enter_in_time(struct gate *gate) {
  while (await_zero(gate, &gate->closers))
    if (gate_try(gate))
      return true;
  return false;
}

void gate_enter(struct gate *gate) {
  while (!gate_try(gate)) {
    const uint32_t closers = atomic_load(&gate->closers);
    if (closers != 0)
      futex_wait(&gate->closers, closers, -1);
  }
}

void gate_leave(struct gate *gate) {
  if (atomic_fetch_sub(&gate->visitors, 1) == 1 && atomic_load(&gate->closers) != 0)
    futex_wake_all(&gate->visitors);
}

bool gate_close(struct gate *gate, int64_t timeout_ns) {
  atomic_store(&gate->deadline_ns, clock_read_ns(CLOCK_MONOTONIC) + timeout_ns);
  atomic_fetch_add(&gate->closers, 1);
  return await_zero(gate, &gate->visitors);
}

void gate_open(struct gate *gate) {
  atomic_fetch_sub(&gate->closers, 1);
  futex_wake_all(&gate->closers);
}

void gate_reset(struct gate *gate) {
  atomic_store(&gate->visitors, 0);
  atomic_store(&gate->closers, 0);
}
