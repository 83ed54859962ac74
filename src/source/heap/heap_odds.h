/* Sampling by bytes, as a Poisson process. It does without libm, which hosts need not load. */
#ifndef CPUPROF_SOURCE_HEAP_HEAP_ODDS_H
#define CPUPROF_SOURCE_HEAP_HEAP_ODDS_H

#include <stddef.h>
#include <stdint.h>

/* Turns random bits into an exponential gap with mean `rate`, rounded up. */
uint64_t heap_odds_gap(uint64_t rate, uint64_t random);

/* How many blocks one sample stands for: 1 / (1 - exp(-size / rate)), and 1 at rate 1. */
double heap_odds_weight(uint64_t rate, size_t size);

#endif
