/* Counters by the stack that caused an event.
 *
 * A site is never freed or moved, so a source may keep a pointer to one. The table and the counters
 * are under one lock, which is held only with signals blocked. Near the limits of
 * collect/stack_table.h, a new stack keeps only its two ends, with `[omitted]` between them. Past
 * them, new stacks share one site for each tag, which shows as `[overflow]`. */
#ifndef CPUPROF_SOURCE_SITES_H
#define CPUPROF_SOURCE_SITES_H

#include "base/arena.h"
#include "base/error.h"
#include "base/lock.h"
#include "collect/counted.h"
#include "process/gate.h"
#include "profile/profile.h"
#include "source/host/here.h"

/* Doubles, as estimates are fractions. They count exactly up to 2^53. */
struct site {
  double values[COUNTED_VALUES];
  double pinned_peak; /* these three are for source/heap/heap_peak.c */
  uint64_t peak_number;
  uint32_t pin_count;
  int32_t cell; /* these three are for source/tree/mirror.c */
  uint64_t version;
  uint32_t turn;
  uint16_t depth;
  uint8_t tag;
  bool is_truncated;
  uint64_t frames[];
};

/* The values of a site of waits or of holders: their number, and their delay. */
enum { SITES_WAIT_VALUES = 2 };

/* Initialize with zeros and a `kind`. */
struct sites {
  enum kind kind;
  /* Or NULL. Under the lock, it completes the copy of a site's values that is to be exported. */
  void (*complete)(struct site *site, double values[COUNTED_VALUES]);
  _Atomic uint64_t period; /* the last rate that was not 0; relaxed */
  struct lock lock;
  _Atomic bool has_events;                     /* relaxed */
  _Atomic(const struct self *) forking_thread; /* it holds the lock; relaxed */
  size_t frame_count;
  struct arena arena;
  ARRAY(struct site *) all;
  struct hash_index index;
  struct site *overflow[COUNTED_TAGS];
  uint32_t mirrored_turn;
  _Atomic int64_t lost[COUNTED_TAGS][SITES_WAIT_VALUES]; /* relaxed */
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

/* The two halves of sites_enter. `leaf` is one more frame, inside the stack's innermost, or 0. */
bool sites_walk(struct sites *sites, const void *caller, struct site_visit *visit);
void sites_find(struct site_visit *visit, uint64_t leaf, uint8_t tag);

/* The lock alone, to change a site that is known already. Returns what sites_unlock needs. */
uint64_t sites_lock(struct sites *sites);
void sites_unlock(struct sites *sites, uint64_t mask);

/* Adds waits to a known site, or for NULL to the tag's site that has no stack. Call it inside the
 * gate, with signals blocked. */
void sites_add(struct sites *sites, struct site *site, uint8_t tag, double count, double delay_ns);
/* For waits that can have no site, as during a fork. They show as `[lost]`. It takes no lock. */
void sites_add_lost(struct sites *sites, uint8_t tag, double count, double delay_ns);

/* On the collector. Gives a new profile of the sites and lost waits with a tag below `tag_count`.
 */
int sites_read(struct sites *sites, size_t tag_count, struct profile **out, struct error *error);

/* On the collector. Adds the sites with a tag below `tag_count` to a profile from counted_begin. A
 * site is left out if `needed_value` is not negative and that value is 0. Returns 0 or a negative
 * errno value. */
int sites_export(struct sites *sites, struct profile *profile, size_t tag_count, int needed_value);

/* In a forked child: zeroes the first `count` values of every site, its peak, and what was lost. */
void sites_reset(struct sites *sites, size_t count);

#endif
