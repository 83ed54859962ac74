/* cpuprof flame: profiles in, a flame graph out. */
#include "report/flame.h"
#include "base/file.h"
#include "cli/input.h"
#include "cli/source_code.h"
#include "format/format.h"

#include <string.h>

struct sources {
  const struct arguments *arguments;
  const char *path; /* of the file that is being read */
  struct source_code code;
  size_t wanted, found; /* files */
};

static const char *read_source(void *context, const char *path, uint32_t line) {
  struct sources *sources = context;
  if (sources->path == NULL || strcmp(sources->path, path) != 0) {
    source_code_close(&sources->code);
    sources->path = path;
    sources->code = source_code_open(sources->arguments, path);
    sources->wanted++;
    sources->found += sources->code.file != NULL;
  }
  return source_code_seek(&sources->code, line) ? sources->code.text : NULL;
}

static bool wants_source(const struct arguments *arguments) {
  return option_value(arguments, "source") != NULL;
}

static void tell_of_sources(const struct sources *sources) {
  if (sources->wanted == 0)
    command_warn("the profile has no source lines: build with -g, or see --binary and --debug-dir");
  else if (sources->found < sources->wanted)
    command_warn("the page has lines of %zu source files out of %zu; for the rest see --source-dir",
                 sources->found, sources->wanted);
}

static int write_graph(const struct arguments *arguments, const struct profile *profile,
                       const char *path) {
  struct sources sources = {.arguments = arguments};
  const struct flame_options options = {.title = option_value(arguments, "title"),
                                        .inverted = option_value(arguments, "inverted") != NULL,
                                        .read_source = wants_source(arguments) ? read_source : NULL,
                                        .source_context = &sources};
  progress_show("Drawing %s", basename(path));
  struct buffer bytes = {0};
  struct error error;
  int result = format_of_path(path) == FORMAT_SVG
                   ? flame_write_svg(profile, &options, &bytes, &error)
                   : flame_write_html(profile, &options, &bytes, &error);
  if (result == 0)
    result = file_write(path, bytes.data, bytes.size, &error);
  buffer_free(&bytes);
  source_code_close(&sources.code);
  progress_end();
  if (result == 0 && wants_source(arguments))
    tell_of_sources(&sources);
  return result < 0 ? command_fail("%s", error.text) : STATUS_OK;
}

static int flame_run(const struct arguments *arguments) {
  const char *path = option_value(arguments, "output");
  if (path == NULL || (format_of_path(path) != FORMAT_HTML && format_of_path(path) != FORMAT_SVG))
    return command_usage_error(arguments, "name the file to write: -o OUT.html or -o OUT.svg");
  if (wants_source(arguments) && format_of_path(path) != FORMAT_HTML)
    return command_usage_error(arguments, "--source needs a page: -o OUT.html");
  if (!wants_source(arguments) && option_value(arguments, "source-dir") != NULL)
    return command_usage_error(arguments, "add --source to put source lines into the page");
  struct profile *profile = NULL;
  int status = input_load_for_report(arguments, arguments->operands, arguments->operand_count,
                                     INPUT_LINES, VIEW_GRAPH, &profile);
  if (status == STATUS_OK)
    status = write_graph(arguments, profile, path);
  profile_free(profile);
  return status;
}

const struct command flame_command = {
    .name = "flame",
    .synopsis = "[OPTION...] FILE... -o OUT.html|OUT.svg",
    .summary = "Draw a flame graph",
    .details =
        "HTML is one page that works offline, with a timeline, search, a table of functions\n"
        "and their callers. SVG is a still picture for a README.\n",
    .options =
        (const struct command_option[]){
            {"output", 'o', "OUT", "the file to write, ending in .html or .svg"},
            {"title", 0, "TEXT", "the heading, in place of the profile's title or program"},
            {"inverted", 0, NULL, "put the innermost functions at the root"},
            {"source", 0, NULL, "put the sampled source lines into the page"},
            {"source-dir", 0, "FOLDER", "look for source files here first"},
            {0},
        },
    .reads_profiles = true,
    .run = flame_run,
};
