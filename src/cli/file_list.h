/* Turns operands into the files to read: a folder stands for the windows in it. */
#ifndef CPUPROF_CLI_FILE_LIST_H
#define CPUPROF_CLI_FILE_LIST_H

#include "base/arena.h"
#include "base/array.h"
#include "cli/range.h"
#include "format/window_name.h"

struct input_file {
  const char *path;
  bool is_window; /* then it has a `name` */
  bool is_listed; /* it was found in a folder, where retention may delete it at any time */
  bool is_past;   /* its in-use values are out of date, and are not counted */
  struct window_name name;
};

/* Zero is empty. */
struct file_list {
  ARRAY(struct input_file) files;
  struct arena paths;
};

/* The windows that --type, --since and --until ask for. */
struct window_choice {
  const char *type; /* or NULL */
  struct range range;
};

/* As range_read. */
int window_choice_read(const struct arguments *arguments, bool is_old,
                       struct window_choice *choice);

/* Whether the window overlaps the range of time, and has the type if one was asked for. */
bool window_choice_includes(const struct window_choice *choice, const struct window_name *name);

/* Lists the files that the operands and the choice ask for. A range that needs an origin gets that
 * from the windows' names, or else leaves the choosing to range_cut. Returns an exit status;
 * with STATUS_OK the list has at least one file. Free *out in any case. */
int file_list_make(struct window_choice *choice, char *const *operands, size_t count,
                   struct file_list *out);
void file_list_free(struct file_list *list);

#endif
