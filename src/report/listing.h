/* The table by source line, for chosen functions. */
#ifndef CPUPROF_REPORT_LISTING_H
#define CPUPROF_REPORT_LISTING_H

#include "base/error.h"
#include "profile/profile.h"

/* Values count as in report/table.h. The strings belong to the profile, and may hold control
 * characters. */
struct listing_row {
  const char *name, *file;
  bool is_heading; /* it stands for the whole function, in this file */
  uint32_t line;   /* 0 when unknown; in a heading, where the function begins */
  int64_t self, cumulative;
  int64_t function_cumulative;
};

/* Functions come by falling cumulative value: each a heading, then its lines in order. */
struct listing {
  ARRAY(struct listing_row) rows; /* release with memory_free */
};

/* For the default sample type, and each function whose index is set in `chosen`. */
int listing_build(const struct profile *profile, const bool *chosen, struct listing *listing,
                  struct error *error);

#endif
