/* Reads the ring. Only for the collector. */
#ifndef CPUPROF_COLLECT_INTAKE_H
#define CPUPROF_COLLECT_INTAKE_H

#include "collect/session.h"

/* Maps the ring, once. It is never unmapped: a handler may be late. False without memory. */
bool intake_prepare(void);

/* Empties the ring into `deliver`. Each sample is valid only during its call. */
void intake_drain(void (*deliver)(const struct taken_sample *sample));

/* What did not fit in the ring since the last call. */
struct lost_samples {
  int64_t count, cpu_ns, wall_ns;
};

struct lost_samples intake_take_lost(void);

/* In a forked child: empties the ring of the parent's samples, half-written ones too. */
void intake_reset(void);

#endif
