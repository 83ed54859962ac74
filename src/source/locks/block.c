/* Counts waits, and sums their length, by stack and kind.
 *
 * A wait is counted by a thread that holds the lock it has just won, and another library's fork
 * handler may want that lock. So a wait that ends during a fork is counted without a stack. */
#include "base/clock.h"
#include "process/self.h"
#include "source/locks/block_hooks.h"
#include "source/sites.h"
#include "source/source.h"
#include "unwind/modules.h"

#include <dlfcn.h>
#include <errno.h>

enum { VALUE_COUNT, VALUE_DELAY_NS };

_Static_assert((int)WAIT_KINDS == COUNTED_WAIT_KINDS, "a site's tag is the kind of wait");

static struct block_hooks *hooks; /* set at load */
static struct sites sites = {.kind = KIND_BLOCK};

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
  if (!is_inside || !add_to_site(kind, count, delay_ns, caller))
    sites_add_lost(&sites, (uint8_t)kind, count, delay_ns);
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
  modules_note_own(found);
  hooks = found;
  hooks->record = record;
  return 0;
}

static int set_rate(uint64_t rate, struct error *error) {
  (void)error;

  atomic_store_explicit(&hooks->rate_ns, rate, memory_order_release);
  return 0;
}

static int read_feed(struct feed *feed, enum reading reading, struct profile **out,
                     struct error *error) {
  _Static_assert(WAIT_MUTEX == 0 && WAIT_RWLOCK == 1, "contention has the first tags");
  (void)reading;
  return sites_read(&sites, feed->flags & CPUPROF_ONLY_CONTENTION ? WAIT_RWLOCK + 1 : WAIT_KINDS,
                    out, error);
}

static void reset(void) { sites_reset(&sites, SITES_WAIT_VALUES); }

const struct source locks_source = {.default_rate = 10 * NS_PER_US,
                                    .starts_by_itself = true,
                                    .attach = attach,
                                    .set_rate = set_rate,
                                    .read = read_feed,
                                    .sites = &sites,
                                    .reset = reset};
