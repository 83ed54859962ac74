/* Reads the ring, and finishes the walks that handlers deferred. Only for the collector. */
#ifndef CPUPROF_SAMPLER_INTAKE_H
#define CPUPROF_SAMPLER_INTAKE_H

#include "sampler/session.h"

/* Maps the ring, once. It is never unmapped: a handler may be late. False without memory. */
bool intake_prepare(void);

/* Returns how many samples there were. Each is valid during its call only. */
size_t intake_drain(void (*deliver)(const struct taken_sample *sample));

/* What did not fit in the ring since the last call. */
void intake_take_lost(int64_t *count, int64_t *weight_ns);

/* Empties the ring of the parent's samples, half-written ones too. */
void intake_reset_after_fork(void);

#endif
