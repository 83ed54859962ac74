/* Gives a loaded profile the names and lines that it lacks. */
#ifndef CPUPROF_CLI_NAMING_H
#define CPUPROF_CLI_NAMING_H

#include "cli/input.h"

/* Follows --symbols, --binary and --debug-dir. Without them it opens no file unless the profile
 * lacks what `detail` asks for. Returns an exit status. */
int naming_apply(const struct arguments *arguments, enum input_detail detail,
                 struct profile *profile);

#endif
