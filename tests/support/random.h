/* Repeatable random numbers for property tests. Set TEST_SEED to try another sequence. */
#ifndef CPUPROF_TESTS_SUPPORT_RANDOM_H
#define CPUPROF_TESTS_SUPPORT_RANDOM_H

#include "base/hash.h"

#include <stdint.h>
#include <stdlib.h>

struct random {
  uint64_t state;
};

static inline struct random random_seeded(uint64_t seed) {
  const char *chosen = getenv("TEST_SEED");
  return (struct random){hash_word(seed) + (chosen != NULL ? strtoull(chosen, NULL, 0) : 0)};
}

static inline uint64_t random_next(struct random *random) {
  random->state += UINT64_C(0x9e3779b97f4a7c15);
  return hash_word(hash_word(random->state));
}

/* From 0 to limit - 1. */
static inline uint64_t random_below(struct random *random, uint64_t limit) {
  return random_next(random) % limit;
}

#endif
