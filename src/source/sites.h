/* Counters by the stack that caused an event.
 *
 * A site is never freed or moved, so a source may keep a pointer to one. The table and the counters
 * are under one lock, which is held only with signals blocked. Past the limits of
 * collect/stack_table.h, new stacks share one site for each tag, which shows as `[overflow]`. */
#ifndef CPUPROF_SOURCE_SITES_H
#define CPUPROF_SOURCE_SITES_H

#include "base/arena.h"
#include "base/lock.h"
#include "process/gate.h"
#include "profile/profile.h"
#include "source/host/here.h"

enum { SITE_VALUES = 4, SITE_TAGS = 16 };

#define SITE_TAG_LEFT_OUT UINT32_MAX /* in place of a label set, for sites_export */

/* Doubles, as estimates are fractions. They count exactly up to 2^53. */
struct site {
  double values[SITE_VALUES];
  uint16_t depth;
  uint8_t tag;
  bool is_truncated;
  uint64_t frames[];
};

/* Zero is empty. */
struct sites {
  struct lock lock;
  _Atomic bool has_events;                     /* relaxed */
  _Atomic(const struct self *) forking_thread; /* it holds the lock; relaxed */
  size_t frame_count;
  struct arena arena;
  ARRAY(struct site *) all;
  struct hash_index index;
  struct site *overflow[SITE_TAGS];
};

/* Whether this process has counted anything itself. Safe anywhere. */
static inline bool sites_have_events(const struct sites *sites) {
  return atomic_load_explicit(&sites->has_events, memory_order_relaxed);
}

/* After our fork handlers, fork takes further locks, such as stdio's. A thread may own one of those
 * while it allocates or waits, so it must not wait for our locks without a limit. It therefore
 * passes this gate first, which a fork closes before it takes them. */
extern struct gate sites_gate;

/* At load, by a source whose events pass the gate. Otherwise a fork leaves the gate alone. */
void sites_use_gate(void);

/* Steps in the table of process/lifecycle.c. */
void sites_close_gate(void);
void sites_open_gate(void);
void sites_reset_gate(void);

void sites_lock_for_fork(struct sites *sites);
void sites_unlock_after_fork(struct sites *sites);

/* An event being counted. */
struct site_visit {
  struct sites *sites;
  struct site *site; /* the caller adds to its values; NULL without memory */
  struct here here;
  int saved_errno;
};

/* Finds the site of the calling thread's stack, from the frame of the return address `caller` on,
 * and returns with the lock held and signals blocked. Returns false, with nothing to undo, if the
 * event is the profiler's own doing. Keeps errno, and is no cancellation point. */
bool sites_enter(struct sites *sites, const void *caller, uint8_t tag, struct site_visit *visit);
void sites_leave(struct site_visit *visit);

/* The lock alone, to change a site that is known already. Returns what sites_unlock needs. */
uint64_t sites_lock(struct sites *sites);
void sites_unlock(struct sites *sites, uint64_t mask);

/* An empty profile taken now. `names` holds the type and unit of the period, then those of each
 * sample type, then NULL. Returns NULL without memory. */
struct profile *sites_begin_profile(const char *const *names, uint64_t period);

/* On the collector. Adds the sites to a profile that has its sample types, with rounded values.
 * `tag_labels`, if not NULL, gives each tag's label set. A site is left out if all its values are
 * 0, or if `needed_value` is not negative and that one is. Returns 0 or a negative errno value. */
int sites_export(struct sites *sites, struct profile *profile, const uint32_t *tag_labels,
                 int needed_value);

/* In a forked child: zeroes the first `count` values of every site. */
void sites_reset(struct sites *sites, size_t count);

#endif
