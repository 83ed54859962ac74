/* Chooses the periods of a thread's perf clock, so that no loop stays in step with it.
 *
 * An event keeps its period, since changing that would need a descriptor. So it is replaced now and
 * then. Each period is 3% to 25% away from the mean, on the side that brings the rate back to it.
 * Those distances follow the golden ratio from a random start, so no two of them are close.
 *
 * A fixed period samples a loop more evenly than chance does, unless the two all but agree. Each
 * new period is one more chance of that, so a period lasts about as long as all before it. */
#ifndef CPUPROF_SIGNAL_PACE_H
#define CPUPROF_SIGNAL_PACE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Zero is a thread's start. The handler counts `samples`; the rest belongs to whoever opens the
 * thread's events. All is relaxed. */
struct pace {
  _Atomic uint32_t samples, due_at;
  uint32_t chosen_at; /* the count when the period was chosen */
  uint32_t turn;      /* a fraction of 2^32; 0 before the first period */
  int32_t excess_ns;  /* of that period over the mean */
  int64_t lag_ns;     /* the sum of the excesses of all earlier samples */
};

/* The next period, which also sets when the one after it is due. `random` matters the first time. A
 * `sparing` pace has far fewer changes in a long run. */
int64_t pace_choose(struct pace *pace, int64_t mean_ns, uint32_t random, bool is_sparing);

static inline bool pace_is_due(const struct pace *pace) {
  return (int32_t)(atomic_load_explicit(&pace->samples, memory_order_relaxed) -
                   atomic_load_explicit(&pace->due_at, memory_order_relaxed)) >= 0;
}

static inline void pace_count(struct pace *pace) {
  atomic_store_explicit(&pace->samples,
                        atomic_load_explicit(&pace->samples, memory_order_relaxed) + 1,
                        memory_order_relaxed);
}

#endif
