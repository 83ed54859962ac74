/* Tells a Python function from others of its name, Python's or native: `run (job.py)`. It gets its
 * whole path, or its first line, only where that is not enough. One without a name of its own, such
 * as `<lambda>`, always gets its file. See overloads.h, which calls this.
 */
#ifndef CPUPROF_SYMBOL_PYTHON_NAMES_H
#define CPUPROF_SYMBOL_PYTHON_NAMES_H

#include "profile/profile.h"

bool python_names_may_clash(const struct profile *profile);
int python_names_separate(struct profile *profile, struct profile *other);

#endif
