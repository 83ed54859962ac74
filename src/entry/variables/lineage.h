/* Tells the first process of a tree from its descendants.
 *
 * The first to see a path in a variable such as CPUPROFILE adds CPUPROFILE_ORIGIN to its
 * environment: the absolute form of that path. A descendant that inherits both knows that it is not
 * the first, and writes into the same folder wherever it has gone since. */
#ifndef CPUPROF_ENTRY_VARIABLES_LINEAGE_H
#define CPUPROF_ENTRY_VARIABLES_LINEAGE_H

#include "sink/file/destination.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum { LINEAGE_MAX_ORIGINS = 8 };

/* Sets up a destination for `value`, the path in the variable `name`, and notes the origin in the
 * environment. Call it only at load. */
int lineage_resolve(const char *name, const char *value, struct destination *destination,
                    struct error *error);

/* Puts NAME=VALUE, which must last, into the environment. Call it only at load. */
void lineage_put(char *entry);

/* Whether an ancestor has seen the variable. */
bool lineage_has_origin(const char *name);

/* For a value that only one process can use, such as a port. True in the first process to see it,
 * and after an exec there; false in its descendants. Call it only at load. */
bool lineage_claim(const char *name, const char *value);

/* For an exec with an environment of the host's own making: puts into `missing` the entries that it
 * lacks, if it keeps their variables, and returns their number. Safe after vfork. */
size_t lineage_missing_origins(char *const *environment, char *missing[LINEAGE_MAX_ORIGINS]);

#endif
