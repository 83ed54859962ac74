/* All that the command writes to stdout and stderr. */
#include "base/file.h"
#include "base/utf8.h"
#include "cli/command.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments) {
  static const char NO_MEMORY[] = "cpuprof: out of memory\n";
  struct buffer line = {0};
  buffer_puts(&line, "cpuprof: ");
  buffer_vprintf(&line, format, arguments);
  utf8_make_tail_harmless(&line, 0);
  buffer_putc(&line, '\n');
  progress_end();
  if (line.failed)
    file_write_all(STDERR_FILENO, NO_MEMORY, strlen(NO_MEMORY));
  else
    file_write_all(STDERR_FILENO, line.data, line.size);
  buffer_free(&line);
}

void command_warn(const char *format, ...) {
  va_list values;
  va_start(values, format);
  say(format, values);
  va_end(values);
}

int command_fail(const char *format, ...) {
  va_list values;
  va_start(values, format);
  say(format, values);
  va_end(values);
  return STATUS_FAILURE;
}

int command_no_memory(void) { return command_fail("out of memory"); }

int command_usage_error(const struct arguments *arguments, const char *format, ...) {
  va_list values;
  va_start(values, format);
  say(format, values);
  va_end(values);
  struct buffer hint = {0};
  if (arguments != NULL)
    buffer_printf(&hint, "Usage: cpuprof %s %s\nTry 'cpuprof %s --help'.\n",
                  arguments->command->name, arguments->command->synopsis, arguments->command->name);
  else
    buffer_puts(&hint, "Usage: cpuprof COMMAND [OPTION...] [ARGUMENT...]\nTry 'cpuprof --help'.\n");
  file_write_all(STDERR_FILENO, hint.data, hint.size);
  buffer_free(&hint);
  return STATUS_USAGE;
}

int command_print(struct buffer *text) {
  progress_end();
  const int result = text->failed ? -ENOMEM : file_write_all(STDOUT_FILENO, text->data, text->size);
  buffer_free(text);
  if (result == 0 || result == -EPIPE)
    return STATUS_OK;
  return command_fail("cannot write to standard output: %s", strerror(-result));
}

bool terminal_has_colour(int fd) {
  const char *refusal = getenv("NO_COLOR");
  const char *kind = getenv("TERM");
  return isatty(fd) && (refusal == NULL || refusal[0] == '\0') &&
         (kind == NULL || strcmp(kind, "dumb") != 0);
}
