#include "recording/ending.h"

#include "base/lock.h"
#include "collect/names.h"
#include "process/actions.h"
#include "process/collector.h"
#include "process/lifecycle.h"
#include "process/profiler.h"
#include "recording/finish.h"
#include "signal/forward.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

_Static_assert(5 * NS_PER_S * NAMES_LINES_LIMIT_S < ENDING_PATIENCE_NS,
               "the last save may wait for that of a switch, and adds lines to each of four files");

/* Relaxed: flags that order nothing. */
static _Atomic bool is_watching, has_ended;
static _Atomic uint32_t leaving_threads, is_dying;

/* A thread has saved, or has found nothing to save, and may end the image at any moment. No other
 * thread's save may then begin. Sequentially consistent, with fences against the look at whether
 * there is anything to save. */
static _Atomic bool is_sealed;

enum manner { BEFORE_EXEC, AT_EXIT, AT_DEATH };

static void at_death(void) { lifecycle_run(ON_DEADLY_SIGNAL); }
static void at_quick(void) { lifecycle_run(ON_EXIT); }

void ending_watch_signals(void) {
  static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
  if (atomic_exchange_explicit(&is_watching, true, memory_order_relaxed))
    return;
  atomic_store_explicit(&forwarding.before_death, at_death, memory_order_relaxed);
  /* The kernel spares the first process of a pid namespace these signals, and so must we. */
  const bool is_spared = getpid() == 1;
  for (size_t i = 0; i < COUNT_OF(signals) && !is_spared; i++)
    actions_watch(signals[i]);
  at_quick_exit(at_quick);
}

int ending_watch(struct error *error) {
  if (atomic_load_explicit(&has_ended, memory_order_relaxed))
    return error_set(error, ECANCELED, "no profile can start, as the process is ending");
  const int result = profiler_hold_for_good(error);
  if (result == 0)
    ending_watch_signals();
  return result;
}

bool ending_is_near(void) {
  return atomic_load_explicit(&leaving_threads, memory_order_relaxed) > 0;
}

static bool may_save(void) {
  atomic_thread_fence(memory_order_seq_cst);
  return !atomic_load(&is_sealed);
}

void ending_flush(void) {
  if (may_save())
    recordings_save(OCCASION_FLUSH, false);
}

static void save_and_seal(void *argument) {
  const enum manner manner = (enum manner)(uintptr_t)argument;
  if (may_save()) {
    recordings_save(manner == BEFORE_EXEC ? OCCASION_EXEC : OCCASION_LAST, manner == AT_EXIT);
    if (manner != BEFORE_EXEC)
      atomic_store_explicit(&has_ended, true, memory_order_relaxed);
  }
  atomic_store(&is_sealed, true);
}

/* Most children of a build or a shell end or exec before their first sample, and are spared the
 * call. A first sample may come just before the seal, and another thread be saving it, so the
 * question is asked twice. */
static void save(enum manner manner) {
  if (!atomic_load_explicit(&is_watching, memory_order_relaxed))
    return;
  atomic_fetch_add_explicit(&leaving_threads, 1, memory_order_relaxed);
  if (!recordings_may_need_saving()) {
    atomic_store(&is_sealed, true);
    atomic_thread_fence(memory_order_seq_cst);
  }
  if (recordings_may_need_saving())
    collector_call_within(save_and_seal, (void *)(uintptr_t)manner, ENDING_PATIENCE_NS);
  drafts_finish_queued(manner != AT_DEATH);
}

void ending_save_so_far(void) { save(BEFORE_EXEC); }
void ending_save_last(void) { save(AT_EXIT); }

void ending_save_last_quickly(void) {
  atomic_store_explicit(&is_dying, 1, memory_order_relaxed);
  save(AT_DEATH);
}

void ending_call_off(void) {
  if (!ending_is_near())
    return;
  atomic_store(&is_sealed, false);
  atomic_fetch_sub_explicit(&leaving_threads, 1, memory_order_relaxed);
}

void ending_wait_if_dying(void) {
  const int64_t until_ns = clock_read_ns(CLOCK_MONOTONIC) + ENDING_PATIENCE_NS + NS_PER_S;
  while (atomic_load_explicit(&is_dying, memory_order_relaxed) != 0 &&
         clock_read_ns(CLOCK_MONOTONIC) < until_ns)
    futex_wait(&is_dying, 1, NS_PER_S);
}

void ending_reset(void) {
  atomic_store_explicit(&leaving_threads, 0, memory_order_relaxed);
  atomic_store_explicit(&is_dying, 0, memory_order_relaxed);
  atomic_store(&is_sealed, false);
}
