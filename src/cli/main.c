/* Picks the command that the first word names. */
#include "base/array.h"
#include "cli/command.h"
#include "cpuprof.h"

#include <string.h>

static const struct command *const commands[] = {
    &record_command, &top_command,  &tree_command,    &list_command, &flame_command,
    &spans_command,  &diff_command, &convert_command, &push_command, &doctor_command,
};

static int print_overview(void) {
  struct buffer text = {0};
  buffer_puts(&text, "Usage: cpuprof COMMAND [OPTION...] [ARGUMENT...]\n\n"
                     "Takes profiles of native programs, and reads those of other profilers.\n\n"
                     "Commands:\n");
  for (size_t i = 0; i < COUNT_OF(commands); i++)
    buffer_printf(&text, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
  buffer_puts(&text, "\n'cpuprof COMMAND --help' lists a command's options, and 'cpuprof "
                     "--version' gives the version.\n");
  return command_print(&text);
}

static int print_version(void) {
  struct buffer text = {0};
  buffer_puts(&text, "cpuprof " CPUPROF_VERSION "\n");
  return command_print(&text);
}

static const struct command *command_find(const char *name) {
  for (size_t i = 0; i < COUNT_OF(commands); i++)
    if (strcmp(commands[i]->name, name) == 0)
      return commands[i];
  return NULL;
}

int main(int argc, char **argv) {
  if (argc < 2)
    return command_usage_error(NULL, "name a command, as in 'cpuprof record -- PROGRAM' or "
                                     "'cpuprof top FILE'");
  if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)
    return print_version();
  const bool wants_help =
      strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0;
  if (wants_help && argc == 2)
    return print_overview();
  const char *name = argv[wants_help ? 2 : 1];
  const struct command *command = command_find(name);
  if (command == NULL)
    return command_usage_error(NULL, "unknown command '%s'", name);
  if (wants_help)
    return command_help(command);
  installation_locate();
  return command_main(command, argc - 1, argv + 1);
}
