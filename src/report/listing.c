#include "report/listing.h"

#include "base/memory.h"

#include <string.h>

/* What is kept for each row while the listing is built. */
struct row_state {
  uint32_t heading;
  size_t last_sample; /* the last one counted towards it, plus one */
};

struct tally {
  struct listing *listing;
  ARRAY(struct row_state) states;
  struct hash_index index;
  uint32_t *row_of_line; /* by the profile's line: its row plus one, or 0 */
};

/* Strings are interned, so their addresses identify them. Returns the row plus one, or 0. */
static uint32_t row_intern(struct tally *tally, struct listing_row row) {
  const uint64_t key[] = {(uintptr_t)row.name, (uintptr_t)row.file,
                          row.is_heading ? UINT64_MAX : row.line};
  const uint64_t hash = hash_bytes(key, sizeof key, 0);
  const uint32_t count = (uint32_t)tally->listing->rows.count;
  for (uint32_t probe = 0, item;
       count > 0 && hash_index_next(&tally->index, hash, &probe, &item);) {
    const struct listing_row *known = &tally->listing->rows.items[item];
    if (known->name == row.name && known->file == row.file && known->is_heading == row.is_heading &&
        (row.is_heading || known->line == row.line))
      return item + 1;
  }
  const bool ok = hash_index_add(&tally->index, hash, count) &&
                  ARRAY_PUSH(&tally->states, (struct row_state){.heading = count}) &&
                  ARRAY_PUSH(&tally->listing->rows, row);
  return ok ? count + 1 : 0;
}

static bool create_rows(const struct profile *profile, const bool *chosen, struct tally *tally) {
  for (size_t i = 0; i < profile->lines.count; i++) {
    const struct line *line = &profile->lines.items[i];
    if (!chosen[line->function])
      continue;
    const struct function *function = &profile->functions.items[line->function];
    const char *name = profile_function_name(profile, function);
    const char *file = profile_string(profile, function->file);
    const uint32_t heading = row_intern(
        tally, (struct listing_row){
                   .name = name, .file = file, .is_heading = true, .line = function->start_line});
    if (heading == 0)
      return false;
    const uint32_t row =
        row_intern(tally, (struct listing_row){.name = name, .file = file, .line = line->line});
    if (row == 0)
      return false;
    tally->states.items[row - 1].heading = heading - 1;
    tally->row_of_line[i] = row;
  }
  return true;
}

static void count_row(struct tally *tally, uint32_t row, size_t sample, int64_t value,
                      bool is_innermost) {
  if (is_innermost)
    add_saturating(&tally->listing->rows.items[row].self, value);
  if (tally->states.items[row].last_sample != sample + 1)
    add_saturating(&tally->listing->rows.items[row].cumulative, value);
  tally->states.items[row].last_sample = sample + 1;
}

static void count_sample(const struct profile *profile, size_t sample, struct tally *tally) {
  const int64_t value = profile_values(profile, sample)[profile->default_type];
  for (uint32_t frame = 0; frame < profile->samples.items[sample].depth; frame++) {
    const struct location *location =
        &profile->locations.items[profile_frames(profile, sample)[frame]];
    for (uint32_t i = 0; i < location->line_count; i++) {
      const uint32_t row = tally->row_of_line[location->first_line + i];
      if (row == 0)
        continue;
      count_row(tally, row - 1, sample, value, frame == 0 && i == 0);
      count_row(tally, tally->states.items[row - 1].heading, sample, value, frame == 0 && i == 0);
    }
  }
}

static int compare_rows(const void *left, const void *right, void *context) {
  (void)context;
  const struct listing_row *a = left, *b = right;
  if (a->function_cumulative != b->function_cumulative)
    return a->function_cumulative > b->function_cumulative ? -1 : 1;
  if (a->name != b->name)
    return strcmp(a->name, b->name);
  if (a->file != b->file)
    return strcmp(a->file, b->file);
  return COMPARE(b->is_heading, a->is_heading) ?: COMPARE(a->line, b->line);
}

static void arrange_rows(const struct tally *tally) {
  struct listing_row *rows = tally->listing->rows.items;
  for (size_t i = 0; i < tally->states.count; i++)
    rows[i].function_cumulative = rows[tally->states.items[i].heading].cumulative;
  size_t kept = 0;
  for (size_t i = 0; i < tally->states.count; i++)
    if (rows[i].function_cumulative != 0 && (rows[i].self != 0 || rows[i].cumulative != 0))
      rows[kept++] = rows[i];
  tally->listing->rows.count = kept;
  array_sort(rows, kept, sizeof *rows, compare_rows, NULL);
}

int listing_build(const struct profile *profile, const bool *chosen, struct listing *listing,
                  struct error *error) {
  *listing = (struct listing){0};
  struct tally tally = {.listing = listing,
                        .row_of_line = memory_alloc((profile->lines.count + 1) * sizeof(uint32_t))};
  const bool ok = tally.row_of_line != NULL && create_rows(profile, chosen, &tally);
  if (ok && tally.states.count > 0) {
    for (size_t i = 0; i < profile->samples.count; i++)
      count_sample(profile, i, &tally);
    arrange_rows(&tally);
  }
  memory_free(tally.states.items);
  memory_free(tally.row_of_line);
  hash_index_free(&tally.index);
  return ok ? 0 : error_no_memory(error);
}
