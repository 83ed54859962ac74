#include "report/render.h"

#include "report/table.h"
#include "report/text.h"

#include <string.h>

enum { VALUE_WIDTH = 11, PERCENT_WIDTH = 7 };

static void write_heading(const struct profile *profile, const struct table *table,
                          struct buffer *out) {
  const struct value_type type = profile->types[profile->default_type];
  const char *unit = profile_string(profile, type.unit);
  buffer_puts(out, "Total ");
  text_harmless(out, profile_string(profile, type.type));
  buffer_puts(out, ": ");
  text_quantity(out, table->total, unit, 0);
  if (type.unit != 0 && !text_shows_unit(unit) && strcmp(unit, "count") != 0) {
    buffer_putc(out, ' ');
    text_harmless(out, unit);
  }
  if (profile->duration_ns > 0) {
    buffer_puts(out, " in ");
    text_quantity(out, profile->duration_ns, "nanoseconds", 0);
  }
  buffer_putc(out, '\n');
  for (size_t i = 0; i < profile->comments.count; i++) {
    text_harmless(out, profile_string(profile, profile->comments.items[i]));
    buffer_putc(out, '\n');
  }
  buffer_printf(out, "\n%*s %*s  %*s %*s  function\n", VALUE_WIDTH, "self", PERCENT_WIDTH, "self%",
                VALUE_WIDTH, "total", PERCENT_WIDTH, "total%");
}

static void write_cell(int64_t value, int64_t total, const char *unit, struct buffer *out) {
  text_quantity(out, value, unit, VALUE_WIDTH);
  buffer_putc(out, ' ');
  text_percent(out, value, total, PERCENT_WIDTH);
  buffer_puts(out, "  ");
}

int render_table(const struct profile *profile, struct buffer *out, struct error *error) {
  struct table table;
  const int result = table_build(profile, profile->default_type, &table, error);
  if (result < 0)
    return result;
  const char *unit = profile_string(profile, profile->types[profile->default_type].unit);
  write_heading(profile, &table, out);
  for (size_t i = 0; i < table.rows.count; i++) {
    const struct table_row *row = &table.rows.items[i];
    write_cell(row->self, table.total, unit, out);
    write_cell(row->cumulative, table.total, unit, out);
    text_harmless(out, row->name);
    buffer_putc(out, '\n');
  }
  table_free(&table);
  return out->failed ? error_no_memory(error) : 0;
}
