#include "report/render.h"

#include "base/utf8.h"
#include "report/callers.h"
#include "report/frame.h"
#include "report/losses.h"
#include "report/text.h"

#include <inttypes.h>
#include <string.h>

enum { VALUE_WIDTH = 11, PERCENT_WIDTH = 7, HOT_ONE_IN = 5, WARM_ONE_IN = 20 };

struct render_style render_style_of(const struct profile *profile, bool colour) {
  struct render_style style = {
      .unit = profile_string(profile, profile->types[profile->default_type].unit),
      .colour = colour};
  for (size_t i = 0; i < profile->samples.count; i++) {
    const int64_t value = profile_values(profile, i)[profile->default_type];
    add_saturating(&style.total, value == INT64_MIN ? INT64_MAX : imaxabs(value));
  }
  return style;
}

void render_heading(const struct profile *profile, const struct render_style *style,
                    struct buffer *out) {
  text_style(out, style->colour, TEXT_BOLD);
  buffer_puts(out, "Total ");
  utf8_append_harmless(out, profile_string(profile, profile->types[profile->default_type].type));
  buffer_puts(out, ": ");
  text_quantity(out, style->total, style->unit, 0);
  if (style->unit[0] != '\0' && !text_shows_unit(style->unit) &&
      strcmp(style->unit, "count") != 0) {
    buffer_putc(out, ' ');
    utf8_append_harmless(out, style->unit);
  }
  if (profile->duration_ns > 0) {
    buffer_puts(out, " in ");
    text_quantity(out, profile->duration_ns, "nanoseconds", 0);
  }
  text_style(out, style->colour, TEXT_PLAIN);
  buffer_putc(out, '\n');
  struct losses losses;
  losses_find(profile, profile->default_type, &losses);
  for (size_t i = 0; i < losses.measured; i++)
    buffer_printf(out, "%s\n", losses.texts[i]);
  text_style(out, style->colour, TEXT_DIM);
  for (size_t i = 0; i < profile->comments.count; i++) {
    utf8_append_harmless(out, profile_string(profile, profile->comments.items[i]));
    buffer_putc(out, '\n');
  }
  text_style(out, style->colour, TEXT_PLAIN);
  buffer_putc(out, '\n');
}

void render_titles(const struct render_style *style, const char *last, struct buffer *out) {
  text_style(out, style->colour, TEXT_BOLD);
  buffer_printf(out, "%*s %*s  %*s %*s  %s", VALUE_WIDTH, "self", PERCENT_WIDTH, "self%",
                VALUE_WIDTH, "total", PERCENT_WIDTH, "total%", last);
  text_style(out, style->colour, TEXT_PLAIN);
  buffer_putc(out, '\n');
}

static enum text_style heat(int64_t value, int64_t total) {
  if (value == 0)
    return TEXT_DIM;
  if (value > total / HOT_ONE_IN)
    return TEXT_RED;
  return value > total / WARM_ONE_IN ? TEXT_YELLOW : TEXT_PLAIN;
}

static void write_cell(const struct render_style *style, int64_t value, bool sparse,
                       struct buffer *out) {
  if (sparse && value == 0) {
    buffer_printf(out, "%*s %*s  ", VALUE_WIDTH, "", PERCENT_WIDTH, "");
    return;
  }
  text_style(out, style->colour, heat(value, style->total));
  text_quantity(out, value, style->unit, VALUE_WIDTH);
  buffer_putc(out, ' ');
  text_percent(out, value, style->total, PERCENT_WIDTH);
  text_style(out, style->colour, TEXT_PLAIN);
  buffer_puts(out, "  ");
}

void render_values(const struct render_style *style, int64_t self, int64_t total, bool sparse,
                   struct buffer *out) {
  write_cell(style, self, sparse, out);
  write_cell(style, total, sparse, out);
}

void render_kernel_share(const struct table *table, const struct table_row *row,
                         struct buffer *out) {
  const bool is_of_self = table->order == TABLE_BY_SELF && row->self != 0;
  const int64_t kernel = is_of_self ? row->kernel_self : row->kernel_cumulative;
  if (!table->has_kernel_time)
    return;
  if (kernel != 0)
    text_percent(out, kernel, is_of_self ? row->self : row->cumulative, RENDER_KERNEL_WIDTH);
  buffer_printf(out, "%*s  ", kernel != 0 ? 0 : RENDER_KERNEL_WIDTH, "");
}

void render_rows(const struct table *table, const char *title, size_t limit,
                 const struct render_style *style, struct buffer *out) {
  struct buffer last = {0};
  buffer_puts(&last, table->has_kernel_time ? RENDER_KERNEL_TITLE : "");
  utf8_append_harmless(&last, title);
  const char *titles = buffer_terminate(&last);
  render_titles(style, titles ?: "", out);
  out->failed |= titles == NULL;
  buffer_free(&last);
  for (size_t i = 0; i < table->rows.count && i < limit; i++) {
    const struct table_row *row = &table->rows.items[i];
    render_values(style, row->self, row->cumulative, false, out);
    render_kernel_share(table, row, out);
    callers_append_name(out, row);
    buffer_putc(out, '\n');
  }
}

int render_table(const struct profile *profile, struct buffer *out, struct error *error) {
  struct table table;
  const int result = table_build(profile, profile->default_type, &table, error);
  if (result < 0)
    return result;
  const struct render_style style = render_style_of(profile, false);
  render_heading(profile, &style, out);
  render_rows(&table, "function", SIZE_MAX, &style, out);
  table_free(&table);
  return out->failed ? error_no_memory(error) : 0;
}
