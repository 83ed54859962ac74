#include "source/heap/heap_odds.h"

#include <math.h>

/* -ln(random / 2^64), by the series of artanh on the mantissa. */
static double negative_log(uint64_t random) {
  const int zeros = __builtin_clzl(random | 1);
  const double mantissa = (double)((random | 1) << zeros) * 0x1p-64;
  const double ratio = (1 - mantissa) / (1 + mantissa);
  double sum = 0, power = ratio;
  for (int odd = 1; odd < 20; odd += 2) {
    sum += power / odd;
    power *= ratio * ratio;
  }
  return zeros * M_LN2 + 2 * sum;
}

uint64_t heap_odds_gap(uint64_t rate, uint64_t random) {
  const double gap = negative_log(random) * (double)rate;
  return gap < 0x1p63 ? (uint64_t)gap + 1 : UINT64_MAX;
}

double heap_odds_weight(uint64_t rate, size_t size) {
  double mean = (double)size / (double)rate;
  if (rate == 1 || size == 0 || mean > 40)
    return 1;
  int halvings = 0;
  for (; mean > 0x1p-8; halvings++)
    mean /= 2;
  double chance = mean * (1 - mean / 2 * (1 - mean / 3 * (1 - mean / 4)));
  while (halvings-- > 0)
    chance *= 2 - chance; /* of a hit in either half */
  return 1 / chance;
}
