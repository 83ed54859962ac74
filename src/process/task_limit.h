/* The limits on tasks, which our threads share with the host: `ulimit -u` and a cgroup's pids.max.
 */
#ifndef CPUPROF_PROCESS_TASK_LIMIT_H
#define CPUPROF_PROCESS_TASK_LIMIT_H

#include <stdbool.h>

/* Whether a quarter of either limit is used. It may read the cgroup's files. */
bool task_limit_is_near(void);

/* Looks for the cgroup's limit, which a forked child then need not do. */
void task_limit_prepare(void);

#endif
