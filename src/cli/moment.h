/* Reads a point in time as people write it. */
#ifndef CPUPROF_CLI_MOMENT_H
#define CPUPROF_CLI_MOMENT_H

#include "cli/command.h"

/* Sets *ns, since the Unix epoch, if the option is given. Returns STATUS_OK or STATUS_USAGE. */
int option_moment(const struct arguments *arguments, const char *name, int64_t *ns);

#endif
