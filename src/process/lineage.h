/* Tells the first process of a tree from its descendants.
 *
 * The first to see a path in a variable such as CPUPROFILE adds CPUPROFILE_ORIGIN to its
 * environment: the absolute form of that path. A descendant that inherits both knows that it is not
 * the first, and writes into the same folder wherever it has gone since. */
#ifndef CPUPROF_PROCESS_LINEAGE_H
#define CPUPROF_PROCESS_LINEAGE_H

#include "base/error.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum { LINEAGE_MAX_MARKS = 8 };

/* Makes `value`, the path in the variable `name`, absolute, and marks the environment. Returns 0 or
 * a negative errno value. Call it only at load. */
int lineage_resolve(const char *name, const char *value, char path[PATH_MAX], bool *is_first,
                    struct error *error);

/* For a value that only one process can use, such as a port. True in the first process to see it,
 * and after an exec there; false in its descendants. Call it only at load. */
bool lineage_claim(const char *name, const char *value);

/* For an exec with an environment of the host's own making: puts into `marks` the entries that it
 * lacks, if it keeps their variables, and returns their number. Safe after vfork. */
size_t lineage_missing_marks(char *const *environment, char *marks[LINEAGE_MAX_MARKS]);

/* Joins a relative `value` to the current folder. `name` is for the error. */
int lineage_make_absolute(const char *name, const char *value, char path[PATH_MAX],
                          struct error *error);

#endif
