/* The sink that writes each window to a file in one folder. */
#ifndef CPUPROF_SINK_FOLDER_FOLDER_H
#define CPUPROF_SINK_FOLDER_FOLDER_H

#include "sink/folder/retention.h"
#include "sink/sink.h"

extern const struct sink_type folder_sink_type;

/* From any thread. Creates the folder too, if need be. */
int folder_sink_create(const char *path, struct retention_limits limits, struct sink **out,
                       struct error *error);

#endif
