/* cpuprof spans: how long the spans of each name took, and why the slow ones were slow. */
#include "base/clock.h"
#include "base/utf8.h"
#include "cli/input.h"
#include "cli/range.h"
#include "format/json_string.h"
#include "report/render.h"
#include "report/span_table.h"
#include "report/text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { DEFAULT_ROWS = 20, COUNT_WIDTH = 10, LENGTH_WIDTH = 11 };

/* The share of the slow spans' time in which a CPU profile has no samples, if that is much. */
static int percent_off_cpu(const struct profile *profile, const struct span_cause *cause) {
  const int64_t off_ns = cause->slow_ns - cause->sampled_ns;
  return profile_find_type(profile, "cpu", "nanoseconds") >= 0 && off_ns > cause->slow_ns / 3 &&
                 off_ns / 10 > profile->period
             ? (int)(100 * (double)off_ns / (double)cause->slow_ns + 0.5)
             : 0;
}

static void write_cause(const struct profile *profile, const struct span_cause *cause,
                        struct buffer *out) {
  if (cause->function != NULL) {
    buffer_printf(out, "%*s  the %" PRId64 " slow: %.0f%% in ", COUNT_WIDTH, "", cause->slow_count,
                  100 * cause->slow_share);
    utf8_append_harmless(out, cause->function);
    if (cause->ordinary_share >= 0)
      buffer_printf(out, ", against %.0f%% of the others", 100 * cause->ordinary_share);
    buffer_putc(out, '\n');
  }
  if (percent_off_cpu(profile, cause) > 0)
    buffer_printf(out,
                  "%*s  for %d%% of their time the slow ones did not run: record --wall shows "
                  "where they waited\n",
                  COUNT_WIDTH, "", percent_off_cpu(profile, cause));
}

/* From the profile's start, or without an origin in Unix seconds. */
static void write_moment(struct buffer *out, int64_t time_ns, int64_t origin_ns) {
  if (origin_ns < 0)
    buffer_printf(out, "%" PRId64 ".%06" PRId64, time_ns / NS_PER_S,
                  time_ns % NS_PER_S / NS_PER_US);
  else
    text_offset(out, MAX(time_ns - origin_ns, 0));
}

static void write_row(const struct profile *profile, const struct span_row *row, int64_t origin_ns,
                      bool colour, struct buffer *out) {
  const int64_t lengths_ns[] = {row->median_ns, row->p99_ns, span_length_ns(row->slowest)};
  buffer_printf(out, "%*" PRId64, COUNT_WIDTH, row->count);
  for (size_t i = 0; i < COUNT_OF(lengths_ns); i++) {
    buffer_putc(out, ' ');
    text_quantity(out, lengths_ns[i], "nanoseconds", LENGTH_WIDTH);
  }
  buffer_puts(out, "  ");
  utf8_append_harmless(out, row->name);
  if (row->open_count > 0)
    buffer_printf(out, " (and %" PRId64 " unfinished)", row->open_count);
  buffer_putc(out, '\n');
  text_style(out, colour, TEXT_DIM);
  write_cause(profile, &row->cause, out);
  if (row->cause.slow_count > 0) {
    buffer_printf(out, "%*s  the slowest%s: --since ", COUNT_WIDTH, "",
                  row->slowest->is_open ? " is unfinished" : "");
    write_moment(out, row->slowest->begin_ns, origin_ns);
    buffer_puts(out, " --until ");
    write_moment(out, MIN(row->slowest->end_ns, INT64_MAX - NS_PER_US) + NS_PER_US - 1, origin_ns);
    buffer_printf(out, " --label thread_id=%d\n", row->slowest->tid);
  }
  text_style(out, colour, TEXT_PLAIN);
}

static void write_text(const struct profile *profile, int64_t origin_ns,
                       const struct span_table *table, size_t limit, struct buffer *out) {
  const struct render_style style = render_style_of(profile, terminal_has_colour(STDOUT_FILENO));
  render_heading(profile, &style, out);
  text_style(out, style.colour, TEXT_BOLD);
  buffer_printf(out, "%*s %*s %*s %*s  span", COUNT_WIDTH, "count", LENGTH_WIDTH, "median",
                LENGTH_WIDTH, "99%", LENGTH_WIDTH, "slowest");
  text_style(out, style.colour, TEXT_PLAIN);
  buffer_putc(out, '\n');
  for (size_t i = 0; i < table->rows.count && i < limit; i++)
    write_row(profile, &table->rows.items[i], origin_ns, style.colour, out);
  if (table->rows.count > limit)
    buffer_printf(out, "\nShowing %zu of %zu names; -n 0 shows all.\n", limit, table->rows.count);
}

static void write_json(const struct span_table *table, size_t limit, struct buffer *out) {
  buffer_puts(out, "{\"unit\": \"nanoseconds\", \"spans\": [");
  for (size_t i = 0; i < table->rows.count && i < limit; i++) {
    const struct span_row *row = &table->rows.items[i];
    buffer_puts(out, i > 0 ? ",\n  {\"name\": " : "\n  {\"name\": ");
    json_string_append(out, row->name);
    buffer_printf(out,
                  ", \"count\": %" PRId64 ", \"unfinished\": %" PRId64 ", \"median\": %" PRId64
                  ", \"p99\": %" PRId64 ", \"slowest\": %" PRId64 ", \"slowest_began\": %" PRId64
                  ", \"slowest_thread_id\": %d, \"slow\": %" PRId64,
                  row->count, row->open_count, row->median_ns, row->p99_ns,
                  span_length_ns(row->slowest), row->slowest->begin_ns, row->slowest->tid,
                  row->cause.slow_count);
    if (row->cause.function != NULL) {
      buffer_puts(out, ", \"function\": ");
      json_string_append(out, row->cause.function);
      buffer_printf(out, ", \"function_percent\": %.0f", 100 * row->cause.slow_share);
    }
    buffer_putc(out, '}');
  }
  buffer_puts(out, "\n]}\n");
}

static int print_spans(const struct arguments *arguments, const struct profile *profile,
                       size_t limit, bool as_json) {
  if (!timeline_exists(profile))
    return range_refuse_untimed("spans");
  if (profile->timeline.spans.count == 0)
    return range_refuse_spanless();
  const bool is_cut = option_value(arguments, "since") != NULL;
  struct span_table table;
  struct buffer text = {0};
  progress_show("Adding up");
  text.failed = span_table_build(profile, limit, &table) < 0;
  if (!text.failed && as_json)
    write_json(&table, limit, &text);
  else if (!text.failed)
    write_text(profile, is_cut ? -1 : timeline_extent(profile).begin_ns, &table, limit, &text);
  span_table_free(&table);
  return command_print(&text);
}

static int spans_run(const struct arguments *arguments) {
  const bool as_json = option_value(arguments, "json") != NULL;
  long rows = as_json ? 0 : DEFAULT_ROWS;
  struct profile *profile = NULL;
  const int status = option_integer(arguments, "rows", 0, INT_MAX, &rows)
                         ?: input_load_for_report(arguments, arguments->operands,
                                                  arguments->operand_count, INPUT_NAMES, VIEW_LINES, &profile)
                         ?: print_spans(arguments, profile, rows > 0 ? (size_t)rows : SIZE_MAX, as_json);
  profile_free(profile);
  return status;
}

const struct command spans_command = {
    .name = "spans",
    .synopsis = "[OPTION...] FILE...",
    .summary = "Show how long requests took, and what sets the slow ones apart",
    .details = "A program marks its spans with cpuprof_span_begin and cpuprof_span_end. A span is\n"
               "slow if it is in the slowest 1% of its name, and lasts over twice the median.\n",
    .options =
        (const struct command_option[]){
            {"rows", 'n', "N", "show N names, or all with 0 (20)"},
            {"json", 0, NULL, "print JSON, with every name unless -n is given"},
            {0},
        },
    .reads_profiles = true,
    .run = spans_run,
};
