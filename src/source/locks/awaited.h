/* The locks that threads are waiting for, each with the delay that is not yet blamed on anyone.
 *
 * A lock's delay grows by the number of its waiters, and each function that takes some of it
 * returns that part. So every nanosecond of every wait is returned once.
 *
 * Each bucket has a lock, under which no other is taken. A fork takes none of them, as the child
 * empties the table. Except for awaited_is_due, call these with signals blocked, and only in a
 * process that the profiler owns. */
#ifndef CPUPROF_SOURCE_LOCKS_AWAITED_H
#define CPUPROF_SOURCE_LOCKS_AWAITED_H

#include "source/locks/holder_hooks.h"

struct site;

struct blame {
  int64_t waits, delay_ns;
};

/* What a wait's end or a release has taken. */
struct verdict {
  struct blame taken;
  struct blame given_up; /* the part of `taken` that was returned before, for WAIT_GIVEN_UP */
  struct site *releaser; /* the last one, or NULL if none was seen */
};

/* At load. The table keeps the hooks' counts of awaited locks. */
void awaited_attach(struct holder_hooks *hooks);

/* False if there is no room for the lock. */
bool awaited_add(const struct lock_wait *wait);

/* Ends a wait that was added. One that has won takes all the lock's delay. One that has given up
 * takes its own share, which the next release takes once more, as `given_up`. */
struct verdict awaited_remove(const struct lock_wait *wait, enum wait_outcome outcome);

/* Whether a release of the lock is worth a stack walk now. It takes no lock. */
bool awaited_is_due(const void *lock, bool frees, enum wait_kind *kind);

/* Notes the releaser, which may be NULL. A release that frees the lock takes all its delay, and the
 * next one is due after `pause_ns`. */
struct verdict awaited_release(const void *lock, bool frees, struct site *releaser,
                               uint64_t pause_ns);

/* In a forked child, where none of the waiters exists. */
void awaited_reset(void);

#endif
