/* The functions of cpuprof/jemalloc.h. */
#include "cpuprof/jemalloc.h"
#include "base/file.h"
#include "entry/api/call.h"
#include "source/jemalloc/jemalloc.h"

#include <errno.h>
#include <string.h>

enum { STATS_MAX_BYTES = 4096 };

EXPORT int cpuprof_jemalloc_check_profiling(void) {
  struct call call;
  struct jemalloc jemalloc;
  call_begin(&call);
  return call_end(&call, jemalloc_find_profiler(&jemalloc, &call.error));
}

EXPORT int cpuprof_jemalloc_check_stats(void) {
  struct call call;
  struct jemalloc jemalloc;
  call_begin(&call);
  return call_end(&call, jemalloc_find_stats(&jemalloc, &call.error));
}

EXPORT int cpuprof_jemalloc_set_active(int active) {
  struct call call;
  struct jemalloc jemalloc;
  call_begin(&call);
  int result = jemalloc_find_profiler(&jemalloc, &call.error);
  if (result == 0)
    result = jemalloc_activate(&jemalloc, active != 0, &call.error);
  return call_end(&call, result);
}

EXPORT int cpuprof_jemalloc_get_rate(uint64_t *bytes) {
  if (bytes == NULL)
    return call_refuse(EINVAL, "the rate needs `bytes`, not NULL");
  struct call call;
  struct jemalloc jemalloc;
  call_begin(&call);
  const int result = jemalloc_find_profiler(&jemalloc, &call.error);
  if (result == 0)
    *bytes = jemalloc_rate_bytes(&jemalloc);
  return call_end(&call, result);
}

EXPORT int cpuprof_jemalloc_dump(const char *path) {
  if (path == NULL)
    return call_refuse(EINVAL, "a dump needs a path, not NULL");
  struct call call;
  struct buffer text = {0};
  call_begin(&call);
  int result = jemalloc_dump(&text, &call.error);
  if (result == 0)
    result = file_write(path, text.data, text.size, &call.error);
  buffer_free(&text);
  return call_end(&call, result);
}

EXPORT int cpuprof_jemalloc_write_stats(const char *path, const char *options) {
  if (path == NULL)
    return call_refuse(EINVAL, "the statistics need a path, not NULL");
  struct call call;
  struct jemalloc jemalloc;
  struct buffer text = {0};
  call_begin(&call);
  int result = jemalloc_find_stats(&jemalloc, &call.error);
  if (result == 0)
    result = jemalloc_report(&jemalloc, options, &text, &call.error);
  if (result == 0)
    result = file_write(path, text.data, text.size, &call.error);
  buffer_free(&text);
  return call_end(&call, result);
}

static void stats_fill(const struct jemalloc *jemalloc, struct cpuprof_jemalloc_stats *out) {
  const struct cpuprof_jemalloc_stats stats = {
      .size = out->size,
      .allocated = jemalloc_number(jemalloc, "stats.allocated"),
      .active = jemalloc_number(jemalloc, "stats.active"),
      .metadata = jemalloc_number(jemalloc, "stats.metadata"),
      .metadata_thp = jemalloc_number(jemalloc, "stats.metadata_thp"),
      .resident = jemalloc_number(jemalloc, "stats.resident"),
      .mapped = jemalloc_number(jemalloc, "stats.mapped"),
      .retained = jemalloc_number(jemalloc, "stats.retained"),
      .zero_reallocs = jemalloc_number(jemalloc, "stats.zero_reallocs"),
      .background_threads = jemalloc_number(jemalloc, "stats.background_thread.num_threads"),
      .background_runs = jemalloc_number(jemalloc, "stats.background_thread.num_runs"),
      .background_run_interval_ns =
          jemalloc_number(jemalloc, "stats.background_thread.run_interval")};
  memset(out, 0, stats.size);
  memcpy(out, &stats, stats.size < sizeof stats ? stats.size : sizeof stats);
}

EXPORT int cpuprof_jemalloc_read_stats(struct cpuprof_jemalloc_stats *stats) {
  if (stats == NULL || stats->size < offsetof(struct cpuprof_jemalloc_stats, active) ||
      stats->size > STATS_MAX_BYTES)
    return call_refuse(EINVAL, "set stats->size to sizeof(struct cpuprof_jemalloc_stats)");
  struct call call;
  struct jemalloc jemalloc;
  call_begin(&call);
  int result = jemalloc_find_stats(&jemalloc, &call.error);
  if (result == 0)
    result = jemalloc_refresh(&jemalloc, &call.error);
  if (result == 0)
    stats_fill(&jemalloc, stats);
  return call_end(&call, result);
}
