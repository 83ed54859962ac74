/* While the table is built, a row's index is its name's id in table->names. */
#include "report/table.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "report/callers.h"
#include "report/frame.h"
#include "report/modes.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* Names are looked up once for each location, so that counting a frame takes a few loads. */
struct tally {
  ARRAY(uint32_t) rows; /* those of each location in turn, innermost first */
  size_t *first_row;    /* by location, and one more for the end */
  size_t *last_sample;  /* by row: the last sample counted towards it, plus one */
  bool *is_kernel;      /* by label set */
  uint32_t unknown_row;
  struct buffer text;
};

static bool name_locations(const struct profile *profile, struct table *table,
                           struct tally *tally) {
  tally->first_row = memory_alloc((profile->locations.count + 1) * sizeof(size_t));
  if (tally->first_row == NULL || !ARRAY_RESERVE(&tally->rows, profile->locations.count + 1))
    return false;
  for (size_t i = 0; i < profile->locations.count; i++) {
    const struct location *location = &profile->locations.items[i];
    for (uint32_t line = 0; line == 0 || line < location->line_count; line++) {
      const char *name = frame_name(profile, location, line, &tally->text);
      const int row = name == NULL ? -ENOMEM : profile_add_string(table->names, name);
      if (row < 0 || !ARRAY_PUSH(&tally->rows, (uint32_t)row))
        return false;
    }
    tally->first_row[i + 1] = tally->rows.count;
  }
  return true;
}

static bool create_rows(struct table *table, struct tally *tally) {
  const int unknown_row = profile_add_string(table->names, "[unknown]");
  const size_t count = table->names->strings.count;
  if (unknown_row < 0 || count == 0)
    return false;
  tally->last_sample = memory_alloc(count * sizeof(size_t));
  if (tally->last_sample == NULL || !ARRAY_RESERVE(&table->rows, count))
    return false;
  tally->unknown_row = (uint32_t)unknown_row;
  for (size_t i = 0; i < count; i++)
    table->rows.items[i] = (struct table_row){.name = table->names->strings.items[i]};
  table->rows.count = count;
  return true;
}

static bool find_modes(const struct profile *profile, struct tally *tally) {
  tally->is_kernel = memory_alloc(profile->label_sets.count);
  for (uint32_t i = 0; tally->is_kernel != NULL && i < profile->label_sets.count; i++)
    tally->is_kernel[i] = modes_is_kernel(profile, i);
  return tally->is_kernel != NULL;
}

static void count_sample(const struct profile *profile, size_t sample, int64_t value,
                         struct table *table, struct tally *tally) {
  struct table_row *rows = table->rows.items;
  const uint32_t depth = profile->samples.items[sample].depth;
  add_saturating(&table->total, value == INT64_MIN ? INT64_MAX : imaxabs(value));
  if (depth == 0) {
    add_saturating(&rows[tally->unknown_row].self, value);
    add_saturating(&rows[tally->unknown_row].cumulative, value);
    return;
  }
  const uint32_t *frames = profile_frames(profile, sample);
  const int64_t kernel = tally->is_kernel[profile->samples.items[sample].label_set] ? value : 0;
  struct table_row *leaf = &rows[tally->rows.items[tally->first_row[frames[0]]]];
  table->has_kernel_time |= kernel != 0;
  add_saturating(&leaf->self, value);
  add_saturating(&leaf->kernel_self, kernel);
  for (uint32_t frame = 0; frame < depth; frame++) {
    const size_t end = tally->first_row[frames[frame] + 1];
    for (size_t i = tally->first_row[frames[frame]]; i < end; i++) {
      const uint32_t row = tally->rows.items[i];
      if (tally->last_sample[row] == sample + 1)
        continue;
      add_saturating(&rows[row].cumulative, value);
      if (kernel != 0)
        add_saturating(&rows[row].kernel_cumulative, kernel);
      tally->last_sample[row] = sample + 1;
    }
  }
}

static void drop_empty_rows(struct table *table) {
  size_t kept = 0;
  for (size_t i = 0; i < table->rows.count; i++)
    if (table->rows.items[i].self != 0 || table->rows.items[i].cumulative != 0)
      table->rows.items[kept++] = table->rows.items[i];
  table->rows.count = kept;
}

int table_build(const struct profile *profile, uint32_t type, struct table *table,
                struct error *error) {
  *table = (struct table){0};
  if (type >= profile->type_count)
    return error_set(error, EINVAL, "the profile has no sample type %" PRIu32 ": it has %" PRIu32,
                     type, profile->type_count);
  struct tally tally = {0};
  table->names = profile_create();
  bool ok = table->names != NULL && name_locations(profile, table, &tally) &&
            create_rows(table, &tally) && find_modes(profile, &tally);
  if (ok) {
    for (size_t i = 0; i < profile->samples.count; i++)
      count_sample(profile, i, profile_values(profile, i)[type], table, &tally);
    drop_empty_rows(table);
    table_sort(table, TABLE_BY_SELF);
    ok = callers_find(profile, type, table);
  }
  if (!ok)
    table_free(table);
  memory_free(tally.rows.items);
  memory_free(tally.first_row);
  memory_free(tally.last_sample);
  memory_free(tally.is_kernel);
  buffer_free(&tally.text);
  return ok ? 0 : error_no_memory(error);
}

static int compare_rows(const void *left, const void *right, void *order) {
  const struct table_row *a = left, *b = right;
  const int by_self = COMPARE(b->self, a->self);
  const int by_cumulative = COMPARE(b->cumulative, a->cumulative);
  const int by_chosen = *(const enum table_order *)order == TABLE_BY_SELF ? by_self : by_cumulative;
  return by_chosen ?: by_self ?: by_cumulative ?: strcmp(a->name, b->name);
}

void table_sort(struct table *table, enum table_order order) {
  table->order = order;
  array_sort(table->rows.items, table->rows.count, sizeof(struct table_row), compare_rows, &order);
}

void table_free(struct table *table) {
  memory_free(table->rows.items);
  profile_free(table->names);
  *table = (struct table){0};
}
