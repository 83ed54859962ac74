/* What the commands share. Each is one file that defines a `struct command`, declares it below and
 * has a row in main.c, which parses its options and answers --help. */
#ifndef CPUPROF_CLI_COMMAND_H
#define CPUPROF_CLI_COMMAND_H

#include "base/buffer.h"
#include "base/error.h"

#include <limits.h>

/* STATUS_OK is 0, so `first() ?: second()` stops at the first step that fails. */
enum { STATUS_OK = 0, STATUS_FAILURE = 1, STATUS_USAGE = 2 };

/* An option of a command. An array of options ends with a zeroed one. */
struct command_option {
  const char *name;       /* without the dashes */
  char letter;            /* or 0 */
  const char *value_name; /* such as "FILE"; NULL for a flag */
  const char *help;
};

struct given_option {
  const struct command_option *option;
  const char *value; /* "" for a flag */
};

struct arguments {
  const struct command *command;
  char **operands; /* ends with NULL */
  size_t operand_count;
  struct given_option *options; /* in the order given */
  size_t option_count;
};

struct command {
  const char *name;
  const char *synopsis; /* what follows the name in the usage line */
  const char *summary;  /* one line, with no full stop */
  const char *details;  /* paragraphs for --help, each line with its newline; or NULL */
  const struct command_option *options;          /* or NULL */
  bool reads_profiles;                           /* it also takes the options of cli/input.h */
  bool runs_program;                             /* its options end at the first operand */
  int (*run)(const struct arguments *arguments); /* returns the exit status */
};

extern const struct command record_command;
extern const struct command diff_command;
extern const struct command doctor_command;
extern const struct command top_command;
extern const struct command tree_command;
extern const struct command list_command;
extern const struct command flame_command;
extern const struct command spans_command;
extern const struct command convert_command;
extern const struct command push_command;

/* Parses argv, whose first word is the command's name, and runs the command. */
int command_main(const struct command *command, int argc, char **argv);
int command_help(const struct command *command);

/* The last value given for the option with this long name ("" for a flag), or NULL. */
const char *option_value(const struct arguments *arguments, const char *name);

/* Returns each value of a repeated option in turn, then NULL. *cursor starts at 0. */
const char *option_next(const struct arguments *arguments, const char *name, size_t *cursor);

/* These leave *value alone if the option is absent, and return STATUS_OK or, with a message,
 * STATUS_USAGE. A percentage is 0 or more, and may end in '%'. */
int option_integer(const struct arguments *arguments, const char *name, long min, long max,
                   long *value);
int option_percent(const struct arguments *arguments, const char *name, double *value);
/* The same for a length of time: seconds, or numbers with units as in 500ms or 1m30s. */
int option_seconds(const struct arguments *arguments, const char *name, bool may_be_zero,
                   int64_t *ns);

/* A point in time: since the Unix epoch, or as in +1.5s since a profile's start. */
struct moment {
  int64_t ns;
  bool is_offset;
};
int option_moment(const struct arguments *arguments, const char *name, struct moment *moment);

/* These write "cpuprof: " and one harmless line to stderr. The first three return the status. */
int command_usage_error(const struct arguments *arguments, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
int command_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
int command_no_memory(void);
void command_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Writes `text` to stdout and empties it. Returns STATUS_OK, also when the pipe's reader has gone,
 * or STATUS_FAILURE with a message, as for a full disk or a buffer that failed. */
int command_print(struct buffer *text);

/* Whether `fd` is a terminal that takes colour, and NO_COLOR is not set. See report/text.h. */
bool terminal_has_colour(int fd);

/* Shows what the command is doing. If stderr is a terminal and the work takes a while, a line there
 * shows the text and the seconds so far, until progress_end, a message or command_print. The line
 * is drawn on SIGALRM, so end it before a fork. */
void progress_show(const char *format, ...) __attribute__((format(printf, 1, 2)));
void progress_end(void);
bool progress_is_wanted(void);

/* Draws a line at once, which stays until the next or until progress_end. If the terminal is shared
 * with a program, it goes to the right end of the cursor's row, and the cursor stays. */
void progress_status(bool is_shared, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Finds a library such as "libcpuprof.so" relative to this program, installed or in a build tree,
 * or else in the configured libdir. The path is absolute. Returns 0 or -ELIBACC. */
int installation_find_library(const char *name, char path[PATH_MAX], struct error *error);

/* Lets base/private_file.h find the private files, which lie beside that library. */
void installation_locate(void);

#endif
