/* Makes one profile of the files that the profiled processes left. */
#ifndef CPUPROF_CLI_RECORD_MERGE_H
#define CPUPROF_CLI_RECORD_MERGE_H

#include "base/error.h"
#include "profile/quality.h"

/* One program in one process. After an exec, the same pid has a second entry. */
struct process {
  char file[64], name[64];
  long pid;
  int64_t weight;
};

/* Zero is empty. */
struct harvest {
  const char *type;        /* set by the caller: the sample type to make the default, or NULL */
  struct profile *profile; /* NULL if no process left a file */
  ARRAY(struct process) processes; /* by falling weight */
  struct quality quality;          /* summed */
};

/* Merges the files named KIND-PID... in `folder`, with the labels "process" and "pid". The busiest
 * process gives the main program. A file that cannot be read is left out with a warning. */
int harvest_gather(struct harvest *harvest, const char *folder, const char *kind,
                   struct error *error);
void harvest_free(struct harvest *harvest);

/* The sum of the merged profile's values of this type; 0 if it has no such type. */
int64_t harvest_total(const struct harvest *harvest, const char *type);

#endif
