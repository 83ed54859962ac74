/* Names addresses from a text of `address name` lines, such as nm prints. */
#ifndef CPUPROF_CLI_SYMBOLS_FILE_H
#define CPUPROF_CLI_SYMBOLS_FILE_H

#include "profile/profile.h"

/* Names the locations that have no name, or only a placeholder. Returns an exit status. */
int symbols_file_apply(const char *path, struct profile *profile);

#endif
