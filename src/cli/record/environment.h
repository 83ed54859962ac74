#ifndef CPUPROF_CLI_RECORD_ENVIRONMENT_H
#define CPUPROF_CLI_RECORD_ENVIRONMENT_H
/* The environment by which the program loads the library and finds the channel. */

#include "base/array.h"
#include "cli/record/folder.h"
#include "cli/record/plan.h"
#include "collect/tree/inbox.h"

/* Zero is empty. After a failed allocation, `failed` stays set. */
struct variables {
  ARRAY(char *) entries; /* ends with NULL */
  struct arena texts;
  bool failed;
};

int variables_fill(struct variables *variables, const struct plan *plan, struct folder *folder,
                   const struct inbox *inbox, struct error *error);
void variables_free(struct variables *variables);

#endif
