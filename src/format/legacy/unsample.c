/* Estimates what a sampled heap profile stands for. */

#include "format/legacy/entries.h"

#include <math.h>

/* 1 - exp(-x) for x > 0. Calling expm1 would load libm into every profiled process. */
static double chance_of_sample(double x) {
  static const double RECIPROCALS[] = {1.0 / 14, 1.0 / 13, 1.0 / 12, 1.0 / 11, 1.0 / 10,
                                       1.0 / 9,  1.0 / 8,  1.0 / 7,  1.0 / 6,  1.0 / 5,
                                       1.0 / 4,  1.0 / 3,  1.0 / 2};
  if (x > 40)
    return 1;
  /* exp(-x) = exp(rest) / 2^halvings, where rest is small enough for Taylor's series. */
  const unsigned halvings = (unsigned)(x * M_LOG2E + 0.5);
  const double rest = halvings * M_LN2 - x;
  double series = 1;
  for (size_t i = 0; i < COUNT_OF(RECIPROCALS); i++)
    series = 1 + series * (rest * RECIPROCALS[i]);
  series *= rest;
  return halvings == 0 ? -series : 1 - (1 + series) / (double)(UINT64_C(1) << halvings);
}

double unsample_factor(int64_t count, int64_t bytes, int64_t rate_bytes) {
  if (count == 0 || bytes == 0 || rate_bytes <= 1 || (count < 0) != (bytes < 0))
    return 1;
  return 1 / chance_of_sample((double)bytes / (double)count / (double)rate_bytes);
}

void unsample_pair(int64_t pair[2], int64_t rate_bytes) {
  const double factor = unsample_factor(pair[0], pair[1], rate_bytes);
  for (int i = 0; i < 2 && factor > 1; i++)
    pair[i] = entry_truncate((double)pair[i] * factor);
}
