/* cpuprof flame: profiles in, a flame graph out. */
#include "report/flame.h"
#include "base/file.h"
#include "cli/input.h"
#include "format/format.h"

#include <string.h>

static int write_graph(const struct arguments *arguments, const struct profile *profile,
                       const char *path) {
  const struct flame_options options = {.title = option_value(arguments, "title"),
                                        .inverted = option_value(arguments, "inverted") != NULL};
  progress_show("Drawing %s", basename(path));
  struct buffer bytes = {0};
  struct error error;
  int result = format_of_path(path) == FORMAT_SVG
                   ? flame_write_svg(profile, &options, &bytes, &error)
                   : flame_write_html(profile, &options, &bytes, &error);
  if (result == 0)
    result = file_write(path, bytes.data, bytes.size, &error);
  buffer_free(&bytes);
  progress_end();
  return result < 0 ? command_fail("%s", error.text) : STATUS_OK;
}

static int flame_run(const struct arguments *arguments) {
  const char *path = option_value(arguments, "output");
  if (path == NULL || (format_of_path(path) != FORMAT_HTML && format_of_path(path) != FORMAT_SVG))
    return command_usage_error(arguments, "name the file to write: -o OUT.html or -o OUT.svg");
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
    .details = "HTML is one page that works offline, with zoom, search, an inverted view and a\n"
               "choice of process, thread and sample type. SVG is a still picture for a README.\n",
    .options =
        (const struct command_option[]){
            {"output", 'o', "OUT", "the file to write, ending in .html or .svg"},
            {"title", 0, "TEXT", "the heading, in place of the profile's title or program"},
            {"inverted", 0, NULL, "put the innermost functions at the root"},
            {0},
        },
    .reads_profiles = true,
    .run = flame_run,
};
