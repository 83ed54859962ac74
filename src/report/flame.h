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
  /* For the new profile and the old: its file's name or NULL, and the value of one sample of the
   * default type, or 0 to go by what the profile states. */
  const char *names[2];
  double sample_weights[2];

  bool inverted; /* the innermost functions at the root; the page can switch */

  /* If this is set, the page holds the new profile's sampled source lines and those around them.
   * It gives one line, which must last until the next call, or NULL. It is called for one file
   * after another, with rising lines. */
  const char *(*read_source)(void *context, const char *path, uint32_t line);
  void *source_context;
};

/* These append to `out`. Negative values, which have no width, are left out with a remark. They
 * fail with -ENOMEM, -E2BIG, or -EINVAL if the old profile lacks the new one's default type. */
int flame_write_html(const struct profile *profile, const struct flame_options *options,
                     struct buffer *out, struct error *error);
int flame_write_svg(const struct profile *profile, const struct flame_options *options,
                    struct buffer *out, struct error *error);

/* The page without a profile. It shows the one that the browser has kept from an earlier answer:
 * see flame_page/kept.js. */
void flame_write_html_shell(struct buffer *out);

#endif
