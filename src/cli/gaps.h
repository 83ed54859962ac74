/* What a profile lacks in names and lines, module by module. */
#ifndef CPUPROF_CLI_GAPS_H
#define CPUPROF_CLI_GAPS_H

#include "profile/profile.h"

/* One build of one file. The texts are the profile's. */
struct gap {
  const char *path, *build_id;
  bool lacks_a_name, has_a_line;
  double self_share;    /* of the default type's total, in stacks that end in this module */
  double unnamed_share; /* the part of that in functions without a name */
};

struct gaps {
  ARRAY(struct gap) modules; /* those with locations, by falling unnamed_share and self_share */
  double stray_share;        /* in stacks that end without a name, outside every file */
};

/* False when memory runs out. Free it either way. */
bool gaps_find(const struct profile *profile, struct gaps *gaps);
void gaps_free(struct gaps *gaps);

/* Whether this machine has the module's debug file, by build id. `folders` may be NULL. */
bool gap_has_debug_file(const struct gap *gap, const char *folders);

#endif
