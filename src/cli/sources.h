/* Turns operands into the files to read: a folder stands for the windows in it. */
#ifndef CPUPROF_CLI_SOURCES_H
#define CPUPROF_CLI_SOURCES_H

#include "base/arena.h"
#include "base/array.h"
#include "cli/command.h"
#include "format/window_name.h"

struct source_file {
  const char *path;
  bool is_window; /* then it has a `name` */
  bool is_listed; /* it was found in a folder, where retention may delete it at any time */
  bool is_past;   /* its in-use values are not those at the end of the time that is read */
  struct window_name name;
};

/* Zero is empty. */
struct sources {
  ARRAY(struct source_file) files;
  struct arena paths;
};

/* Obeys --type, --since and --until. Returns an exit status; with STATUS_OK there is a file. Free
 * *out in any case. */
int sources_list(const struct arguments *arguments, char *const *operands, size_t count,
                 struct sources *out);
void sources_free(struct sources *sources);

#endif
