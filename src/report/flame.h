/* Flame graphs, each one file that needs nothing else: an interactive page, or a still picture. */
#ifndef CPUPROF_REPORT_FLAME_H
#define CPUPROF_REPORT_FLAME_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"

/* Zero, or NULL in its place, gives a plain graph of the profile's default sample type. */
struct flame_options {
  const char *title; /* NULL: the profile's own, or else the name of its program */

  /* An earlier profile, which makes the graph differential: widths stay those of the new one, and
   * colours show the change. Sample types are paired by name and unit. */
  const struct profile *old;
  bool inverted; /* the innermost functions at the root; the page can switch */
};

/* These append to `out`. Negative values, which have no width, are left out with a remark. They
 * fail with -ENOMEM, -E2BIG, or -EINVAL if the old profile lacks the new one's default type. */
int flame_write_html(const struct profile *profile, const struct flame_options *options,
                     struct buffer *out, struct error *error);
int flame_write_svg(const struct profile *profile, const struct flame_options *options,
                    struct buffer *out, struct error *error);

#endif
