/* cpuprof: a sampling profiler for Linux.
 *
 * Unless its comment says otherwise, a function returns 0 or a negative errno value, and may be
 * called from any thread, but not from a signal handler. After a failure, cpuprof_last_error names
 * the cause. Any function that allocates may return -ENOMEM. The library never aborts, exits or
 * writes to stdout.
 *
 * Structs that the library hands out belong to their profile and may gain fields at the end. */
#ifndef CPUPROF_H
#define CPUPROF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CPUPROF_VERSION "0.1.0"

/* Samples per second of each thread's CPU time. */
#define CPUPROF_DEFAULT_FREQ 100
#define CPUPROF_MAX_FREQ 4000

/* The deepest stack that is kept whole. A deeper one keeps this many of its innermost frames. */
#define CPUPROF_MAX_DEPTH 1024

/* A finished profile. It never changes, so threads may read it at the same time. */
typedef struct cpuprof_profile cpuprof_profile;

/* The version of the library that is loaded, in the form of CPUPROF_VERSION. */
const char *cpuprof_version(void);

/* This thread's last failure: its cause, and what to do. Empty if there was none, and never NULL.
 * The text lasts until the thread's next failure. */
const char *cpuprof_last_error(void);

/* ---- Taking a profile ---- */

/* Starts sampling every thread of the process, those that start later too.
 *
 * `freq` 0 means CPUPROF_DEFAULT_FREQ. Above CPUPROF_MAX_FREQ it is capped, and the profile says
 * so. With `merge_threads` 0 each stack carries its thread's name; otherwise equal stacks merge
 * across threads. Data that a failed cpuprof_stop_to_file kept is discarded.
 *
 * -EINVAL  freq is below 0 or above 1,000,000
 * -EBUSY   already started
 * -EAGAIN  a limit on threads or timers was reached
 * -ELIBACC the private unwinding module cannot be loaded */
int cpuprof_start(int freq, int merge_threads);

/* Stops sampling and saves the profile as cpuprof_profile_save does. If that fails, sampling has
 * stopped and the data is kept for another call of this function or of cpuprof_stop.
 *
 * -ESRCH   not started */
int cpuprof_stop_to_file(const char *path);

/* Stops sampling. The caller owns *out; a NULL `out` discards the profile.
 *
 * -ESRCH   not started */
int cpuprof_stop(cpuprof_profile **out);

/* Profiles the process for `ms` milliseconds of wall time while the caller waits. It is independent
 * of cpuprof_start, and is not a cancellation point. The caller owns *out. */
int cpuprof_profile_for(unsigned ms, int freq, int merge_threads, cpuprof_profile **out);

/* ---- Using a profile ---- */

/* Writes the profile to a file, which appears whole or not at all. The extension picks the format:
 * `.folded`, `.txt` (the table by function) or `.zst` (pprof in zstd); anything else is gzip pprof.
 * Fails with the system's error, such as -ENOENT, -EACCES or -ENOSPC. */
int cpuprof_profile_save(const cpuprof_profile *profile, const char *path);

/* Frees the profile and everything obtained from it. NULL is allowed. */
void cpuprof_profile_free(cpuprof_profile *profile);

/* One distinct stack and the weight that fell on it. */
struct cpuprof_stack {
  size_t depth;
  /* Root first. The last is the interrupted instruction; the others lie inside their call
   * instructions. A frame that owns up to a gap, such as `[truncated]`, has address 0. */
  const uint64_t *addresses;
  const char *const *functions; /* the function that holds each address */
  int64_t samples;
  int64_t weight;          /* nanoseconds in a CPU profile */
  const char *thread_name; /* NULL when threads are merged */
};

/* The number of distinct stacks; 0 for NULL. */
size_t cpuprof_profile_stack_count(const cpuprof_profile *profile);

/* Points *out at one stack.
 *
 * -ERANGE  index is not below cpuprof_profile_stack_count */
int cpuprof_profile_stack(const cpuprof_profile *profile, size_t index,
                          const struct cpuprof_stack **out);

#ifdef __cplusplus
}
#endif

#endif
