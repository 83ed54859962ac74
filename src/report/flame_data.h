/* Writes the page's data, which is JSON. flame_page/data.js describes it.
 *
 * A comma follows every item, until the end of its list takes the last one back. When memory runs
 * out, `out` fails. */
#ifndef CPUPROF_REPORT_FLAME_DATA_H
#define CPUPROF_REPORT_FLAME_DATA_H

#include "report/flame_stacks.h"

struct flame_data {
  struct flame_stacks stacks;
  struct profile *strings; /* only its strings are used */
  struct buffer *out;
};

/* ---- flame_data.c ---- */

void flame_data_end_list(struct buffer *out, const char *ending);
void flame_data_text(struct buffer *out, const char *text);

/* These append to a packed list of numbers, which the caller puts in quotes. A string goes by its
 * index among data->strings, and may be NULL. */
void flame_data_pack(struct buffer *out, uint64_t number);
void flame_data_pack_string(struct flame_data *data, const char *text);

/* Packs how many items a list shares at its start with the one before, how many follow, and those.
 */
void flame_data_pack_list(struct buffer *out, const uint32_t *items, uint32_t count,
                          const uint32_t *before, uint32_t before_count);

/* ---- flame_timeline.c and flame_source.c: each writes its member, if there is anything in it. */

void flame_data_timeline(struct flame_data *data);
void flame_data_source(struct flame_data *data, const struct flame_options *options);

#endif
