/* cpuprof's services, for programs that run for long. The conventions of cpuprof.h apply. */
#ifndef CPUPROF_SERVICE_H
#define CPUPROF_SERVICE_H

#include <cpuprof.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Continuous profiles ---- */

#define CPUPROF_KEEP_ALL UINT32_MAX

/* Set `size` to sizeof(struct cpuprof_windows_options), and leave zero what you do not need. */
struct cpuprof_windows_options {
  size_t size;
  uint32_t window_ms;    /* 60,000 by default, and a day at most */
  int freq;              /* as for cpuprof_start */
  int merge_threads;     /* likewise */
  int clock;             /* enum cpuprof_clock */
  uint32_t keep_seconds; /* a week by default, or CPUPROF_KEEP_ALL */
  uint32_t keep_mb;      /* for the whole folder: 1,024 by default, or CPUPROF_KEEP_ALL */
};

/* Writes a file into `folder` for each window of time: one for CPU, and one for each other kind
 * that has a rate. The folder is created if need be. Forked children write their own, and the last
 * window is written when the process ends. NULL options are the defaults. If windows are being
 * pushed already, their length, rate and clock stay. The profiler's thread stays for good.
 *
 * -EINVAL  no folder, or a bad option
 * -E2BIG   the options are of a later version, and set a field that this one lacks
 * -EBUSY   already started, here or by CPUPROFILE_DIR
 * and the errors of cpuprof_start, and the system's, such as -EACCES */
int cpuprof_windows_start(const char *folder, const struct cpuprof_windows_options *options);

/* Writes the current window, and no more after it.
 *
 * -ESRCH   not started */
int cpuprof_windows_stop(void);

#ifdef __cplusplus
}
#endif

#endif
