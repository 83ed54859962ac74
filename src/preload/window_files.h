/* CPUPROFILE_DIR and CPUPROFILE_WINDOW. The task also serves windows that begin later. */
#ifndef CPUPROF_PRELOAD_WINDOW_FILES_H
#define CPUPROF_PRELOAD_WINDOW_FILES_H

#include "process/ending.h"

extern const struct lifetime_task window_files_task;

#endif
