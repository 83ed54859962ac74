/* Estimates what a sampled heap profile stands for. */
#ifndef CPUPROF_FORMAT_LEGACY_UNSAMPLE_H
#define CPUPROF_FORMAT_LEGACY_UNSAMPLE_H

#include <stdint.h>

/* 1 / (1 - exp(-(bytes / count) / rate_bytes)); or 1 where that has no meaning. */
double unsample_factor(int64_t count, int64_t bytes, int64_t rate_bytes);

/* Multiplies a count and its bytes by their factor, and truncates each. */
void unsample_pair(int64_t pair[2], int64_t rate_bytes);

#endif
