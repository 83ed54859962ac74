/* The host's own choice among samples, made in the sampled thread's handler. Its answer goes
 * into the sample's record, so only the session that has the filter is affected. Only for the
 * collector. */
#ifndef CPUPROF_SOURCE_CPU_SAMPLE_FILTER_H
#define CPUPROF_SOURCE_CPU_SAMPLE_FILTER_H

/* There must be none already. */
void sample_filter_set(int (*function)(void *argument), void *argument);

/* Waits up to a second for calls in progress, as the host may then free the argument. */
void sample_filter_clear(void);

/* In a forked child, where no call is in progress. */
void sample_filter_reset(void);

#endif
