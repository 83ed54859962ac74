/* Compares two profiles by function, and tells change from sampling noise. It needs libm, so only
 * the command links it. */
#ifndef CPUPROF_REPORT_DIFF_H
#define CPUPROF_REPORT_DIFF_H

#include "base/buffer.h"
#include "profile/sample_weight.h"
#include "report/table.h"

struct diff_row {
  const char *name; /* owned by the diff; it may hold control characters */
  int64_t old, new;
  bool is_noise;
  bool is_new; /* in no stack of the old profile */
};

struct diff_side {
  struct profile *profile; /* only read; it must outlive the diff */
  struct sample_weight weight;
};

struct diff {
  struct diff_side old, new;
  double sample_weights[2];    /* the mean value of a sample, old and new; 0 if unknown */
  ARRAY(struct diff_row) rows; /* real changes first, then by the falling size of the change */
  struct diff_row total;
  const char *type, *unit; /* the new profile's strings */
  const char *row_title;   /* "function", unless the caller sets another */
  bool knows_noise;        /* false if either profile has no sample counts */
  struct profile *names;   /* private */
};

/* Compares the new profile's default sample type, by self or by cumulative value. Fails with
 * -ENOMEM, or -EINVAL if the old one lacks that type. Free `diff` either way. */
int diff_build(struct diff_side old, struct diff_side new, enum table_order measure,
               struct diff *diff, struct error *error);
void diff_free(struct diff *diff);

/* Whether the total or one of the rows grew by more than `percent` of its old value, beyond noise.
 * A function must also be in the old profile, and have grown by a hundredth of the old total. */
bool diff_is_regression(const struct diff *diff, const struct diff_row *row, double percent);

/* What a comparison can show of one row or the total, nine times in ten. */
struct diff_power {
  double samples;       /* in the old profile */
  double least_percent; /* of growth */
  double times_longer;  /* that both would have to be, for the growth that was asked about */
};

/* Only if the diff knows its noise. */
struct diff_power diff_power(const struct diff *diff, const struct diff_row *row, double percent);

/* Appends the table, with at most `limit` functions unless that is 0. */
void diff_render(const struct diff *diff, size_t limit, bool has_colour, struct buffer *out);

#endif
