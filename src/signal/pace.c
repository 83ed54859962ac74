#include "signal/pace.h"

enum { LEAST_LENGTH = 512, MOST_LENGTH = 4096, MOST_SPARING_LENGTH = 65536 };

/* The count of samples may stray from the one asked for by a 25th, and by this many. */
enum { SAMPLES_PER_STRAY = 25, FREE_STRAYS = 32 };

static int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }

int64_t pace_choose(struct pace *pace, int64_t mean_ns, uint32_t random, bool is_sparing) {
  const uint32_t golden = 0x9e3779b9;
  const uint32_t samples = atomic_load_explicit(&pace->samples, memory_order_relaxed);
  pace->lag_ns += (int64_t)(samples - pace->chosen_at) * pace->excess_ns;
  pace->chosen_at = samples;
  pace->turn = (pace->turn != 0 ? pace->turn : random * golden) + golden;
  const int64_t distance_ns = mean_ns * 3 / 100 + (mean_ns * 22 / 100 * pace->turn >> 32);
  pace->excess_ns = (int32_t)(pace->lag_ns > 0 ? -distance_ns : distance_ns);

  const int64_t room_ns = (pace->lag_ns > 0 ? pace->lag_ns : -pace->lag_ns) +
                          (samples / SAMPLES_PER_STRAY + FREE_STRAYS) * mean_ns;
  const int64_t length =
      lesser(lesser(samples > LEAST_LENGTH ? samples : LEAST_LENGTH, room_ns / distance_ns),
             is_sparing ? MOST_SPARING_LENGTH : MOST_LENGTH);
  atomic_store_explicit(&pace->due_at, samples + (uint32_t)length, memory_order_relaxed);
  return mean_ns + pace->excess_ns;
}
