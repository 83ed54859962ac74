/* The lengths of spans by name, and what sets the slow ones apart. */
#ifndef CPUPROF_REPORT_SPAN_TABLE_H
#define CPUPROF_REPORT_SPAN_TABLE_H

#include "profile/profile.h"

/* What the samples say about the slow spans of one name. Those are the unfinished or finished ones
 * from the 99th percentile up that last more than twice the median. The ordinary ones last no more
 * than twice the median. */
struct span_cause {
  int64_t slow_count, slow_ns;       /* 0 if none is slow */
  int64_t sampled_ns;                /* the weight of the samples inside them */
  const char *function;              /* or NULL. It is a string of the table's */
  double slow_share, ordinary_share; /* with its callees; the second is -1 without samples */
};

struct span_row {
  const char *name;          /* the profile's */
  int64_t count, open_count; /* the first leaves out those that are open */
  int64_t median_ns, p99_ns; /* of those that have ended, by the nearest rank */
  const struct timed_span *slowest;
  struct span_cause cause;
  size_t first, end; /* private */
};

struct span_table {
  ARRAY(struct span_row) rows; /* the one with the slowest span first */
  uint32_t *order;             /* private: the spans by name and length */
  struct profile *texts;       /* private */
};

/* Finds the causes for the first `explained` rows, by the default type, which must be of
 * nanoseconds. Returns 0 or -ENOMEM. Free the table either way. */
int span_table_build(const struct profile *profile, size_t explained, struct span_table *table);
void span_table_free(struct span_table *table);

#endif
