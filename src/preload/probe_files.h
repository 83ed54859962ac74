/* The profiles that CPUPROFILE_HEAP, CPUPROFILE_BLOCK and CPUPROFILE_THREADCREATE ask for. */
#ifndef CPUPROF_PRELOAD_PROBE_FILES_H
#define CPUPROF_PRELOAD_PROBE_FILES_H

#include "process/ending.h"

/* Configuring it also starts the probes, whether or not any has a file. */
extern const struct lifetime_task probe_files_task;

#endif
