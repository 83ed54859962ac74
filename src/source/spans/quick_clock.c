#include "source/spans/quick_clock.h"

#include "signal/stamp.h"

/* Two readings give a rate if they are from half a moment to two moments apart. */
enum { MOMENT_NS = 20000, READING_PER_MOMENT = 32 };

int64_t quick_clock_read(struct quick_clock *clock, uint64_t ticks) {
  const int64_t now_ns = stamp_now_ns();
  const int64_t apart_ns = now_ns - clock->read_ns;
  const uint64_t apart = ticks - clock->ticks;
  clock->good_ticks = 0;
  if (apart_ns < MOMENT_NS / 2)
    return now_ns;
  if (apart_ns < 2 * MOMENT_NS && apart > 0) {
    if (quick_clock_ticks() - ticks > apart / READING_PER_MOMENT) /* it was interrupted */
      return now_ns;
    const uint64_t tick_ns = ((uint64_t)apart_ns << QUICK_CLOCK_SHIFT) / apart;
    /* A rate counts once it has been found twice. */
    if (tick_ns > clock->tick_ns - clock->tick_ns / 64 &&
        tick_ns < clock->tick_ns + clock->tick_ns / 64)
      clock->good_ticks = ((uint64_t)MOMENT_NS << QUICK_CLOCK_SHIFT) / tick_ns;
    clock->tick_ns = tick_ns;
  }
  clock->ticks = ticks;
  return clock->read_ns = now_ns;
}
