/* The sink that writes each window to a file in one folder. */
#ifndef CPUPROF_SINK_FOLDER_FOLDER_H
#define CPUPROF_SINK_FOLDER_FOLDER_H

#include "recording/windows.h"
#include "sink/folder/retention.h"

enum { WINDOW_FOLDER_KEEP_S = 7 * 86400, WINDOW_FOLDER_KEEP_MB = 1024 };

/* From any thread but the collector. `options` are those of windows_add_sink. -EBUSY if started. */
int window_folder_start(const char *path, const struct window_options *options,
                        struct retention_limits limits, struct error *error);

/* Likewise. -ESRCH if not started. */
int window_folder_stop(struct error *error);

/* In a forked child, which begins with no sweep under way. */
void window_folder_inherit(void);

#endif
