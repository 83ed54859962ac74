/* Keeps the pusher out of libcurl, OpenSSL and the loader while the host forks or exits.
 *
 * The pusher sets `is_inside` and then reads `closers`; a closer counts itself and then reads
 * `is_inside`. All is sequentially consistent, so at least one of them sees the other. */
#ifndef CPUPROF_SERVICE_PUSH_GATE_H
#define CPUPROF_SERVICE_PUSH_GATE_H

#include <stdbool.h>
#include <stdint.h>

/* For the pusher. Entering waits while the gate is closed. */
void push_gate_enter(void);
void push_gate_leave(void);

/* False if the pusher is still inside when the time is up. The gate is closed in either case. Safe
 * in a signal handler. */
bool push_gate_close(int64_t timeout_ns);
void push_gate_open(void);

void push_gate_reset_after_fork(void);

#endif
