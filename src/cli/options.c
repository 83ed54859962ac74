/* Parses a command's options, and describes them. */
#include "base/memory.h"
#include "cli/command.h"
#include "cli/input.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { OPTIONS_MAX = 48, CODE_OPERAND = 1, CODE_FIRST_LONG = 256, HELP_COLUMN = 26 };

static const struct command_option help_options[] = {{"help", 'h', NULL, "show this text"}, {0}};

/* A command's options, as getopt_long wants them. */
struct grammar {
  const struct command_option *options[OPTIONS_MAX];
  struct option longs[OPTIONS_MAX + 1];
  char letters[2 * OPTIONS_MAX + 3];
  int count;
};

static void grammar_add(struct grammar *grammar, const struct command_option *option) {
  for (; option != NULL && option->name != NULL && grammar->count < OPTIONS_MAX; option++) {
    const bool has_value = option->value_name != NULL;
    grammar->longs[grammar->count] =
        (struct option){option->name, has_value ? required_argument : no_argument, NULL,
                        CODE_FIRST_LONG + grammar->count};
    grammar->options[grammar->count++] = option;
    if (option->letter != 0) {
      char *end = strchr(grammar->letters, '\0');
      end[0] = option->letter;
      end[1] = has_value ? ':' : '\0';
    }
  }
}

static void grammar_build(struct grammar *grammar, const struct command *command) {
  *grammar = (struct grammar){.letters = {command->runs_program ? '+' : '-', ':'}};
  grammar_add(grammar, command->options);
  grammar_add(grammar, command->reads_profiles ? input_options : NULL);
  grammar_add(grammar, help_options);
}

static const struct command_option *grammar_find(const struct grammar *grammar, int code) {
  for (int i = 0; i < grammar->count; i++)
    if (code == CODE_FIRST_LONG + i || (code != 0 && code == grammar->options[i]->letter))
      return grammar->options[i];
  return NULL;
}

int command_help(const struct command *command) {
  struct grammar grammar;
  grammar_build(&grammar, command);
  struct buffer text = {0};
  buffer_printf(&text, "Usage: cpuprof %s %s\n\n%s.\n", command->name, command->synopsis,
                command->summary);
  if (command->details != NULL)
    buffer_printf(&text, "\n%s", command->details);
  if (command->reads_profiles)
    buffer_puts(&text, "\nA profile may be in any known format, and '-' is standard input.\n"
                       "A folder stands for the windows that CPUPROFILE_DIR wrote there.\n");
  buffer_puts(&text, "\nOptions:\n");
  for (int i = 0; i < grammar.count; i++) {
    const struct command_option *option = grammar.options[i];
    const size_t start = text.size;
    if (option->letter != 0)
      buffer_printf(&text, "  -%c, --%s", option->letter, option->name);
    else
      buffer_printf(&text, "      --%s", option->name);
    if (option->value_name != NULL)
      buffer_printf(&text, " %s", option->value_name);
    const int used = (int)(text.size - start);
    buffer_printf(&text, "%*s  %s\n", used < HELP_COLUMN ? HELP_COLUMN - used : 0, "",
                  option->help);
  }
  return command_print(&text);
}

static int refuse_option(const struct arguments *arguments, const struct grammar *grammar,
                         const char *word) {
  const struct command_option *option = grammar_find(grammar, optopt);
  if (option != NULL && option->value_name != NULL)
    return command_usage_error(arguments, "%s needs a value: %s", word, option->value_name);
  if (option != NULL)
    return command_usage_error(arguments, "--%s takes no value", option->name);
  if (optopt != 0)
    return command_usage_error(arguments, "unknown option '-%c'", optopt);
  return command_usage_error(arguments, "unknown option '%s'", word);
}

static int parse(struct arguments *arguments, int argc, char **argv) {
  struct grammar grammar;
  grammar_build(&grammar, arguments->command);
  opterr = 0;
  for (int code; (code = getopt_long(argc, argv, grammar.letters, grammar.longs, NULL)) != -1;) {
    const struct command_option *option = grammar_find(&grammar, code);
    if (code == CODE_OPERAND)
      arguments->operands[arguments->operand_count++] = optarg;
    else if (option == NULL)
      return refuse_option(arguments, &grammar, argv[optind - 1]);
    else
      arguments->options[arguments->option_count++] =
          (struct given_option){option, option->value_name != NULL ? optarg : ""};
  }
  while (optind < argc)
    arguments->operands[arguments->operand_count++] = argv[optind++];
  return STATUS_OK;
}

/* An upper bound on the number of options given. One word can hold several, as in -ab. */
static size_t options_at_most(int argc, char **argv) {
  size_t count = 1;
  for (int i = 1; i < argc; i++)
    count += argv[i][0] == '-' ? strlen(argv[i]) : 0;
  return count;
}

int command_main(const struct command *command, int argc, char **argv) {
  struct arguments arguments = {
      .command = command,
      .operands = (char **)memory_alloc((size_t)argc * sizeof(char *)),
      .options = memory_alloc(options_at_most(argc, argv) * sizeof(struct given_option))};
  int status = STATUS_FAILURE;
  if (arguments.operands == NULL || arguments.options == NULL)
    command_no_memory();
  else
    status = parse(&arguments, argc, argv);
  if (status == STATUS_OK)
    status =
        option_value(&arguments, "help") != NULL ? command_help(command) : command->run(&arguments);
  progress_end();
  memory_free((void *)arguments.operands);
  memory_free(arguments.options);
  return status;
}

const char *option_next(const struct arguments *arguments, const char *name, size_t *cursor) {
  while (*cursor < arguments->option_count) {
    const struct given_option *given = &arguments->options[(*cursor)++];
    if (strcmp(given->option->name, name) == 0)
      return given->value;
  }
  return NULL;
}

const char *option_value(const struct arguments *arguments, const char *name) {
  const char *last = NULL;
  size_t cursor = 0;
  for (const char *value; (value = option_next(arguments, name, &cursor)) != NULL;)
    last = value;
  return last;
}

int option_integer(const struct arguments *arguments, const char *name, long min, long max,
                   long *value) {
  const char *text = option_value(arguments, name);
  if (text == NULL)
    return STATUS_OK;
  char *end = NULL;
  errno = 0;
  const long number = strtol(text, &end, 10);
  if (end == text || *end != '\0' || errno != 0 || number < min || number > max)
    return command_usage_error(arguments, "--%s takes a whole number from %ld to %ld, not '%s'",
                               name, min, max, text);
  *value = number;
  return STATUS_OK;
}

int option_percent(const struct arguments *arguments, const char *name, double *value) {
  const char *text = option_value(arguments, name);
  if (text == NULL)
    return STATUS_OK;
  char *end = NULL;
  const double number = strtod(text, &end);
  if (end == text || (*end != '\0' && strcmp(end, "%") != 0) || !isfinite(number) || number < 0)
    return command_usage_error(arguments, "--%s takes a percentage, such as 5 or 0.5, not '%s'",
                               name, text);
  *value = number;
  return STATUS_OK;
}
