/* What a sampled profile says about itself. It is kept in comments, so that people see it in any
 * viewer and it survives in a file. */
#ifndef CPUPROF_PROFILE_QUALITY_H
#define CPUPROF_PROFILE_QUALITY_H

#include "profile/profile.h"

/* Begins a comment that says why a thread has no samples. */
#define QUALITY_NOT_SAMPLED "not sampled: "

/* Begins a comment that says what was given up to keep a profile within its bounds. */
#define QUALITY_LESS_DETAIL "less detail: "

/* Begins the comment of a profile that has left out the samples outside slow spans. */
#define QUALITY_ONLY_SLOW "only the samples inside spans of "

/* Begins the comment of a profile that has been cut to a range of time. */
#define QUALITY_RANGE "range: "

struct quality {
  char clock[16];
  int64_t asked_hz, achieved_hz;
  int64_t samples, lost, truncated;
  int64_t covered_ns, counted_ns, profiler_ns;
};

/* These return 0 or a negative errno value. */
int quality_write(struct profile *profile, const struct quality *quality);
int quality_write_title(struct profile *profile, const char *title);

/* Like quality_write, but first removes the comments that quality_read would read. */
int quality_replace(struct profile *profile, const struct quality *quality);

/* For a profile that has been cut: counts its samples and their time anew, if it states any. The
 * profiler's own time shrinks in proportion. */
int quality_recount(struct profile *profile);

/* Adds the counts and times of `part`, and works out the achieved rate again. The clock and the
 * rate asked for are those of the first part that has a clock. */
void quality_add(struct quality *sum, const struct quality *part);

/* Zero where the profile says nothing. The counts of merged profiles are summed. */
struct quality quality_read(const struct profile *profile);

/* Whether quality_read takes anything from this comment. */
bool quality_is_comment(const char *comment);

bool quality_is_not_sampled(const char *comment);
bool quality_is_range(const char *comment);
bool quality_is_less_detail(const char *comment);

/* The first title, which belongs to the profile, or "". */
const char *quality_read_title(const struct profile *profile);

#endif
