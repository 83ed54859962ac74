/* The profile that CPUPROFILE asks for, and its switch CPUPROFILESIGNAL. */
#ifndef CPUPROF_PRELOAD_CPU_FILE_H
#define CPUPROF_PRELOAD_CPU_FILE_H

#include "preload/lifetime.h"

extern const struct lifetime_task cpu_file_task;

#endif
