#include "cli/view.h"

#include "cli/group.h"
#include "report/languages.h"
#include "report/modes.h"
#include "report/short_names.h"
#include "symbol/overloads.h"

#include <string.h>

/* A location's last line is that of the function which holds the others. */
static void drop_inlines(struct profile *profile) {
  for (size_t i = 0; profile != NULL && i < profile->locations.count; i++) {
    struct location *location = &profile->locations.items[i];
    if (location->line_count > 1) {
      location->first_line += location->line_count - 1;
      location->line_count = 1;
    }
  }
}

static int name_functions(const struct arguments *arguments, enum view_kind kind,
                          struct profile *profile, struct profile *other) {
  const char *names = option_value(arguments, "names");
  if (names != NULL && strcmp(names, "short") != 0 && strcmp(names, "full") != 0)
    return command_usage_error(arguments, "--names takes short or full, not '%s'", names);
  const bool is_short = names != NULL
                            ? strcmp(names, "short") == 0
                            : kind != VIEW_DATA && option_value(arguments, "json") == NULL;
  if (kind == VIEW_DATA && !is_short)
    return STATUS_OK;
  return overloads_separate(profile, other) < 0 ||
                 (is_short && short_names_apply(profile, other) < 0)
             ? command_no_memory()
             : STATUS_OK;
}

int view_choose_frames(const struct arguments *arguments, struct profile **profile) {
  const char *frames = option_value(arguments, "frames") ?: "mixed";
  const bool is_python = strcmp(frames, "python") == 0;
  if (profile == NULL || *profile == NULL || strcmp(frames, "mixed") == 0)
    return STATUS_OK;
  if (!is_python && strcmp(frames, "native") != 0)
    return command_usage_error(arguments, "--frames takes mixed, python or native, not '%s'",
                               frames);
  if (is_python && !languages_has_python(*profile))
    command_warn("the profile has no Python frames. record adds them for CPython 3.11 to 3.14, and "
                 "so does CPUPROFILE_PYTHON=1");
  struct profile *kept = languages_keep(*profile, is_python);
  if (kept == NULL)
    return command_no_memory();
  profile_free(*profile);
  *profile = kept;
  return STATUS_OK;
}

int view_apply(const struct arguments *arguments, enum view_kind kind, struct profile **profile,
               struct profile **other) {
  int status = kind != VIEW_LINES
                   ? view_choose_frames(arguments, profile) ?: view_choose_frames(arguments, other)
                   : STATUS_OK;
  if (status != STATUS_OK)
    return status;
  struct profile *second = other != NULL ? *other : NULL;
  const char *by = view_row_title(arguments);
  if (kind == VIEW_LINES && strcmp(by, "function") != 0)
    return command_usage_error(arguments, "this goes by functions: use --by with top or diff");
  if (option_value(arguments, "no-inlines") != NULL) {
    drop_inlines(*profile);
    drop_inlines(second);
  }
  status = name_functions(arguments, kind, *profile, second);
  struct profile **sides[] = {profile, other};
  const bool adds_leaves = kind == VIEW_GRAPH && strcmp(by, PROFILE_LABEL_MODE) != 0 &&
                           modes_exist(*profile, true) && modes_exist(second ?: *profile, true);
  for (size_t i = 0; i < COUNT_OF(sides) && sides[i] != NULL && status == STATUS_OK; i++) {
    if (adds_leaves && modes_add_leaves(sides[i]) < 0)
      return command_no_memory();
    if (strcmp(by, "function") != 0)
      status = group_apply(by, kind != VIEW_ROWS, sides[i]);
  }
  return status;
}
