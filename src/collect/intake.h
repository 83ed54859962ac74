/* Reads the ring. Only for the collector. */
#ifndef CPUPROF_COLLECT_INTAKE_H
#define CPUPROF_COLLECT_INTAKE_H

#include "collect/session.h"

/* Maps the ring, once. It is never unmapped: a handler may be late. False without memory. */
bool intake_prepare(void);

/* Empties the ring into these. What they are given is valid only during the call. */
struct intake_takers {
  void (*sample)(const struct taken_sample *sample);
  void (*span)(const struct span_record *span);
};
void intake_drain(struct intake_takers takers);

/* What did not fit in the ring since the last call. */
struct lost_samples {
  int64_t count, cpu_ns, wall_ns;
};

struct lost_samples intake_take_lost(void);

/* In a forked child: empties the ring of the parent's samples, half-written ones too. */
void intake_reset(void);

#endif
