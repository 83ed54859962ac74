/* cpuprof convert: profiles in, one file out. */
#include "base/file.h"
#include "cli/input.h"
#include "report/output.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int write_profile(const struct profile *profile, const char *path, enum format format) {
  progress_show("Writing %s", basename(path));
  struct error error;
  struct buffer bytes = {0};
  const bool is_stdout = strcmp(path, "-") == 0;
  int result = (output_is_report(format) ? output_encode_as_it_is : output_encode)(profile, format,
                                                                                   &bytes, &error);
  if (result == 0 && !is_stdout)
    result = file_write(path, bytes.data, bytes.size, &error);
  const int status = result < 0  ? command_fail("%s", error.text)
                     : is_stdout ? command_print(&bytes)
                                 : STATUS_OK;
  buffer_free(&bytes);
  return status;
}

static int format_choose(const struct arguments *arguments, const char *path, enum format *format) {
  const char *name = option_value(arguments, "format");
  if (name == NULL) {
    *format = format_of_path(path);
    return STATUS_OK;
  }
  char sample[NAME_MAX];
  (void)snprintf(sample, sizeof sample, "x.%s", name);
  if (format_extension(sample) != sample + 1)
    return command_usage_error(arguments, "unknown format '%s': give an extension, without its dot",
                               name);
  *format = format_of_path(sample);
  return STATUS_OK;
}

static int convert_run(const struct arguments *arguments) {
  const char *path = option_value(arguments, "output");
  if (path == NULL)
    return command_usage_error(arguments, "name the file to write with -o");
  enum format format = FORMAT_PPROF_GZIP;
  int status = format_choose(arguments, path, &format);
  if (status != STATUS_OK)
    return status;
  const bool is_pprof = format == FORMAT_PPROF_GZIP || format == FORMAT_PPROF_ZSTD;
  if (is_pprof && strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
    return command_usage_error(arguments, "pprof is not text: redirect it, or give --format");
  if (format == FORMAT_FIREFOX_GZIP && strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
    return command_usage_error(arguments, "gzip is not text: redirect it, or leave out .gz");
  const bool shows_lines = is_pprof || format == FORMAT_FIREFOX || format == FORMAT_FIREFOX_GZIP ||
                           format == FORMAT_SVG || format == FORMAT_HTML;
  struct profile *profile = NULL;
  const enum view_kind kind = format == FORMAT_TABLE     ? VIEW_ROWS
                              : output_is_report(format) ? VIEW_GRAPH
                                                         : VIEW_DATA;
  status = input_load_for_report(arguments, arguments->operands, arguments->operand_count,
                                 shows_lines ? INPUT_LINES : INPUT_NAMES, kind, &profile);
  if (status == STATUS_OK)
    status = write_profile(profile, path, format);
  profile_free(profile);
  return status;
}

const struct command convert_command = {
    .name = "convert",
    .synopsis = "[OPTION...] FILE... -o OUT",
    .summary = "Merge, filter and name profiles, and write them in another format",
    .details = "The extension of OUT picks the format: .folded, .svg, .html, .cpuprofile,\n"
               ".speedscope.json, .firefox.json (also with .gz), .txt (the table by function)\n"
               "or .zst (pprof in zstd). Anything else is gzip pprof.\n",
    .options =
        (const struct command_option[]){
            {"output", 'o', "OUT", "the file to write, or '-' for standard output"},
            {"format", 0, "EXTENSION", "write this format, such as folded, whatever OUT is"},
            {0},
        },
    .reads_profiles = true,
    .run = convert_run,
};
