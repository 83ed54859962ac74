/* The temporary folder that the recorded processes write to.
 *
 * A process may change its user, so anyone who knows the folder's name can write there. That name
 * is random, and lies in an outer folder that only we can list. */
#ifndef CPUPROF_CLI_RECORD_FOLDER_H
#define CPUPROF_CLI_RECORD_FOLDER_H

#include "base/error.h"

#include <limits.h>

enum { FOLDER_PATH_MAX = 1024 };

/* Zero is no folder. */
struct folder {
  char outer[FOLDER_PATH_MAX];
  char profiles[FOLDER_PATH_MAX + NAME_MAX];
};

int folder_create(struct folder *folder, struct error *error);

/* Finds a library, under a path that LD_PRELOAD can hold and that a process which gives up root can
 * still open. If its own is not such a path, it gets a link or a copy in the folder. */
int folder_offer_library(const struct folder *folder, const char *name, char path[PATH_MAX],
                         struct error *error);

/* Also while processes still write to it. */
void folder_remove(const struct folder *folder);

#endif
