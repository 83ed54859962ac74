/* The process's one recording of windows, which the folder and the server share. It runs while it
 * has a sink. These are for any thread but the collector. */
#ifndef CPUPROF_RECORDING_WINDOWS_H
#define CPUPROF_RECORDING_WINDOWS_H

#include "sink/folder/retention.h"
#include "sink/sink.h"

struct window_options {
  int64_t length_ns; /* 0 is a minute */
  struct session_options sampling;
};

/* Takes over the sink, even after a failure. The first sink starts the windows with its options,
 * and later ones join them. -EBUSY, without a message, if there is one of its type. */
int windows_add_sink(struct sink *sink, const struct window_options *options, struct error *error);

/* Ends the current window first, so that the sink has everything up to now. False if there is no
 * sink of this type. */
bool windows_remove_sink(const struct sink_type *type);
bool windows_have_sink(const struct sink_type *type);

/* Adds a sink that writes to this folder. */
int windows_add_folder(const char *path, struct retention_limits limits,
                       const struct window_options *options, struct error *error);

#endif
