/* The collector thread, which owns the recordings and our files.
 *
 * Other threads reach those by posting a call in a mailbox. A mailbox goes FREE -> FILLING (the
 * caller's CAS, acquire) -> POSTED (release) -> RUNNING (the runner's CAS, acquire) -> DONE
 * (release) -> FREE (the caller, release). A caller that gives up sets it to ABANDONED, and the
 * runner frees it. Posting takes no lock, so a signal handler may do it. When there is no
 * collector, the caller runs its own call. Either way a call runs under collector_lock, with
 * signals blocked.
 *
 * The collector never calls malloc or the loader, nor takes any lock of the host's. */
#ifndef CPUPROF_PROCESS_COLLECTOR_H
#define CPUPROF_PROCESS_COLLECTOR_H

#include <stdbool.h>
#include <stdint.h>

/* One thread at a time may start and stop it. Starting returns 0 or -errno. */
int collector_start(void);
void collector_stop(void);
bool collector_is_running(void);

/* From now on, while there is no collector, the SIGPROF handler empties a ring that is filling. */
void collector_let_handlers_drain(void);

/* Runs the function on the collector, and waits for it. Keeps errno. */
void collector_call(void (*function)(void *argument), void *argument);

/* The same for a caller that must not hang, whatever state the process is in. False if the time ran
 * out; the call may then still run, so `argument` must stay valid: see collector_abandon. */
bool collector_call_within(void (*function)(void *argument), void *argument, int64_t timeout_ns);

#define COLLECTOR_NO_LIMIT (INT64_MAX / 2)

/* Memory that a caller gives up after its time ran out, and that its call may still be using. */
struct leftover {
  struct leftover *next;
  void (*discard)(struct leftover *leftover);
};
/* The collector discards it once no call is running. It takes no lock. */
void collector_abandon(struct leftover *leftover);

/* Whether the calling thread is the collector, with a descriptor table of its own. */
bool collector_has_own_descriptors(void);
/* Changes whenever that table is gone, with the collector or after a fork. Whoever keeps
 * descriptors between calls keeps this number with them. */
uint32_t collector_table_number(void);

/* Held across fork, so that the child finds the collector's work between two steps. */
void collector_lock(void);
void collector_unlock(void);
void collector_reset(void);

#endif
