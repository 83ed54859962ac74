#include "source/locks/awaited.h"

#include "base/bulky.h"
#include "base/clock.h"
#include "base/lock.h"

#include <string.h>
#include <sys/param.h>

enum { BUCKET_ENTRIES = 16 };

/* The atomics are relaxed. awaited_is_due reads them without the lock, and a stale answer costs no
 * more than one stack walk too many or too few. */
struct entry {
  _Atomic int64_t due_ns;
  _Atomic uint8_t kind;
  _Atomic bool has_reader; /* `releaser` is a reader that was not the last */
  uint32_t waiters;
  int64_t delay_ns, counted_ns; /* the delay, and the time up to which that is complete */
  int64_t taken_ns;             /* when all of it was last taken */
  struct blame given_up;
  struct site *releaser;
};

static struct bucket {
  _Atomic(const void *) locks[BUCKET_ENTRIES]; /* NULL for a free entry */
  struct entry entries[BUCKET_ENTRIES];
} buckets[HOLDER_BUCKETS] BULKY;
static struct lock bucket_locks[HOLDER_BUCKETS] BULKY;
static _Atomic uint8_t *counts;

void awaited_attach(struct holder_hooks *hooks) { counts = hooks->awaited; }

static struct entry *entry_find(size_t bucket, const void *lock) {
  for (size_t i = 0; i < BUCKET_ENTRIES; i++)
    if (atomic_load_explicit(&buckets[bucket].locks[i], memory_order_relaxed) == lock)
      return &buckets[bucket].entries[i];
  return NULL;
}

/* Gives the entry to a lock, or frees it for NULL. */
static void entry_assign(size_t bucket, const struct entry *entry, const void *lock) {
  atomic_store_explicit(&buckets[bucket].locks[entry - buckets[bucket].entries], lock,
                        memory_order_relaxed);
  const uint8_t count = atomic_load_explicit(&counts[bucket], memory_order_relaxed);
  atomic_store_explicit(&counts[bucket], (uint8_t)(lock != NULL ? count + 1 : count - 1),
                        memory_order_release);
}

static void entry_set_releaser(struct entry *entry, struct site *releaser, bool is_reader) {
  entry->releaser = releaser;
  atomic_store_explicit(&entry->has_reader, is_reader, memory_order_relaxed);
}

static void entry_set_due(struct entry *entry, int64_t due_ns) {
  atomic_store_explicit(&entry->due_ns, due_ns, memory_order_relaxed);
}

static void entry_count(struct entry *entry) {
  const int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
  entry->delay_ns += entry->waiters * (now_ns - entry->counted_ns);
  entry->counted_ns = now_ns;
}

/* Takes the bucket's lock, and gives the lock's entry, counted up to now, or NULL. */
static struct entry *entry_open(const void *lock) {
  lock_acquire(&bucket_locks[holder_bucket(lock)]);
  struct entry *entry = entry_find(holder_bucket(lock), lock);
  if (entry != NULL)
    entry_count(entry);
  return entry;
}

static void entry_close(const void *lock, const struct entry *entry) {
  if (entry != NULL && entry->waiters == 0 && entry->given_up.waits == 0)
    entry_assign(holder_bucket(lock), entry, NULL);
  lock_release(&bucket_locks[holder_bucket(lock)]);
}

static struct verdict entry_take_all(struct entry *entry) {
  const struct verdict verdict = {
      .taken = {entry->given_up.waits, entry->delay_ns + entry->given_up.delay_ns},
      .given_up = entry->given_up,
      .releaser = entry->releaser};
  entry->delay_ns = 0;
  entry->given_up = (struct blame){0, 0};
  entry->taken_ns = entry->counted_ns;
  return verdict;
}

/* The last waiter to leave takes whatever is left. */
static int64_t entry_take_share(struct entry *entry, const struct lock_wait *wait) {
  const int64_t own_ns = entry->counted_ns - MAX(wait->start_ns, entry->taken_ns);
  const int64_t share_ns = entry->waiters > 0 ? MIN(own_ns, entry->delay_ns) : entry->delay_ns;
  entry->delay_ns -= share_ns;
  return share_ns;
}

bool awaited_add(const struct lock_wait *wait) {
  const size_t bucket = holder_bucket(wait->lock);
  struct entry *entry = entry_open(wait->lock);
  if (entry == NULL && (entry = entry_find(bucket, NULL)) != NULL) {
    entry_count(entry);
    entry_set_releaser(entry, NULL, false);
    entry_set_due(entry, 0);
    atomic_store_explicit(&entry->kind, (uint8_t)wait->kind, memory_order_relaxed);
    entry_assign(bucket, entry, wait->lock);
  }
  if (entry != NULL) {
    entry->waiters++;
    entry->delay_ns += entry->counted_ns - wait->start_ns;
  }
  entry_close(wait->lock, entry);
  return entry != NULL;
}

static struct verdict entry_leave(struct entry *entry, const struct lock_wait *wait,
                                  enum wait_outcome outcome) {
  struct verdict verdict = {.releaser = NULL};
  entry->waiters--;
  if (outcome == WAIT_WON) {
    verdict = entry_take_all(entry);
    verdict.taken.waits++;
    if (!wait->is_reader) /* other readers may still be waking from the same release */
      entry_set_releaser(entry, NULL, false);
  } else if (outcome == WAIT_GIVEN_UP) {
    verdict.taken = (struct blame){1, entry_take_share(entry, wait)};
    entry->given_up.waits++;
    entry->given_up.delay_ns += verdict.taken.delay_ns;
  } else {
    entry_take_share(entry, wait);
  }
  entry_set_due(entry, 0);
  return verdict;
}

/* The entry is missing if a signal handler has forked during the wait, and this is the child. */
struct verdict awaited_remove(const struct lock_wait *wait, enum wait_outcome outcome) {
  struct entry *entry = entry_open(wait->lock);
  const struct verdict verdict = entry != NULL && entry->waiters > 0
                                     ? entry_leave(entry, wait, outcome)
                                     : (struct verdict){.releaser = NULL};
  entry_close(wait->lock, entry);
  return verdict;
}

/* Two readers that leave at once may each find the other still there. So one that is not the last
 * is noted too, if no such reader has been. */
bool awaited_is_due(const void *lock, bool frees, enum wait_kind *kind) {
  const struct entry *entry = entry_find(holder_bucket(lock), lock);
  if (entry == NULL)
    return false;
  *kind = atomic_load_explicit(&entry->kind, memory_order_relaxed);
  return frees ? clock_read_ns(CLOCK_MONOTONIC) >=
                     atomic_load_explicit(&entry->due_ns, memory_order_relaxed)
               : !atomic_load_explicit(&entry->has_reader, memory_order_relaxed);
}

struct verdict awaited_release(const void *lock, bool frees, struct site *releaser,
                               uint64_t pause_ns) {
  struct verdict verdict = {.releaser = releaser};
  struct entry *entry = entry_open(lock);
  if (entry != NULL)
    entry_set_releaser(entry, releaser, !frees);
  if (entry != NULL && frees) {
    verdict = entry_take_all(entry);
    entry_set_due(entry, entry->counted_ns + (int64_t)MIN(pause_ns, (uint64_t)INT64_MAX / 2));
  }
  entry_close(lock, entry);
  return verdict;
}

/* It writes only to buckets in use, since each page that it touches costs the child a fault. */
void awaited_reset(void) {
  for (size_t i = 0; counts != NULL && i < HOLDER_BUCKETS; i++) {
    if (atomic_load_explicit(&counts[i], memory_order_relaxed) == 0 &&
        atomic_load_explicit(&bucket_locks[i].state, memory_order_relaxed) == 0)
      continue;
    memset(&buckets[i], 0, sizeof buckets[i]);
    atomic_store_explicit(&bucket_locks[i].state, 0, memory_order_relaxed);
    atomic_store_explicit(&counts[i], 0, memory_order_relaxed);
  }
}
