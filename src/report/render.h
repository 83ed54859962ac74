/* The formats that are reports rather than data. */
#ifndef CPUPROF_REPORT_RENDER_H
#define CPUPROF_REPORT_RENDER_H

#include "base/buffer.h"
#include "base/error.h"
#include "profile/profile.h"
#include "report/table.h"

/* Appends the table by function for the default sample type: a heading with the total and the
 * profile's comments, then every function by falling self value. */
int render_table(const struct profile *profile, struct buffer *out, struct error *error);

/* ---- The parts of a report, for the command ---- */

struct render_style {
  const char *unit;
  int64_t total;
  bool colour;
};

/* The style for the profile's default sample type. */
struct render_style render_style_of(const struct profile *profile, bool colour);

/* The total, any overflow, the profile's comments and an empty line. */
void render_heading(const struct profile *profile, const struct render_style *style,
                    struct buffer *out);

/* The titles of the columns that render_values fills, and of one more. */
void render_titles(const struct render_style *style, const char *last, struct buffer *out);

/* The start of a row: each value with its share of the total. Zero is left blank with `sparse`. */
void render_values(const struct render_style *style, int64_t self, int64_t total, bool sparse,
                   struct buffer *out);

/* A column that only a table with kernel time has: the kernel's share of a row's self value, or of
 * its total if the table is sorted by that or the row has nothing else. */
#define RENDER_KERNEL_TITLE "kernel  "
enum { RENDER_KERNEL_WIDTH = 6 };
void render_kernel_share(const struct table *table, const struct table_row *row,
                         struct buffer *out);

/* The titles and the table's first `limit` rows. `title` says what a row stands for. */
void render_rows(const struct table *table, const char *title, size_t limit,
                 const struct render_style *style, struct buffer *out);

#endif
