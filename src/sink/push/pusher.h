/* The thread that sends queued windows, oldest first, and retries them.
 *
 * No answer tells a part that will never be taken from a server that is in trouble. So after three
 * failures in a row the part is set aside, and the next is tried. Parts that were set aside have a
 * backoff of their own, and take turns while no other part is due.
 *
 * All waits are on the futex `events`, which is advanced after each change. Every atomic is
 * sequentially consistent. One thread at a time may call begin, start, join and finish. */
#ifndef CPUPROF_SINK_PUSH_PUSHER_H
#define CPUPROF_SINK_PUSH_PUSHER_H

#include "process/gate.h"
#include "sink/pyroscope/target.h"
#include "sink/sink.h"

/* `target` must last until pusher_finish. The thread calls `after_load` after loading libcurl. */
void pusher_begin(const struct target *target, void (*after_load)(void));

/* The thread may be joined and started again, and goes on where it was. Starting returns 0 or
 * -errno. Starting a running thread, or joining a stopped one, does nothing. */
int pusher_start(void);
void pusher_join(void);

/* After the join: drops what is left. False if any window since pusher_begin was lost. */
bool pusher_finish(void);

/* The sink that puts each window into the queue. Freeing such a sink only clears its `type`. */
extern const struct sink_type pusher_sink_type;

/* The pusher enters this gate to call libcurl, OpenSSL or the loader. Fork and exit close it. */
extern struct gate pusher_gate;

/* Waits until all is sent, the server gives no answer, only parts set aside are left and one fails,
 * or 1.5 s pass. The time is shared by all calls until the queue next runs empty. Safe in a signal
 * handler. */
void pusher_drain(void);

/* Warns the user of the first failure only. */
void pusher_report(const struct error *error);

/* In a forked child, which has no thread and none of the parent's windows or connections. */
void pusher_reset(void);

#endif
