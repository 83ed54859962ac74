/* Counts waits, and sums their length, by stack and kind.
 *
 * A wait is counted by a thread that holds the lock it has just won, and another library's fork
 * handler may want that lock. So a wait that ends during a fork is counted without a stack. */
#include "base/clock.h"
#include "process/self.h"
#include "source/locks/block_hooks.h"
#include "source/sites.h"
#include "source/source.h"

#include <dlfcn.h>
#include <errno.h>

enum { VALUE_COUNT, VALUE_DELAY_NS, VALUES };

_Static_assert((int)WAIT_KINDS <= SITE_TAGS, "a site's tag is the kind of wait");

static const char *const wait_names[WAIT_KINDS] = {"mutex",     "rwlock",  "condition",
                                                   "semaphore", "barrier", "join"};

static struct block_hooks *hooks; /* set at load */
static struct sites sites;
static _Atomic int64_t lost[WAIT_KINDS][VALUES]; /* relaxed */
static _Atomic uint64_t period_ns;               /* the last rate that was not 0; relaxed */

/* The delay includes the time to find the stack, as a stopwatch around the call would. */
static bool add_to_site(enum wait_kind kind, double count, double delay_ns, const void *caller) {
  const int64_t start_ns = clock_read_ns(CLOCK_MONOTONIC);
  struct site_visit visit;
  if (!sites_enter(&sites, caller, (uint8_t)kind, &visit))
    return true;
  const bool has_site = visit.site != NULL;
  if (has_site) {
    visit.site->values[VALUE_COUNT] += count;
    visit.site->values[VALUE_DELAY_NS] +=
        delay_ns + (double)(clock_read_ns(CLOCK_MONOTONIC) - start_ns);
  }
  sites_leave(&visit);
  return has_site;
}

/* Signals are blocked throughout, as a handler that forked would wait for its own thread. */
static void add(enum wait_kind kind, double count, double delay_ns, const void *caller) {
  const uint64_t mask = signals_block_all();
  const bool is_inside = gate_try(&sites_gate);
  if (!is_inside || !add_to_site(kind, count, delay_ns, caller)) {
    atomic_fetch_add_explicit(&lost[kind][VALUE_COUNT], (int64_t)(count + 0.5),
                              memory_order_relaxed);
    atomic_fetch_add_explicit(&lost[kind][VALUE_DELAY_NS], (int64_t)delay_ns, memory_order_relaxed);
  }
  if (is_inside)
    gate_leave(&sites_gate);
  signals_restore(mask);
}

/* A wait shorter than the rate is kept with the chance delay/rate, and stands for rate/delay. */
static void record(enum wait_kind kind, int64_t start_ns, const void *caller) {
  const uint64_t rate_ns = atomic_load_explicit(&hooks->rate_ns, memory_order_relaxed);
  if (rate_ns == 0 || self_is_profiler())
    return;
  const int64_t elapsed_ns = clock_read_ns(CLOCK_MONOTONIC) - start_ns;
  const uint64_t delay_ns = elapsed_ns > 0 ? (uint64_t)elapsed_ns : 1;
  if (delay_ns >= rate_ns)
    add(kind, 1, (double)delay_ns, caller);
  else if (hash_word((uint64_t)start_ns ^ (uintptr_t)&self) % rate_ns < delay_ns)
    add(kind, (double)rate_ns / (double)delay_ns, (double)rate_ns, caller);
}

static int attach(struct error *error) {
  struct block_hooks *found = dlvsym(RTLD_DEFAULT, BLOCK_HOOKS_SYMBOL, BLOCK_HOOKS_VERSION);
  if (found == NULL || !found->are_reached())
    return error_set(error, ENOTSUP,
                     "a blocking profile needs libcpuprof-block.so from the start: put it in "
                     "LD_PRELOAD, link it, or use cpuprof record --block");
  sites_use_gate();
  hooks = found;
  hooks->record = record;
  return 0;
}

static int set_rate(uint64_t rate, struct error *error) {
  (void)error;
  if (rate != 0)
    atomic_store_explicit(&period_ns, rate, memory_order_relaxed);
  atomic_store_explicit(&hooks->rate_ns, rate, memory_order_release);
  return 0;
}

static int add_kind_label(struct profile *profile, enum wait_kind kind) {
  const int key = profile_add_string(profile, "kind");
  const int text = profile_add_string(profile, wait_names[kind]);
  if (key < 0 || text < 0)
    return -ENOMEM;
  return profile_add_label_set(profile,
                               &(struct label){.key = (string_id)key, .text = (string_id)text}, 1);
}

static int export_lost(struct profile *profile, enum wait_kind kind, uint32_t label_set) {
  int64_t values[VALUES];
  for (size_t i = 0; i < VALUES; i++)
    values[i] = atomic_load_explicit(&lost[kind][i], memory_order_relaxed);
  if (values[VALUE_COUNT] == 0)
    return 0;
  const int location = profile_add_named_location(profile, PROFILE_FRAME_LOST);
  return location < 0
             ? location
             : profile_add_sample(profile, &(uint32_t){(uint32_t)location}, 1, label_set, values);
}

static int export_waits(struct profile *profile, bool only_contention) {
  uint32_t labels[WAIT_KINDS];
  for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++) {
    labels[kind] = SITE_TAG_LEFT_OUT;
    if (only_contention && kind != WAIT_MUTEX && kind != WAIT_RWLOCK)
      continue;
    const int label_set = add_kind_label(profile, kind);
    if (label_set < 0 || export_lost(profile, kind, (uint32_t)label_set) < 0)
      return -ENOMEM;
    labels[kind] = (uint32_t)label_set;
  }
  return sites_export(&sites, profile, labels, -1);
}

static int read_feed(struct feed *feed, enum reading reading, struct profile **out,
                     struct error *error) {
  (void)reading;
  static const char *const names[] = {"delay", "nanoseconds", "contentions", "count",
                                      "delay", "nanoseconds", NULL};
  struct profile *profile =
      sites_begin_profile(names, atomic_load_explicit(&period_ns, memory_order_relaxed));
  if (profile == NULL || export_waits(profile, (feed->flags & CPUPROF_ONLY_CONTENTION) != 0) < 0) {
    profile_free(profile);
    return error_no_memory(error);
  }
  *out = profile;
  return 0;
}

static void reset(void) {
  sites_reset(&sites, VALUES);
  for (size_t kind = 0; kind < WAIT_KINDS; kind++)
    for (size_t i = 0; i < VALUES; i++)
      atomic_store_explicit(&lost[kind][i], 0, memory_order_relaxed);
}

const struct source locks_source = {.default_rate = 10 * NS_PER_US,
                                    .starts_by_itself = true,
                                    .attach = attach,
                                    .set_rate = set_rate,
                                    .read = read_feed,
                                    .sites = &sites,
                                    .reset = reset};
