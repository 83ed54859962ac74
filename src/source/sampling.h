/* The two timed sources, CPU and wall. Samples go from the ring into the session of every open
 * feed, and the clocks run at the rate of the fastest. All of it is for the collector. */
#ifndef CPUPROF_SOURCE_SAMPLING_H
#define CPUPROF_SOURCE_SAMPLING_H

#include "source/source.h"

/* A feed of the source that the clock belongs to. CPUPROF_CLOCK_DEFAULT is CPUPROFILE_CLOCK's. Any
 * thread may call this. */
struct feed sampling_feed(struct session_options options);

/* Reads the system's count of the time, and names the session's own profile in place. */
int sampling_name_so_far(struct session *session, struct error *error);

/* For a feed that keeps only its last stretch of time: begins a new slice when one is due. Returns
 * how long the next call can wait. */
int64_t sampling_slice(struct feed *feed, int64_t now_ns);

/* For a member of a channel: runs the clocks for its reader, as if for one more session. */
void sampling_join(const struct session_options *options);
void sampling_leave(void);
int64_t sampling_joined_wall_ns(void);

/* Looks at every thread once more, and tells the sessions why any is not sampled. */
void sampling_look_for_reasons(void);

/* ---- Steps in the table of process/lifecycle.c ---- */

int64_t sampling_pass(int64_t now_ns);
/* Brings the sessions up to this moment. */
void sampling_drain(void); /* it touches only memory */
void sampling_catch_up(void);
/* The parent's sessions are left to their feeds. */
void sampling_reset(void);

#endif
