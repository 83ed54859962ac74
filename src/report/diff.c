#include "report/diff.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "profile/quality.h"
#include "report/losses.h"
#include "report/text.h"

#include <errno.h>
#include <math.h>
#include <string.h>

/* The highest chance that noise alone shows any function as changed. The total is allowed the same
 * chance separately. */
#define FALSE_ALARM_CHANCE 0.05

enum { OLD, NEW, SIDES };

/* A function, or the total, in both profiles. */
struct amounts {
  int64_t values[SIDES], samples[SIDES];
  bool is_in[SIDES];
};

struct comparison {
  ARRAY(struct amounts) by_name; /* indexed by the id in diff->names */
  struct amounts total;
};

static int add_table(struct comparison *comparison, struct diff *diff, const struct table *table,
                     enum table_order measure, int side, bool is_samples) {
  (is_samples ? comparison->total.samples : comparison->total.values)[side] = table->total;
  for (size_t i = 0; i < table->rows.count; i++) {
    const struct table_row *row = &table->rows.items[i];
    const int id = profile_add_string(diff->names, row->name);
    if (id < 0)
      return id;
    while (comparison->by_name.count <= (size_t)id)
      if (!ARRAY_PUSH(&comparison->by_name, (struct amounts){0}))
        return -ENOMEM;
    struct amounts *amounts = &comparison->by_name.items[id];
    amounts->is_in[side] = true;
    (is_samples ? amounts->samples : amounts->values)[side] =
        measure == TABLE_BY_SELF ? row->self : row->cumulative;
  }
  return 0;
}

static int add_profile(struct comparison *comparison, struct diff *diff,
                       const struct diff_side *given, enum table_order measure, int side) {
  const struct profile *profile = given->profile;
  const int types[] = {profile_find_type(profile, diff->type, diff->unit),
                       given->weight.value > 0 ? -1
                                               : profile_find_type(profile, "samples", "count")};
  int result = 0;
  for (size_t i = 0; i < COUNT_OF(types) && types[i] >= 0 && result == 0; i++) {
    struct table table;
    result = table_build(profile, (uint32_t)types[i], &table, NULL);
    if (result == 0)
      result = add_table(comparison, diff, &table, measure, side, i == 1);
    table_free(&table);
  }
  diff->sample_weights[side] = given->weight.value > 0
                                   ? (double)given->weight.value
                                   : sample_weight_of_noise(profile, (uint32_t)types[0]);
  return result;
}

/* With no true change, the samples of both sides are a binomial draw, split as their rates are. By
 * Chernoff's bound, a split as uneven as this one has a chance under 2 exp(-surprise), however few
 * the samples. Bonferroni's correction shares the allowed chance among the `tests`. */
static bool is_within_noise(const struct diff *diff, const struct amounts *amounts, size_t tests) {
  double counts[SIDES];
  double rates[SIDES];
  for (int side = 0; side < SIDES; side++) {
    const double value = fabs((double)amounts->values[side]);
    const double samples = (double)amounts->samples[side];
    /* Some functions get heavier samples: those in the kernel, for one. */
    rates[side] = 1 / fmax(diff->sample_weights[side], samples > 0 ? value / samples : 0);
    counts[side] = value * rates[side];
  }
  const double common_value = (counts[OLD] + counts[NEW]) / (rates[OLD] + rates[NEW]);
  double surprise = 0;
  for (int side = 0; side < SIDES; side++)
    if (counts[side] > 0)
      surprise += counts[side] * log(counts[side] / (common_value * rates[side]));
  return surprise <= log(2 * (double)tests / FALSE_ALARM_CHANCE);
}

static struct diff_row row_of(const struct diff *diff, const struct amounts *amounts,
                              const char *name, size_t tests) {
  return (struct diff_row){.name = name,
                           .old = amounts->values[OLD],
                           .new = amounts->values[NEW],
                           .is_noise = diff->knows_noise &&is_within_noise(diff, amounts, tests),
                           .is_new = !amounts->is_in[OLD]};
}

static int64_t change_of(const struct diff_row *row) {
  int64_t change;
  if (__builtin_sub_overflow(row->new, row->old, &change))
    return row->new > row->old ? INT64_MAX : -INT64_MAX;
  return change;
}

static int compare_rows(const void *left, const void *right, void *context) {
  (void)context;
  const struct diff_row *a = left, *b = right;
  const int by_change = COMPARE(fabs((double)change_of(b)), fabs((double)change_of(a)));
  return COMPARE(a->is_noise, b->is_noise) ?: by_change ?: strcmp(a->name, b->name);
}

static bool has_value(const struct amounts *amounts) {
  return amounts->values[OLD] != 0 || amounts->values[NEW] != 0;
}

static bool fill_rows(const struct comparison *comparison, struct diff *diff) {
  size_t tests = 0;
  for (size_t i = 0; i < comparison->by_name.count; i++)
    tests += has_value(&comparison->by_name.items[i]);
  diff->knows_noise = diff->sample_weights[OLD] > 0 && diff->sample_weights[NEW] > 0;
  diff->total = row_of(diff, &comparison->total, "[total]", 1);
  for (string_id id = 0; id < comparison->by_name.count; id++) {
    const struct amounts *amounts = &comparison->by_name.items[id];
    if (has_value(amounts) &&
        !ARRAY_PUSH(&diff->rows, row_of(diff, amounts, profile_string(diff->names, id), tests)))
      return false;
  }
  array_sort(diff->rows.items, diff->rows.count, sizeof(struct diff_row), compare_rows, NULL);
  return true;
}

int diff_build(struct diff_side old, struct diff_side new, enum table_order measure,
               struct diff *diff, struct error *error) {
  const struct value_type type = new.profile->types[new.profile->default_type];
  *diff = (struct diff){.old = old,
                        .new = new,
                        .type = profile_string(new.profile, type.type),
                        .unit = profile_string(new.profile, type.unit),
                        .row_title = "function",
                        .names = profile_create()};
  if (profile_find_type(old.profile, diff->type, diff->unit) < 0)
    return error_set(error, EINVAL,
                     "the old profile has no sample type %s/%s: choose one that both have with "
                     "--type",
                     diff->type, diff->unit);
  struct comparison comparison = {.total.is_in = {true, true}};
  const bool ok = diff->names != NULL && add_profile(&comparison, diff, &old, measure, OLD) == 0 &&
                  add_profile(&comparison, diff, &new, measure, NEW) == 0 &&
                  fill_rows(&comparison, diff);
  memory_free(comparison.by_name.items);
  return ok ? 0 : error_no_memory(error);
}

void diff_free(struct diff *diff) {
  memory_free(diff->rows.items);
  profile_free(diff->names);
  *diff = (struct diff){0};
}

bool diff_is_regression(const struct diff *diff, const struct diff_row *row, double percent) {
  const double growth = (double)change_of(row);
  return !row->is_noise && !row->is_new && growth * 100 > percent * fabs((double)row->old) &&
         (row == &diff->total || growth * 100 >= (double)diff->total.old);
}

/* is_within_noise ends at about sqrt(2 surprise) standard deviations. A growth g of the value v has
 * the variance v (old weight + new weight (1 + g)), and passes that mark nine times in ten if it is
 * 1.28 more of them. */
struct diff_power diff_power(const struct diff *diff, const struct diff_row *row, double percent) {
  const double tests = row == &diff->total ? 1 : (double)diff->rows.count;
  const double deviations = sqrt(2 * log(2 * tests / FALSE_ALARM_CHANCE)) + 1.28;
  const double value = fmax(fabs((double)row->old), 1), growth = percent / 100;
  const double old = deviations * deviations * diff->sample_weights[OLD] / value;
  const double new = deviations *deviations * diff->sample_weights[NEW] / value;
  return (struct diff_power){.samples = value / diff->sample_weights[OLD],
                             .least_percent = 50 * (new + sqrt(new *new + 4 * (old + new))),
                             .times_longer = (old + new * (1 + growth)) / (growth * growth)};
}

/* Makes the number that was just appended, from `start` on, begin with a plus sign. */
static void put_plus(struct buffer *out, size_t start) {
  size_t at = start;
  while (at < out->size && out->data[at] == ' ')
    at++;
  if (at > start + 1)
    out->data[at - 1] = '+';
}

static void render_row(const struct diff *diff, const struct diff_row *row, bool has_colour,
                       struct buffer *out) {
  const int64_t change = change_of(row);
  const int64_t values[] = {row->old, row->new, change};
  const bool is_coloured = has_colour && !row->is_noise && change != 0;
  size_t start = 0;
  text_style(out, is_coloured, change > 0 ? TEXT_RED : TEXT_GREEN);
  for (size_t i = 0; i < COUNT_OF(values); i++) {
    start = out->size;
    buffer_putc(out, ' ');
    text_quantity(out, values[i], diff->unit, 11);
  }
  if (change > 0)
    put_plus(out, start);
  start = out->size;
  buffer_putc(out, ' ');
  if (row->old == 0)
    buffer_printf(out, "%9s", change != 0 ? "new" : "");
  else
    text_percent(out, change, row->old, 9);
  if (change > 0 && row->old > 0)
    put_plus(out, start);
  buffer_puts(out, row->is_noise ? " ~ " : "   ");
  utf8_append_harmless(out, row->name);
  text_style(out, is_coloured, TEXT_PLAIN);
  buffer_putc(out, '\n');
}

static void render_remark(const char *side, const char *text, struct buffer *out) {
  buffer_printf(out, "%s: ", side);
  utf8_append_harmless(out, text);
  buffer_putc(out, '\n');
}

/* Says what one of the two profiles lacks. */
static void render_gaps(const struct diff *diff, const char *side, const struct profile *profile,
                        struct buffer *out) {
  struct losses losses;
  const int type = profile_find_type(profile, diff->type, NULL);
  losses_find(profile, type >= 0 ? (uint32_t)type : profile->default_type, &losses);
  for (size_t i = 0; i < losses.count; i++)
    render_remark(side, losses.texts[i], out);
  for (size_t i = 0; i < profile->comments.count; i++) {
    const char *comment = profile_string(profile, profile->comments.items[i]);
    if (quality_is_not_sampled(comment) || quality_is_range(comment))
      render_remark(side, comment, out);
  }
}

static void render_heading(const struct diff *diff, struct buffer *out) {
  utf8_append_harmless(out, diff->type);
  buffer_puts(out, diff->knows_noise ? ": ~ marks a change within sampling noise\n"
                                     : ": without sample counts, noise cannot be marked\n");
  render_gaps(diff, "old", diff->old.profile, out);
  render_gaps(diff, "new", diff->new.profile, out);
  if (diff->old.weight.value > 1 || diff->new.weight.value > 1)
    buffer_printf(out,
                  "The values are weights: one sample is taken to weigh %.0f in old and %.0f in "
                  "new (--sample-weight)\n",
                  diff->sample_weights[OLD], diff->sample_weights[NEW]);
  buffer_putc(out, '\n');
}

void diff_render(const struct diff *diff, size_t limit, bool has_colour, struct buffer *out) {
  const size_t shown = limit == 0 || limit > diff->rows.count ? diff->rows.count : limit;
  render_heading(diff, out);
  buffer_printf(out, "%12s%12s%12s%10s   ", "old", "new", "change", "");
  utf8_append_harmless(out, diff->row_title);
  buffer_putc(out, '\n');
  render_row(diff, &diff->total, has_colour, out);
  for (size_t i = 0; i < shown; i++)
    render_row(diff, &diff->rows.items[i], has_colour, out);
  if (shown < diff->rows.count)
    buffer_printf(out, "%46s   and %zu more\n", "", diff->rows.count - shown);
}
