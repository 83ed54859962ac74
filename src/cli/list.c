/* cpuprof list: a function's source lines, with what each cost. */
#include "base/memory.h"
#include "base/utf8.h"
#include "cli/filter.h"
#include "cli/input.h"
#include "cli/list_asm.h"
#include "cli/source_code.h"
#include "report/listing.h"
#include "report/render.h"
#include "report/text.h"

#include <string.h>
#include <unistd.h>

enum { CONTEXT_LINES = 3 };

/* Writes the lines that cost nothing, from `first` to before `end`, if the source has them. */
static void write_context(struct source_code *source, uint64_t first, uint64_t end,
                          const struct render_style *style, struct buffer *out) {
  for (uint64_t line = first; line < end && source_code_seek(source, line); line++) {
    render_values(style, 0, 0, true, out);
    buffer_printf(out, "%5u", (unsigned)line);
    source_code_append(source->text, out);
    buffer_putc(out, '\n');
  }
}

static void write_lines(struct source_code *source, const struct listing_row *rows, size_t count,
                        const struct render_style *style, struct buffer *out) {
  uint64_t next = 1; /* the first line not yet shown */
  for (size_t i = 0; i < count; i++) {
    const uint64_t line = rows[i].line;
    if (line > 0) {
      const uint64_t first = line > next + CONTEXT_LINES ? line - CONTEXT_LINES : next;
      if (first > next && next > 1 && source->file != NULL) {
        render_values(style, 0, 0, true, out);
        buffer_puts(out, "  ...\n");
      }
      write_context(source, first, line, style, out);
    }
    render_values(style, rows[i].self, rows[i].cumulative, true, out);
    if (line == 0) {
      buffer_puts(out, "    ?  (no line is known)\n");
      continue;
    }
    buffer_printf(out, "%5u", (unsigned)line);
    if (source_code_seek(source, line))
      source_code_append(source->text, out);
    buffer_putc(out, '\n');
    next = line + 1 + CONTEXT_LINES;
    if (i + 1 < count && rows[i + 1].line < next)
      next = rows[i + 1].line;
    write_context(source, line + 1, next, style, out);
  }
}

/* `rows` is a heading and its lines. */
static void write_function(const struct arguments *arguments, const struct listing_row *rows,
                           size_t count, const struct render_style *style, struct buffer *out) {
  const bool has_file = rows->file[0] != '\0';
  struct source_code source = source_code_open(arguments, rows->file);
  render_values(style, rows->self, rows->cumulative, false, out);
  text_style(out, style->colour, TEXT_BOLD);
  utf8_append_harmless(out, rows->name);
  text_style(out, style->colour, TEXT_PLAIN);
  buffer_puts(out, has_file ? " in " : "");
  utf8_append_harmless(out, rows->file);
  if (source.file == NULL)
    buffer_puts(out, has_file ? " (not found: see --source-dir)"
                              : " (no source: build with -g, or see --binary and --debug-dir)");
  buffer_putc(out, '\n');
  write_lines(&source, rows + 1, count - 1, style, out);
  source_code_close(&source);
}

static int print_listing(const struct arguments *arguments, const struct profile *profile,
                         const struct listing *listing) {
  const struct render_style style = render_style_of(profile, terminal_has_colour(STDOUT_FILENO));
  struct buffer text = {0};
  render_heading(profile, &style, &text);
  render_titles(&style, " line  source", &text);
  const struct listing_row *rows = listing->rows.items;
  for (size_t first = 0, end = 0; first < listing->rows.count; first = end) {
    for (end = first + 1; end < listing->rows.count && !rows[end].is_heading;)
      end++;
    buffer_puts(&text, first > 0 ? "\n" : "");
    write_function(arguments, rows + first, end - first, &style, &text);
  }
  return command_print(&text);
}

static bool functions_choose_by_name(const struct profile *profile, const char *name,
                                     bool *chosen) {
  bool has_any = false;
  for (size_t i = 0; i < profile->functions.count; i++) {
    chosen[i] = strcmp(profile_function_name(profile, &profile->functions.items[i]), name) == 0 ||
                strcmp(profile_string(profile, profile->functions.items[i].full_name), name) == 0;
    has_any |= chosen[i];
  }
  return has_any;
}

/* Chooses all overloads of this name, or else the one that reports show so, or else all functions
 * that match it as a pattern. Returns an exit status. */
static int functions_choose(const struct arguments *arguments, struct profile **shown,
                            bool *chosen) {
  const char *text = arguments->operands[0];
  const bool is_whole_name = functions_choose_by_name(*shown, text, chosen);
  const int status = view_apply(arguments, VIEW_LINES, shown, NULL);
  const struct profile *profile = *shown;
  if (status != STATUS_OK || is_whole_name || functions_choose_by_name(profile, text, chosen))
    return status;
  struct pattern pattern;
  pattern_compile(&pattern, text);
  for (size_t i = 0; i < profile->functions.count; i++) {
    const struct function *function = &profile->functions.items[i];
    chosen[i] =
        pattern_matches(&pattern, profile_string(profile, function->full_name ?: function->name));
  }
  pattern_free(&pattern);
  return STATUS_OK;
}

static int list_functions(const struct arguments *arguments, struct profile **profile) {
  bool *chosen = memory_alloc((*profile)->functions.count + 1);
  struct listing listing = {0};
  struct error error;
  int status = chosen != NULL ? functions_choose(arguments, profile, chosen) : command_no_memory();
  if (status == STATUS_OK && listing_build(*profile, chosen, &listing, &error) < 0)
    status = command_fail("%s", error.text);
  if (status == STATUS_OK && listing.rows.count == 0)
    status = command_fail("no function with samples matches '%s'; 'cpuprof top' lists them",
                          arguments->operands[0]);
  if (status == STATUS_OK)
    status = option_value(arguments, "asm") != NULL ? list_asm_print(arguments, *profile, chosen)
                                                    : print_listing(arguments, *profile, &listing);
  memory_free(listing.rows.items);
  memory_free(chosen);
  return status;
}

static int list_run(const struct arguments *arguments) {
  if (arguments->operand_count < 2)
    return command_usage_error(arguments, "name a function, then a profile");
  struct profile *profile = NULL;
  int status = input_load(arguments, arguments->operands + 1, arguments->operand_count - 1,
                          INPUT_LINES, &profile);
  if (status == STATUS_OK)
    status = view_choose_frames(arguments, &profile) ?: list_functions(arguments, &profile);
  profile_free(profile);
  return status;
}

const struct command list_command = {
    .name = "list",
    .synopsis = "[OPTION...] FUNCTION FILE...",
    .summary = "Show a function's source lines, with what each cost",
    .details = "FUNCTION is a whole name, or else a part of one or a regular expression.\n",
    .options =
        (const struct command_option[]){
            {"asm", 0, NULL, "show instructions between the lines, by objdump"},
            {"source-dir", 0, "FOLDER", "look for source files here first"},
            {0},
        },
    .reads_profiles = true,
    .run = list_run,
};
