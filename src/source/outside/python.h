#ifndef CPUPROF_SOURCE_OUTSIDE_PYTHON_H
#define CPUPROF_SOURCE_OUTSIDE_PYTHON_H
/* Python's frames in another process. They are read while a thread stands still, so only with
 * ptrace: perf's copy of a stack does not hold them. */

#include "source/outside/targets.h"

/* Whether the process runs a Python whose frames can be read. */
bool outside_python_is_in(struct targets *targets, int pid);

/* For each region that is added to the target's space. */
void outside_python_note(struct targets *targets, struct target *target,
                         const struct region *region);

/* Reads the frames of a thread that stands still. */
void outside_python_read(struct targets *targets, struct target *target,
                         struct target_thread *thread);

/* Puts those frames into the last walk, which is of the same moment, and sends their functions. */
void outside_python_merge(struct targets *targets, const struct target *target);

#endif
