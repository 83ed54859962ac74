/* The table by function: what each spent itself, and together with its callees. */
#ifndef CPUPROF_REPORT_TABLE_H
#define CPUPROF_REPORT_TABLE_H

#include "base/error.h"
#include "profile/profile.h"

/* Functions of one name share a row, and an inlined one has its own. Frames with no name count as
 * "[module]", or else by address; an empty stack is "[unknown]". Sums saturate. */
struct table_row {
  const char *name; /* owned by the table; it may hold control characters */
  int64_t self;
  int64_t cumulative; /* counts a sample once, however often the function is in its stack */
  int64_t kernel_self, kernel_cumulative; /* the parts of those two: see report/modes.h */
  /* For a stripped function, the nearest named caller that has most of `cumulative`; or NULL. */
  const char *caller;
  int caller_percent;
};

enum table_order { TABLE_BY_SELF, TABLE_BY_CUMULATIVE };

struct table {
  ARRAY(struct table_row) rows; /* none with both values 0 */
  int64_t total;                /* the sum of the samples' absolute values, as in pprof */
  bool has_kernel_time;
  enum table_order order;
  struct profile *names; /* private: interns the rows' names */
};

/* Fills `table` for the sample type with index `type`, in TABLE_BY_SELF order. It does not refer to
 * the profile afterwards, and is empty after a failure. */
int table_build(const struct profile *profile, uint32_t type, struct table *table,
                struct error *error);

/* Sorts by the chosen value, largest first, then by the other value, then by name. */
void table_sort(struct table *table, enum table_order order);
void table_free(struct table *table);

#endif
