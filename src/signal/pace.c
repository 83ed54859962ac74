#include "signal/pace.h"

/* A stretch has this share of the samples so far, within these bounds. */
static const struct stretch {
  uint32_t share, least, most;
} USUAL = {16, 64, 2048}, SPARING = {2, 256, 1 << 20};

int64_t pace_choose(struct pace *pace, int64_t mean_ns, uint32_t random, bool is_sparing) {
  const uint32_t golden = 0x9e3779b9;
  const struct stretch *stretch = is_sparing ? &SPARING : &USUAL;
  const uint32_t samples = atomic_load_explicit(&pace->samples, memory_order_relaxed);
  uint32_t length = samples / stretch->share;
  length = length < stretch->least ? stretch->least : length;
  length = length > stretch->most ? stretch->most : length;
  atomic_store_explicit(&pace->due_at, samples + length, memory_order_relaxed);

  pace->lag_ns += (int64_t)(samples - pace->chosen_at) * pace->excess_ns;
  pace->chosen_at = samples;
  pace->turn = (pace->turn != 0 ? pace->turn : random * golden) + golden;
  const int64_t distance_ns = mean_ns / 50 + (mean_ns / 5 * pace->turn >> 32);
  pace->excess_ns = (int32_t)(pace->lag_ns > 0 ? -distance_ns : distance_ns);
  return mean_ns + pace->excess_ns;
}
