/* The host's own choice among samples, made in the sampled thread's handler. It marks samples and
 * drops none, so only a session with `is_filtered` is affected. Only for the collector. */
#ifndef CPUPROF_SOURCE_CPU_SAMPLE_FILTER_H
#define CPUPROF_SOURCE_CPU_SAMPLE_FILTER_H

/* There must be none already. */
void sample_filter_set(int (*function)(void *argument), void *argument);

/* Waits up to a second for calls in progress, as the host may then free the argument. */
void sample_filter_clear(void);

/* In a forked child, where the filter stays but no call is in progress. */
void sample_filter_inherit(void);

#endif
