/* libprofiler.so.0: gperftools' functions that control the profile, each a call into libcpuprof. */
#include "base/export.h"
#include "cpuprof.h"
#include "entry/gperftools/link.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Exported, so that a stripped library still names them. The body keeps any two from merging. */
#define NAMED_ADDRESS(name)                                                                        \
  EXPORT void name(void);                                                                          \
  void name(void) { __asm__ volatile("" : : "r"(#name)); }

NAMED_ADDRESS(cpuprof_unsampled)
NAMED_ADDRESS(cpuprof_lost)
NAMED_ADDRESS(cpuprof_truncated)
NAMED_ADDRESS(cpuprof_overflow)

EXPORT struct gperftools_link GPERFTOOLS_LINK = {.unsampled = cpuprof_unsampled,
                                                 .lost = cpuprof_lost,
                                                 .truncated = cpuprof_truncated,
                                                 .overflow = cpuprof_overflow};

EXPORT int ProfilerStartWithOptions(const char *path, const struct ProfilerOptions *options) {
  if (GPERFTOOLS_LINK.hooks != NULL)
    return GPERFTOOLS_LINK.hooks->start(path, options);
  const int saved_errno = errno;
  dprintf(STDERR_FILENO,
          "cpuprof: libcpuprof %s did not find this libprofiler: load the two together, from one "
          "release\n",
          cpuprof_version());
  errno = saved_errno;
  return 0;
}

EXPORT int ProfilerStart(const char *path) { return ProfilerStartWithOptions(path, NULL); }

EXPORT void ProfilerStop(void) {
  if (GPERFTOOLS_LINK.hooks != NULL)
    GPERFTOOLS_LINK.hooks->stop();
}

EXPORT void ProfilerFlush(void) {
  if (GPERFTOOLS_LINK.hooks != NULL)
    GPERFTOOLS_LINK.hooks->flush();
}

EXPORT int ProfilingIsEnabledForAllThreads(void) {
  return GPERFTOOLS_LINK.hooks != NULL && GPERFTOOLS_LINK.hooks->is_on();
}

EXPORT void ProfilerGetCurrentState(struct ProfilerState *state) {
  if (state == NULL)
    return;
  memset(state, 0, sizeof *state);
  if (GPERFTOOLS_LINK.hooks != NULL)
    GPERFTOOLS_LINK.hooks->get_state(state);
}

EXPORT void ProfilerRegisterThread(void) {}
EXPORT void ProfilerEnable(void) {}
EXPORT void ProfilerDisable(void) {}
