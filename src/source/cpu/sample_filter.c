/* A handler counts itself in and then looks whether there is a filter; whoever clears it does so
 * and then looks at the count. All four are sequentially consistent, so one sees the other. */
#include "source/cpu/sample_filter.h"

#include "base/clock.h"
#include "base/lock.h"
#include "signal/record.h"

#include <errno.h>

typedef int host_filter(void *argument);

static _Atomic(host_filter *) filter;
static _Atomic(void *) filter_argument; /* relaxed: `filter` orders it */
static _Atomic uint32_t calls_in_progress;

static bool ask_host(void) {
  const int saved_errno = errno;
  atomic_fetch_add(&calls_in_progress, 1);
  host_filter *function = atomic_load(&filter);
  const bool passes = function != NULL &&
                      function(atomic_load_explicit(&filter_argument, memory_order_relaxed)) != 0;
  atomic_fetch_sub(&calls_in_progress, 1);
  errno = saved_errno;
  return passes;
}

void sample_filter_set(int (*function)(void *argument), void *argument) {
  atomic_store_explicit(&filter_argument, argument, memory_order_relaxed);
  atomic_store(&filter, function);
  atomic_store_explicit(&recorder.filter, ask_host, memory_order_relaxed);
}

void sample_filter_clear(void) {
  const int64_t until_ns = clock_read_ns(CLOCK_MONOTONIC) + NS_PER_S;
  atomic_store_explicit(&recorder.filter, NULL, memory_order_relaxed);
  atomic_store(&filter, NULL);
  for (uint32_t calls;
       (calls = atomic_load(&calls_in_progress)) > 0 && clock_read_ns(CLOCK_MONOTONIC) < until_ns;)
    futex_wait(&calls_in_progress, calls, NS_PER_MS);
}

void sample_filter_reset(void) { atomic_store(&calls_in_progress, 0); }
