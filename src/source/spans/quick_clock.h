/* The clock of signal/stamp.h, made cheaper for a thread that reads it all the time.
 *
 * For a moment after each real reading, it counts on from that by the processor's counter, at the
 * rate that the last two readings showed. A counter that jumps, as it may on another processor,
 * leads to a real reading. So no time is out by more than that moment. */
#ifndef CPUPROF_SOURCE_SPANS_QUICK_CLOCK_H
#define CPUPROF_SOURCE_SPANS_QUICK_CLOCK_H

#include <stdint.h>

enum { QUICK_CLOCK_SHIFT = 20 };

/* Zero is new. */
struct quick_clock {
  uint64_t ticks, good_ticks; /* at the real reading, and for how many more it is good */
  uint64_t tick_ns;           /* shifted up by QUICK_CLOCK_SHIFT */
  int64_t read_ns, last_ns;
};

static inline uint64_t quick_clock_ticks(void) {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#else
  uint64_t ticks;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#endif
}

int64_t quick_clock_read(struct quick_clock *clock, uint64_t ticks);

/* It never goes back. */
static inline int64_t quick_clock_now_ns(struct quick_clock *clock) {
  const uint64_t ticks = quick_clock_ticks();
  const uint64_t since = ticks - clock->ticks;
  const int64_t now_ns =
      since < clock->good_ticks
          ? clock->read_ns + (int64_t)(since * clock->tick_ns >> QUICK_CLOCK_SHIFT)
          : quick_clock_read(clock, ticks);
  return clock->last_ns = now_ns > clock->last_ns ? now_ns : clock->last_ns;
}

#endif
