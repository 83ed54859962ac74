/* --by: makes a profile's frames stand for files, modules or the values of a label. */
#ifndef CPUPROF_CLI_GROUP_H
#define CPUPROF_CLI_GROUP_H

#include "profile/profile.h"

/* A label's value takes the place of each stack, or with `keeps_stacks` becomes its root. Replaces
 * *profile, and returns an exit status. */
int group_apply(const char *by, bool keeps_stacks, struct profile **profile);

#endif
