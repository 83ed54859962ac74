/* Keeps threads out of a stretch of code while the host forks or exits.
 *
 * A visitor counts itself in `visitors` and then reads `closers`; a closer counts itself in
 * `closers` and then reads `visitors`. All of it is sequentially consistent, so at least one of the
 * two sees the other. Every function keeps errno, and is safe in a signal handler. */
#ifndef CPUPROF_PROCESS_GATE_H
#define CPUPROF_PROCESS_GATE_H

#include <stdbool.h>
#include <stdint.h>

/* Zero is open. */
struct gate {
  _Atomic uint32_t visitors, closers;
  _Atomic int64_t deadline_ns; /* when the time of the latest closer is up */
};

/* The three ways in. The first does not wait, the second waits until the closer's time is up, and
 * the third for as long as it takes. After false there is nothing to undo. */
bool gate_try(struct gate *gate);
bool gate_enter_in_time(struct gate *gate);
void gate_enter(struct gate *gate);
void gate_leave(struct gate *gate);

/* Waits for the visitors to leave. False if one is still inside when the time is up; the gate is
 * closed in either case. */
bool gate_close(struct gate *gate, int64_t timeout_ns);
void gate_open(struct gate *gate);
/* In a forked child, where no visitor or closer of the parent exists. */
void gate_reset(struct gate *gate);

#endif
