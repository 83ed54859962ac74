/* cpuprof top: the table by function. */
#include "cli/input.h"
#include "format/json_string.h"
#include "report/losses.h"
#include "report/modes.h"
#include "report/render.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { TOP_DEFAULT_ROWS = 20 };

static void write_losses(const struct profile *profile, struct buffer *out) {
  struct losses losses;
  losses_find(profile, profile->default_type, &losses);
  for (size_t i = 0; i < losses.count; i++) {
    buffer_puts(out, i > 0 ? ", " : ", \"losses\": [");
    json_string_append(out, losses.texts[i]);
  }
  if (losses.count > 0)
    buffer_putc(out, ']');
}

static void write_json(const struct profile *profile, const struct table *table, size_t limit,
                       struct buffer *out) {
  const struct value_type type = profile->types[profile->default_type];
  const bool has_modes = modes_exist(profile, true);
  buffer_puts(out, "{\"type\": ");
  json_string_append(out, profile_string(profile, type.type));
  buffer_puts(out, ", \"unit\": ");
  json_string_append(out, profile_string(profile, type.unit));
  write_losses(profile, out);
  buffer_printf(out, ", \"total\": %" PRId64 ", \"functions\": [", table->total);
  for (size_t i = 0; i < table->rows.count && i < limit; i++) {
    const struct table_row *row = &table->rows.items[i];
    buffer_puts(out, i > 0 ? ",\n  {\"name\": " : "\n  {\"name\": ");
    json_string_append(out, row->name);
    buffer_printf(out, ", \"self\": %" PRId64 ", \"total\": %" PRId64, row->self, row->cumulative);
    if (has_modes)
      buffer_printf(out, ", \"kernel_self\": %" PRId64 ", \"kernel_total\": %" PRId64,
                    row->kernel_self, row->kernel_cumulative);
    if (row->caller != NULL) {
      buffer_puts(out, ", \"under\": ");
      json_string_append(out, row->caller);
      buffer_printf(out, ", \"under_percent\": %d", row->caller_percent);
    }
    buffer_putc(out, '}');
  }
  buffer_puts(out, "\n]}\n");
}

static void write_text(const struct profile *profile, const struct table *table, const char *title,
                       size_t limit, struct buffer *out) {
  const struct render_style style = render_style_of(profile, terminal_has_colour(STDOUT_FILENO));
  render_heading(profile, &style, out);
  render_rows(table, title, limit, &style, out);
  if (table->rows.count > limit)
    buffer_printf(out, "\nShowing %zu of %zu %s; -n 0 shows all.\n", limit, table->rows.count,
                  strcmp(title, "function") == 0 ? "functions" : "rows");
}

static int print_table(const struct arguments *arguments, const struct profile *profile,
                       size_t limit, bool as_json) {
  progress_show("Adding up");
  struct table table;
  struct error error;
  if (table_build(profile, profile->default_type, &table, &error) < 0)
    return command_fail("%s", error.text);
  if (option_value(arguments, "cum") != NULL)
    table_sort(&table, TABLE_BY_CUMULATIVE);
  struct buffer text = {0};
  if (as_json)
    write_json(profile, &table, limit, &text);
  else
    write_text(profile, &table, view_row_title(arguments), limit, &text);
  table_free(&table);
  return command_print(&text);
}

static int top_run(const struct arguments *arguments) {
  const bool as_json = option_value(arguments, "json") != NULL;
  long rows = as_json ? 0 : TOP_DEFAULT_ROWS;
  struct profile *profile = NULL;
  int status = option_integer(arguments, "rows", 0, INT_MAX, &rows);
  if (status == STATUS_OK)
    status = input_load_for_report(arguments, arguments->operands, arguments->operand_count,
                                   INPUT_NAMES, VIEW_ROWS, &profile);
  if (status == STATUS_OK)
    status = print_table(arguments, profile, rows > 0 ? (size_t)rows : SIZE_MAX, as_json);
  profile_free(profile);
  return status;
}

const struct command top_command = {
    .name = "top",
    .synopsis = "[OPTION...] FILE...",
    .summary = "Show the functions that cost most",
    .details = "'self' is what a function spent itself, and 'total' includes what it called.\n"
               "Recursion counts once. Several files are merged. 'kernel' is the share of 'self', "
               "or with\n"
               "--cum of 'total', that went to system calls and page faults.\n",
    .options =
        (const struct command_option[]){
            {"rows", 'n', "N", "show N functions, or all with 0 (20)"},
            {"cum", 0, NULL, "sort by total rather than by self"},
            {"json", 0, NULL, "print JSON, with every function unless -n is given"},
            {0},
        },
    .reads_profiles = true,
    .run = top_run,
};
