/* Keeps the times of formats other than pprof. They never make a file too large to read: past
 * TIMELINE_COMMAND_EVENTS, the timeline is coarsened. These set the error when they fail. */
#ifndef CPUPROF_FORMAT_READER_TIMES_H
#define CPUPROF_FORMAT_READER_TIMES_H

#include "format/reader.h"

/* `values` have been added to the event's sample. If the event begins before 0, they stay without
 * a time. */
int reader_add_event(struct reader *reader, struct event event, const int64_t *values);
int reader_add_span(struct reader *reader, const struct timed_span *span);

/* Notes a time at which the file says that recording began. */
void reader_note_start(struct reader *reader, int64_t start_ns);

/* For a file whose clock is not Unix time, once all is read. Makes the times count from the start,
 * or the first event, and the duration reach the last. time_ns stays 0, so there is no date. */
void reader_count_from_start(struct reader *reader);

#endif
