/* The temporary folder that the profiled processes write to. A process may change its user, so
 * anyone who knows the folder's name can write there. That name is random, and lies in an outer
 * folder that only we can list. */
#ifndef CPUPROF_CLI_RECORD_FOLDER_H
#define CPUPROF_CLI_RECORD_FOLDER_H

#include "base/error.h"

#include <limits.h>

enum { FOLDER_PATH_MAX = 1024 };

/* A zeroed struct stands for no folder. */
struct folder {
  char outer[FOLDER_PATH_MAX];
  char profiles[FOLDER_PATH_MAX + NAME_MAX];
};

int folder_create(struct folder *folder, struct error *error);

/* Gives a path to a library that LD_PRELOAD can hold, and that a process can still open after it
 * gives up root. If the library's own path will not do, the folder gets a link to it or a copy. */
int folder_offer_library(const struct folder *folder, const char *name, char path[PATH_MAX],
                         struct error *error);

/* Removes the folder, even while processes still write to it. */
void folder_remove(const struct folder *folder);

#endif
