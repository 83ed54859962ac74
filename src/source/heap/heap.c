/* The heap profile: what the wrappers of libcpuprof-heap.so call for a sampled block.
 *
 * The lock of `sites` also covers the live table and the peak. If a stalled fork keeps a free from
 * taking the lock, the free leaves its address in `late_frees`. Those blocks are removed before any
 * block is added, and so before the address can belong to another block. */
#include "base/bulky.h"
#include "base/clock.h"
#include "process/profiler.h"
#include "process/self.h"
#include "source/heap/heap_gaps.h"
#include "source/heap/heap_live.h"
#include "source/heap/heap_odds.h"
#include "source/heap/heap_peak.h"
#include "source/sites.h"
#include "source/source.h"
#include "source/tree/mirror.h"
#include "unwind/modules.h"

#include <dlfcn.h>
#include <errno.h>

enum { DEFAULT_RATE = 512 * 1024, MAX_LATE_FREES = 1024 };

static struct heap_link *wrappers;
static struct heap_live live;
static struct heap_peak peak;

static void add_peak(struct site *site, double values[COUNTED_VALUES]) {
  values[PEAK_SPACE] = heap_peak_read_pinned(&peak, site);
}

static struct sites sites = {.kind = KIND_HEAP, .complete = add_peak, .period = DEFAULT_RATE};

/* Relaxed. */
static _Atomic uint64_t random_state;

/* Sequentially consistent. */
static _Atomic uintptr_t late_frees[MAX_LATE_FREES] BULKY;
static _Atomic uint32_t late_free_count;

static void random_seed(void) {
  atomic_store_explicit(&random_state, hash_word((uint64_t)clock_read_ns(CLOCK_MONOTONIC)),
                        memory_order_relaxed);
}

static uint64_t draw_gap(uint64_t rate) {
  const uint64_t state =
      atomic_fetch_add_explicit(&random_state, 0xa0761d6478bd642fU, memory_order_relaxed);
  return heap_odds_gap(rate, hash_word(hash_word(state)));
}

static void count_in_use(const struct heap_block *block, double sign) {
  block->site->values[INUSE_OBJECTS] += sign * block->objects;
  heap_peak_change(&peak, block->site, sign * block->objects * (double)block->size);
  mirror_site(&sites, block->site);
}

static bool block_remove(uintptr_t address, struct heap_block *block) {
  if (!heap_live_remove(&live, address, block))
    return false;
  count_in_use(block, -1);
  return true;
}

static bool late_frees_add(uintptr_t address) {
  for (size_t i = 0; i < MAX_LATE_FREES; i++) {
    uintptr_t empty = 0;
    if (atomic_compare_exchange_strong(&late_frees[i], &empty, address)) {
      atomic_fetch_add(&late_free_count, 1);
      return true;
    }
  }
  return false;
}

static void late_frees_settle(void) {
  struct heap_block block;
  if (atomic_load(&late_free_count) == 0 || atomic_exchange(&late_free_count, 0) == 0)
    return;
  for (size_t i = 0; i < MAX_LATE_FREES; i++)
    block_remove(atomic_exchange(&late_frees[i], 0), &block);
}

static void block_add(uintptr_t address, const struct heap_block *block) {
  struct heap_block stale; /* freed by a call that has no wrapper */
  late_frees_settle();
  block_remove(address, &stale);
  if (!heap_live_add(&live, address, block))
    return;
  count_in_use(block, 1);
  if (atomic_load_explicit(&wrappers->filter, memory_order_relaxed) != live.filter)
    atomic_store_explicit(&wrappers->filter, live.filter, memory_order_release);
}

static void record(uintptr_t address, size_t size, uint64_t rate, const void *caller) {
  struct site_visit visit;
  if (self_is_profiler() || !gate_enter_in_time(&sites_gate))
    return;
  const double objects = heap_odds_weight(rate, size);
  if (sites_enter(&sites, caller, 0, &visit)) {
    if (visit.site != NULL) {
      visit.site->values[ALLOC_OBJECTS] += objects;
      visit.site->values[ALLOC_SPACE] += objects * (double)size;
      block_add(address, &(struct heap_block){visit.site, size, objects});
    }
    sites_leave(&visit);
  }
  gate_leave(&sites_gate);
}

static bool is_forking(void) {
  return atomic_load_explicit(&sites.forking_thread, memory_order_relaxed) == &self;
}

static bool forget(uintptr_t address, struct heap_block *block) {
  if (!heap_live_may_hold(&live, address))
    return false;
  if (is_forking())
    return block_remove(address, block);
  if (!profiler_owns_process()) /* the lock may have been copied while it was held */
    return false;
  const bool is_inside = !self_is_profiler() && gate_enter_in_time(&sites_gate);
  if (!is_inside && !self_is_profiler() && late_frees_add(address))
    return false;
  const uint64_t mask = sites_lock(&sites);
  const bool was_live = block_remove(address, block);
  sites_unlock(&sites, mask);
  if (is_inside)
    gate_leave(&sites_gate);
  return was_live;
}

static void restore(uintptr_t address, const struct heap_block *block) {
  if (is_forking() || !gate_enter_in_time(&sites_gate))
    return;
  const int saved_errno = errno;
  const uint64_t mask = sites_lock(&sites);
  block_add(address, block);
  sites_unlock(&sites, mask);
  gate_leave(&sites_gate);
  errno = saved_errno;
}

static int attach(struct error *error) {
  struct heap_link *found = dlsym(RTLD_DEFAULT, HEAP_LINK_NAME);
  if (found == NULL)
    return error_set(error, ENOTSUP,
                     "a heap profile needs libcpuprof-heap.so: link it, put it in LD_PRELOAD, or "
                     "use cpuprof record --heap");
  if (!found->is_reached())
    return error_set(error, ENOTSUP,
                     "malloc does not reach libcpuprof-heap.so: put that before the allocator in "
                     "LD_PRELOAD or on the link line, and link the allocator as a shared library, "
                     "not statically");
  modules_note_own(found);
  wrappers = found;
  wrappers->draw_gap = draw_gap;
  wrappers->record = record;
  wrappers->forget = forget;
  wrappers->restore = restore;
  random_seed();
  sites_use_gate();
  return 0;
}

static int set_rate(uint64_t rate, struct error *error) {
  (void)error;

  atomic_store_explicit(&wrappers->rate, rate, memory_order_release);
  return 0;
}

static int read_feed(struct feed *feed, enum reading reading, struct profile **out,
                     struct error *error) {
  (void)reading;
  const uint64_t mask = sites_lock(&sites);
  late_frees_settle();
  heap_peak_pin(&peak);
  sites_unlock(&sites, mask);

  const bool only_in_use = (feed->flags & CPUPROF_ONLY_IN_USE) != 0;
  struct profile *profile =
      counted_begin(KIND_HEAP, atomic_load_explicit(&sites.period, memory_order_relaxed));
  /* Without the stacks that have nothing in use, the peak would be too low. */
  if (profile != NULL && (only_in_use || feed->omits_peak))
    profile->type_count = PEAK_SPACE;
  if (profile == NULL ||
      sites_export(&sites, profile, COUNTED_TAGS, only_in_use ? INUSE_OBJECTS : -1) < 0) {
    profile_free(profile);
    return error_no_memory(error);
  }
  heap_gaps_describe(profile);
  *out = profile;
  return 0;
}

static void reset(void) {
  sites_reset(&sites, INUSE_OBJECTS);
  heap_peak_restart(&peak);
  random_seed();
}

const struct source heap_source = {.default_rate = DEFAULT_RATE,
                                   .starts_by_itself = true,
                                   .attach = attach,
                                   .set_rate = set_rate,
                                   .read = read_feed,
                                   .sites = &sites,
                                   .reset = reset};
