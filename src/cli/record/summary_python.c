#include "cli/record/summary_python.h"

#include "base/memory.h"
#include "cli/record/summary_cells.h"
#include "report/languages.h"
#include "report/table.h"

#include <inttypes.h>
#include <string.h>

enum { LIBRARIES_SHOWN = 3 };

static void put_place(struct buffer *text, const char *words, const char *file, uint32_t line) {
  if (file[0] == '\0')
    return;
  buffer_puts(text, words);
  summary_put_name(text, basename(file));
  buffer_printf(text, ":%" PRIu32, line);
}

static void put_library_calls(struct buffer *text, const struct library_calls *calls,
                              const char *function, int64_t total, const char *unit) {
  size_t shown = 0;
  for (size_t i = 0; i < calls->all.count && shown < LIBRARIES_SHOWN; i++) {
    const struct library_call *call = &calls->all.items[i];
    if (call->value < total / 100 || strcmp(call->function, function) != 0)
      continue;
    shown++;
    summary_put_share(text, call->value, total, unit);
    buffer_printf(text, "%22sin ", "");
    summary_put_name(text, basename(call->library));
    put_place(text, ", from ", call->file, call->line);
    put_place(text, " under ", call->user_file, call->user_line);
    buffer_putc(text, '\n');
  }
}

bool summary_put_python(struct buffer *text, struct profile *profile, int64_t total,
                        const char *unit) {
  struct library_calls calls = {0};
  struct table table = {0};
  struct profile *python = languages_has_python(profile) &&
                                   languages_find_calls(profile, profile->default_type, &calls) &&
                                   calls.python_value > total / 20
                               ? languages_keep(profile, true)
                               : NULL;
  if (python != NULL && table_build(python, python->default_type, &table, NULL) == 0)
    buffer_printf(text, "\n%18s%18s  Python function (--frames python)\n", "self", "total");
  for (size_t i = 0; i < table.rows.count && i < SUMMARY_FUNCTIONS && table.rows.items[i].self != 0;
       i++) {
    summary_put_share(text, table.rows.items[i].self, total, unit);
    summary_put_share(text, table.rows.items[i].cumulative, total, unit);
    buffer_puts(text, "  ");
    summary_put_name(text, table.rows.items[i].name);
    buffer_putc(text, '\n');
    put_library_calls(text, &calls, table.rows.items[i].name, total, unit);
  }
  const bool is_most = table.rows.count > 0 && calls.python_value > total / 2;
  table_free(&table);
  profile_free(python);
  memory_free(calls.all.items);
  return is_most;
}
