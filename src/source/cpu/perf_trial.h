/* Finds out whether the perf clock is allowed by having a private program, cpuprof-try-perf, ask
 * for it. A seccomp filter that kills for that kills the program, and not the caller. */
#ifndef CPUPROF_SOURCE_CPU_PERF_TRIAL_H
#define CPUPROF_SOURCE_CPU_PERF_TRIAL_H

#define PERF_TRIAL_PROGRAM "cpuprof-try-perf"

enum { PERF_TRIAL_KILLED = -1, PERF_TRIAL_NOT_RUN = -2 };

/* Returns one of those, or 0, or the errno value with which perf was refused. */
int perf_trial_run(const char *program);

#endif
