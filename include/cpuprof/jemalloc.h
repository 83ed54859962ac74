/* cpuprof: functions for jemalloc's own heap profiler and statistics.
 *
 * jemalloc is found at run time, under its plain names or with the prefix `je_` or `_rjem_`. The
 * rules at the top of cpuprof.h apply. Each function returns -ENOTSUP if jemalloc is absent or
 * lacks what the function needs, and cpuprof_last_error then says what to do.
 *
 * cpuprof_snapshot(CPUPROF_JEMALLOC, ...) gives jemalloc's heap profile with names and lines.
 * cpuprof_set_rate(CPUPROF_JEMALLOC, bytes) switches sampling off with 0, and otherwise on, at the
 * nearest power of two. jemalloc forgets its samples if that interval differs from the last. */
#ifndef CPUPROF_JEMALLOC_H
#define CPUPROF_JEMALLOC_H

#include <cpuprof.h>

#ifdef __cplusplus
extern "C" {
#endif

/* 0 if jemalloc can profile: it was built to, and the program started with prof:true. */
int cpuprof_jemalloc_check_profiling(void);

/* 0 if jemalloc keeps statistics. */
int cpuprof_jemalloc_check_stats(void);

/* Switches sampling on or off. The interval and the samples so far stay. */
int cpuprof_jemalloc_set_active(int active);

/* Sets *bytes to the mean distance between samples, or to 0 while sampling is off. */
int cpuprof_jemalloc_get_rate(uint64_t *bytes);

/* Writes the heap profile in jemalloc's own format, which jeprof and cpuprof read. The file appears
 * whole or not at all. Fails with the system's error, or with -EIO if jemalloc cannot dump. */
int cpuprof_jemalloc_dump(const char *path);

/* Writes jemalloc's report of its statistics, likewise. `options` is NULL or the letters that
 * malloc_stats_print takes, such as "J" for JSON. */
int cpuprof_jemalloc_write_stats(const char *path, const char *options);

/* jemalloc's `stats.*` values. One that this version of jemalloc lacks is 0. */
struct cpuprof_jemalloc_stats {
  size_t size; /* set it to sizeof(struct cpuprof_jemalloc_stats) */
  /* In bytes, but for metadata_thp, which counts huge pages. */
  uint64_t allocated, active, metadata, metadata_thp, resident, mapped, retained;
  uint64_t zero_reallocs; /* calls of realloc with a block and a size of 0 */
  uint64_t background_threads, background_runs, background_run_interval_ns;
};

/* Has jemalloc refresh its statistics, and fills the first stats->size bytes. Fields of a later
 * version become 0.
 *
 * -EINVAL  `size` has no room for a value, or is over 4096 */
int cpuprof_jemalloc_read_stats(struct cpuprof_jemalloc_stats *stats);

#ifdef __cplusplus
}
#endif

#endif
