#include "report/span_table.h"

#include "base/memory.h"
#include "profile/timeline.h"
#include "report/frame.h"
#include "report/table.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

/* A function sets slow spans apart if its share of them is higher by this much. Of functions whose
 * leads are this close, the outermost is named: it is the program's own step. */
#define LEAST_LEAD 0.2
#define SAME_LEAD 0.03
/* Fewer samples than this name no function. */
enum { LEAST_SAMPLES = 5 };

static int compare_spans(const void *left, const void *right, void *context) {
  const struct timed_span *spans = context;
  const struct timed_span *a = &spans[*(const uint32_t *)left],
                          *b = &spans[*(const uint32_t *)right];
  return COMPARE(a->name, b->name) ?: COMPARE(span_length_ns(a), span_length_ns(b));
}

static const struct timed_span *span_at(const struct profile *profile,
                                        const struct span_table *table, size_t place) {
  return &profile->timeline.spans.items[table->order[place]];
}

static int64_t percentile_ns(const struct profile *profile, const struct span_table *table,
                             const struct span_row *row, int percent) {
  __int128_t seen = 0;
  for (size_t i = row->first; i < row->end; i++) {
    const struct timed_span *span = span_at(profile, table, i);
    seen += span->is_open ? 0 : span->count;
    if (seen > 0 && seen * 100 >= (__int128_t)row->count * percent)
      return span_length_ns(span);
  }
  return 0;
}

static struct span_row row_from(const struct profile *profile, const struct span_table *table,
                                size_t first) {
  const string_id name = span_at(profile, table, first)->name;
  struct span_row row = {.name = profile_string(profile, name), .first = first, .end = first};
  for (; row.end < profile->timeline.spans.count && span_at(profile, table, row.end)->name == name;
       row.end++) {
    row.slowest = span_at(profile, table, row.end);
    add_saturating(row.slowest->is_open ? &row.open_count : &row.count, row.slowest->count);
  }
  row.median_ns = percentile_ns(profile, table, &row, 50);
  row.p99_ns = percentile_ns(profile, table, &row, 99);
  return row;
}

static int compare_rows(const void *left, const void *right, void *context) {
  (void)context;
  const struct span_row *a = left, *b = right;
  return COMPARE(span_length_ns(b->slowest), span_length_ns(a->slowest))
             ?: strcmp(a->name, b->name);
}

/* The samples inside some spans. `view` borrows all but its values from the whole profile. */
struct inside {
  struct profile view;
  struct table table;
};

static int compare_names(const void *left, const void *right, void *context) {
  (void)context;
  return strcmp(((const struct table_row *)left)->name, ((const struct table_row *)right)->name);
}

static int look_inside(const struct profile *profile, const bool *wanted, struct inside *inside) {
  inside->view = *profile;
  inside->view.values.items = timeline_sum_inside(profile, wanted);
  if (inside->view.values.items == NULL ||
      table_build(&inside->view, profile->default_type, &inside->table, NULL) < 0)
    return -ENOMEM;
  array_sort(inside->table.rows.items, inside->table.rows.count, sizeof(struct table_row),
             compare_names, NULL);
  return 0;
}

static double share_of(const struct inside *inside, const char *name) {
  const struct table *table = &inside->table;
  const size_t end =
      array_count_not_after(table->rows.items, table->rows.count, sizeof(struct table_row),
                            &(struct table_row){.name = name}, compare_names);
  return end > 0 && strcmp(table->rows.items[end - 1].name, name) == 0
             ? (double)table->rows.items[end - 1].cumulative / (double)table->total
             : 0;
}

static double lead_of(const struct inside *slow, const struct inside *ordinary, const char *name) {
  return share_of(slow, name) - share_of(ordinary, name);
}

/* The outermost function of a sample with at least this lead, or NULL. It may be in `text`. */
static const char *outermost_leader(const struct inside *slow, const struct inside *ordinary,
                                    size_t sample, double lead, struct buffer *text) {
  const struct profile *profile = &slow->view;
  for (uint32_t frame = profile->samples.items[sample].depth; frame-- > 0;) {
    const struct location *location =
        &profile->locations.items[profile_frames(profile, sample)[frame]];
    for (uint32_t line = location->line_count ?: 1; line-- > 0;) {
      const char *name = frame_name(profile, location, line, text);
      if (name != NULL && lead_of(slow, ordinary, name) >= lead)
        return name;
    }
  }
  return NULL;
}

/* Where nothing has a lead, the same code has run longer, and the hottest function is named. */
static const char *choose_function(const struct inside *slow, const struct inside *ordinary,
                                   struct buffer *text) {
  const struct table_row *hottest = slow->table.rows.items;
  double lead = 0;
  for (size_t i = 0; i < slow->table.rows.count; i++) {
    const struct table_row *row = &slow->table.rows.items[i];
    hottest = row->self > hottest->self ? row : hottest;
    lead = MAX(lead, lead_of(slow, ordinary, row->name));
  }
  if (lead < LEAST_LEAD || ordinary->table.total == 0)
    return hottest->name;
  size_t heaviest = 0;
  int64_t most = 0;
  for (size_t i = 0; i < slow->view.samples.count; i++) {
    const int64_t value = profile_values(&slow->view, i)[slow->view.default_type];
    if (value > most && outermost_leader(slow, ordinary, i, lead - SAME_LEAD, text) != NULL) {
      most = value;
      heaviest = i;
    }
  }
  return outermost_leader(slow, ordinary, heaviest, lead - SAME_LEAD, text) ?: hottest->name;
}

/* Marks the row's slow spans or its ordinary ones, and no others. */
static void mark(const struct profile *profile, const struct span_table *table,
                 struct span_row *row, bool marks_slow, bool *wanted) {
  memset(wanted, false, profile->timeline.spans.count);
  for (size_t i = row->first; i < row->end; i++) {
    const int64_t length_ns = span_length_ns(span_at(profile, table, i));
    const bool is_ordinary = length_ns - row->median_ns <= row->median_ns;
    wanted[table->order[i]] = marks_slow ? !is_ordinary && length_ns >= row->p99_ns : is_ordinary;
    if (marks_slow && wanted[table->order[i]]) {
      row->cause.slow_count++;
      add_saturating(&row->cause.slow_ns, length_ns);
    }
  }
}

static int explain(const struct profile *profile, struct span_table *table, struct span_row *row,
                   bool *wanted) {
  struct inside slow = {0}, ordinary = {0};
  struct buffer text = {0};
  mark(profile, table, row, true, wanted);
  int result = row->cause.slow_count > 0 ? look_inside(profile, wanted, &slow) : 0;
  row->cause.sampled_ns = slow.table.total;
  if (result == 0 && slow.table.rows.count > 0 &&
      slow.table.total / LEAST_SAMPLES >= profile->period) {
    mark(profile, table, row, false, wanted);
    result = look_inside(profile, wanted, &ordinary)
                 ?: profile_add_string(table->texts, choose_function(&slow, &ordinary, &text));
  }
  if (result > 0) {
    row->cause.function = profile_string(table->texts, (string_id)result);
    row->cause.slow_share = share_of(&slow, row->cause.function);
    row->cause.ordinary_share =
        ordinary.table.total > 0 ? share_of(&ordinary, row->cause.function) : -1;
  }
  buffer_free(&text);
  memory_free(slow.view.values.items);
  memory_free(ordinary.view.values.items);
  table_free(&slow.table);
  table_free(&ordinary.table);
  return result < 0 ? result : 0;
}

int span_table_build(const struct profile *profile, size_t explained, struct span_table *table) {
  const size_t count = profile->timeline.spans.count;
  *table = (struct span_table){.order = memory_alloc(count * sizeof(uint32_t)),
                               .texts = profile_create()};
  if (table->order == NULL || table->texts == NULL)
    return -ENOMEM;
  for (uint32_t i = 0; i < count; i++)
    table->order[i] = i;
  array_sort(table->order, count, sizeof(uint32_t), compare_spans, profile->timeline.spans.items);
  for (size_t first = 0; first < count; first = table->rows.items[table->rows.count - 1].end) {
    const struct span_row row = row_from(profile, table, first);
    if (!ARRAY_PUSH(&table->rows, row))
      return -ENOMEM;
  }
  array_sort(table->rows.items, table->rows.count, sizeof(struct span_row), compare_rows, NULL);
  bool *wanted = memory_alloc(count);
  int result = wanted != NULL ? 0 : -ENOMEM;
  for (size_t i = 0; i < table->rows.count && i < explained && result == 0; i++)
    result = explain(profile, table, &table->rows.items[i], wanted);
  memory_free(wanted);
  return result;
}

void span_table_free(struct span_table *table) {
  memory_free(table->rows.items);
  memory_free(table->order);
  profile_free(table->texts);
  *table = (struct span_table){.order = NULL};
}
