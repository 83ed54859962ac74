/* When a lasting recording is saved while it runs. Only for the collector. */
#ifndef CPUPROF_RECORDING_SCHEDULE_H
#define CPUPROF_RECORDING_SCHEDULE_H

#include "recording/recording.h"

/* Its feeds have just been opened. */
void schedule_begin(struct recording *recording);

/* Saves it if that is due, and returns how long until the next save may be. */
int64_t schedule_pass(struct recording *recording, int64_t now_ns);

#endif
