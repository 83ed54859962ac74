#ifndef CPUPROF_CLI_RECORD_FOLDER_H
#define CPUPROF_CLI_RECORD_FOLDER_H
/* A temporary folder for the libraries that the program cannot preload from where they are. */

#include "base/error.h"

#include <limits.h>
#include <stdbool.h>

enum { FOLDER_PATH_MAX = 1024 };

/* A zeroed struct stands for no folder, and most runs need none. */
struct folder {
  char path[FOLDER_PATH_MAX];
  bool has_janitor;
};

/* Gives a path to a library that LD_PRELOAD can hold, and that a process can still open after it
 * gives up root. If the library's own path will not do, the folder gets a link to it or a copy. */
int folder_offer_library(struct folder *folder, const char *name, char path[PATH_MAX],
                         struct error *error);

/* If there is a folder, leaves a process behind that removes it once this process and all those
 * that have attached the shared memory `channel_id` are gone. The caller has attached it too. */
void folder_hire_janitor(struct folder *folder, int channel_id);

void folder_remove(const struct folder *folder);

#endif
