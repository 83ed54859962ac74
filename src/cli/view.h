/* How a loaded profile is shown: --frames, --names, --no-inlines and --by. */
#ifndef CPUPROF_CLI_VIEW_H
#define CPUPROF_CLI_VIEW_H

#include "cli/command.h"
#include "profile/profile.h"

enum view_kind {
  VIEW_ROWS,  /* a table: --by a label takes the place of the stack */
  VIEW_GRAPH, /* --by a label becomes the root, and the kernel's time a leaf */
  VIEW_DATA,  /* --by a label becomes the root, and names stay as they are unless --names says */
  VIEW_LINES  /* there is no --by, and functions keep their indexes */
};

/* `other` is NULL, or a profile to be compared with the first. Either may be replaced. Returns an
 * exit status. */
int view_apply(const struct arguments *arguments, enum view_kind kind, struct profile **profile,
               struct profile **other);

/* The first step of that, which VIEW_LINES leaves to its caller. */
int view_choose_frames(const struct arguments *arguments, struct profile **profile);

/* What a row stands for: "function", unless --by says otherwise. */
static inline const char *view_row_title(const struct arguments *arguments) {
  return option_value(arguments, "by") ?: "function";
}

#endif
