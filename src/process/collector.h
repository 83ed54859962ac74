/* The collector thread, which owns the running profiles, the module records and our files.
 *
 * Other threads reach those by posting a call in a mailbox. A mailbox goes FREE -> FILLING (the
 * caller's CAS, acquire) -> POSTED (release) -> RUNNING (the runner's CAS, acquire) -> DONE
 * (release) -> FREE (the caller, release). A caller that gives up marks it ABANDONED, and the
 * runner frees it. Posting takes no lock, so a signal handler may do it. When there is no
 * collector, the caller runs its own call. Either way a call runs under collector_lock, with
 * signals blocked.
 *
 * The collector never calls malloc or the loader, nor takes any lock of the host's. */
#ifndef CPUPROF_PROCESS_COLLECTOR_H
#define CPUPROF_PROCESS_COLLECTOR_H

#include <stdbool.h>
#include <stdint.h>

struct collector_work {
  /* One round of work. Returns how long the collector may sleep. */
  int64_t (*pass)(int64_t now_ns);
  void (*before_call)(void);
  void (*before_end)(void); /* the thread is about to end, and its descriptors with it */
};

/* One thread at a time may start and stop it. Starting returns 0 or -errno. */
int collector_start(const struct collector_work *to_do);
void collector_stop(void);
bool collector_is_running(void);

/* Runs the function on the collector, and waits for it. Keeps errno. */
void collector_call(void (*function)(void *argument), void *argument);

/* The same for a caller that must not hang, whatever state the process is in. False if the time ran
 * out; the call may then still run, so `argument` must stay valid for good. */
bool collector_call_within(void (*function)(void *argument), void *argument, int64_t timeout_ns);

/* Whether the calling thread is the collector, with a descriptor table of its own. */
bool collector_has_own_descriptors(void);

/* Held across fork, so that the child finds the engine between two steps. */
void collector_lock(void);
void collector_unlock(void);
void collector_forget_after_fork(void);

#endif
