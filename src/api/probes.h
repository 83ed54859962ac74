/* The heap, blocking and thread-creation profiles, as the layers above use them. */
#ifndef CPUPROF_API_PROBES_H
#define CPUPROF_API_PROBES_H

#include "recording/recording.h"
#include "source/source.h"

/* At load: finds out which are available. */
void probes_attach(void);

/* 0, or -ENOTSUP with the library to load. */
int probes_check(enum probe_kind kind, struct error *error);

const struct probe *probe_of(enum probe_kind kind);
uint64_t probes_rate(enum probe_kind kind);

/* Holds the sampler for the life of the process and its children. */
int probes_hold_for_good(struct error *error);

/* The first rate that is not 0 holds the sampler for the life of the process and its children,
 * which go on at the same rates. */
int probes_set_rate(enum probe_kind kind, uint64_t rate, struct error *error);

/* A named profile without lines, for code that runs on the collector. */
int probes_copy(enum probe_kind kind, unsigned flags, struct profile **out, struct error *error);

/* The same from any thread. recording_finish must follow. */
int probes_snapshot(enum probe_kind kind, unsigned flags, struct recording_draft *out,
                    struct error *error);

#endif
