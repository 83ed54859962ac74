/* Blames waits for locks on the stacks that held those locks.
 *
 * A waiter lists its lock in awaited.h. A thread that is about to release a listed lock walks its
 * stack, and is blamed for the delay of all waiters since the release before. It is also blamed for
 * the time until a waiter has woken. So a lock that nobody waits for costs no walk.
 *
 * A wait that times out counts at once, as not released, so that a kill or a deadlock cannot hide
 * it. The release moves it to the holder. As in block.c, nothing here waits for a fork. */
#include "base/clock.h"
#include "process/profiler.h"
#include "process/self.h"
#include "signal/record.h"
#include "source/locks/awaited.h"
#include "source/sites.h"
#include "source/source.h"

#include <dlfcn.h>
#include <errno.h>

static struct holder_hooks *hooks; /* set at load */
static struct sites sites = {.kind = KIND_HOLDERS};

static uint8_t tag_of(enum wait_kind kind, enum holder_sort sort) {
  _Static_assert(WAIT_RWLOCK + 1 == HOLDER_LOCK_KINDS, "locks are the first kinds of wait");
  return (uint8_t)(sort * HOLDER_LOCK_KINDS + kind);
}

/* Without a site, it goes to the frame that stands in for the tag. Signals are blocked. */
static void charge(struct site *site, uint8_t tag, struct blame blame) {
  if (blame.waits != 0 || blame.delay_ns != 0)
    sites_add(&sites, site, tag, (double)blame.waits, (double)blame.delay_ns);
}

/* Inside the gate. During a fork a release takes nothing, and leaves that to the next one. */
static void charge_verdict(enum wait_kind kind, const struct verdict *verdict) {
  charge(verdict->releaser, tag_of(kind, HOLDER_UNKNOWN), verdict->taken);
  charge(NULL, tag_of(kind, HOLDER_NOT_RELEASED),
         (struct blame){-verdict->given_up.waits, -verdict->given_up.delay_ns});
}

/* Counts what a wait's end has taken. `sort` says under which frame, if no releaser is known. */
static void charge_wait(enum wait_kind kind, enum holder_sort sort, const struct verdict *verdict) {
  const struct blame taken = verdict->taken, given_up = verdict->given_up;
  if (!gate_try(&sites_gate)) {
    sites_add_lost(&sites, tag_of(kind, HOLDER_SEEN), (double)(taken.waits - given_up.waits),
                   (double)(taken.delay_ns - given_up.delay_ns));
    return;
  }
  if (sort == HOLDER_UNKNOWN)
    charge_verdict(kind, verdict);
  else
    charge(NULL, tag_of(kind, sort), taken);
  gate_leave(&sites_gate);
}

static void begin(struct lock_wait *wait) {
  if (wait->is_process_shared || self_is_profiler() || !profiler_is_held_here())
    return;
  const uint64_t mask = signals_block_all();
  wait->is_listed = awaited_add(wait);
  signals_restore(mask);
}

static void end(const struct lock_wait *wait, enum wait_outcome outcome) {
  if (self_is_profiler() || !profiler_is_held_here())
    return;
  const int saved_errno = errno;
  const uint64_t mask = signals_block_all();
  struct verdict verdict = {.taken = {1, clock_read_ns(CLOCK_MONOTONIC) - wait->start_ns}};
  enum holder_sort sort = wait->is_process_shared ? HOLDER_ANY_PROCESS : HOLDER_UNKNOWN;
  if (wait->is_listed) {
    verdict = awaited_remove(wait, outcome);
    sort = outcome == WAIT_GIVEN_UP ? HOLDER_NOT_RELEASED : sort;
  }
  if (outcome != WAIT_REFUSED)
    charge_wait(wait->kind, sort, &verdict);
  signals_restore(mask);
  errno = saved_errno;
}

/* The frame in which the lock was taken, if that function was called from where the unlock returns
 * to: it has jumped to the unlock, or returned with the lock held. Otherwise 0. */
static uint64_t missing_frame(const struct here *here, const struct lock_call *unlock,
                              const struct lock_call *hold) {
  if (hold == NULL || hold->sp >= unlock->sp || here->walker == NULL)
    return 0;
  const uintptr_t address = machine_strip_signature((uintptr_t)hold->caller) - 1;
  struct code_lookup lookup = {.space = here->walker->lookup.space, .is_unsure = true};
  const struct rule rule = code_map_rule(&lookup, address);
  record_note_modules();
  if ((rule.kind != RULE_SP && rule.kind != RULE_FP) ||
      (rule.kind == RULE_SP ? hold->sp : hold->fp) + (uintptr_t)rule.cfa_offset != unlock->sp)
    return 0;
  const bool is_unloadable = lookup.module != NULL && !lookup.module->is_permanent;
  return address | (is_unloadable ? (uint64_t)lookup.module->id << FRAME_MODULE_SHIFT : 0);
}

static void release(const struct lock_call *unlock, const struct lock_call *hold, bool frees) {
  const void *lock = unlock->lock;
  enum wait_kind kind;
  struct site_visit visit;
  if (!awaited_is_due(lock, frees, &kind))
    return;
  const int saved_errno = errno;
  const uint64_t mask = signals_block_all();
  if (gate_try(&sites_gate)) {
    if (sites_walk(&sites, unlock->caller, &visit)) {
      sites_find(&visit, missing_frame(&visit.here, unlock, hold), tag_of(kind, HOLDER_SEEN));
      sites_leave(&visit);
      const struct verdict verdict = awaited_release(
          lock, frees, visit.site, atomic_load_explicit(&sites.period, memory_order_relaxed));
      charge_verdict(kind, &verdict);
    }
    gate_leave(&sites_gate);
  }
  signals_restore(mask);
  errno = saved_errno;
}

static int attach(struct error *error) {
  struct holder_hooks *found = source_check(KIND_BLOCK, NULL) == 0
                                   ? dlvsym(RTLD_DEFAULT, HOLDER_HOOKS_SYMBOL, HOLDER_HOOKS_VERSION)
                                   : NULL;
  if (found == NULL)
    return error_set(error, ENOTSUP,
                     "a profile of lock holders needs this release's libcpuprof-block.so from the "
                     "start: put it in LD_PRELOAD, link it, or use cpuprof record --holders");
  hooks = found;
  awaited_attach(hooks);
  hooks->begin = begin;
  hooks->end = end;
  hooks->release = release;
  return 0;
}

static int set_rate(uint64_t rate, struct error *error) {
  (void)error;
  atomic_store_explicit(&hooks->rate_ns, rate, memory_order_release);
  return 0;
}

static int read_feed(struct feed *feed, enum reading reading, struct profile **out,
                     struct error *error) {
  (void)feed, (void)reading;
  return sites_read(&sites, COUNTED_TAGS, out, error);
}

static void reset(void) {
  sites_reset(&sites, SITES_WAIT_VALUES);
  if (atomic_load_explicit(&sites.period, memory_order_relaxed) != 0)
    awaited_reset();
}

const struct source holders_source = {.default_rate = 10 * NS_PER_US,
                                      .attach = attach,
                                      .set_rate = set_rate,
                                      .read = read_feed,
                                      .sites = &sites,
                                      .reset = reset};
