#include "cli/input.h"

#include "cli/file_list.h"
#include "cli/filter.h"
#include "format/json/reader.h"
#include "format/load.h"
#include "profile/merge.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

const struct command_option input_options[] = {
    {"type", 0, "NAME", "the sample type, such as cpu, samples or alloc_space"},
    {"since", 0, "TIME", "from +1.5s (after the start), 10m (ago), 14:30, 2024-01-31..."},
    {"until", 0, "TIME", "up to this time"},
    {"slower-than", 0, "LENGTH", "keep the samples inside spans that last so long, such as 100ms"},
    {"span", 0, "PATTERN", "keep the samples inside spans whose names match"},
    {"focus", 0, "PATTERN", "keep the stacks with a function that matches"},
    {"ignore", 0, "PATTERN", "drop the stacks with a function that matches"},
    {"thread", 0, "PATTERN", "keep the threads whose names match"},
    {"label", 0, "KEY[=VALUE]", "keep the samples with this label"},
    {"by", 0, "WHAT", "group by file, module, thread, process, mode or any label"},
    {"frames", 0, "mixed|python|native", "which frames to show; mixed has them all"},
    {"names", 0, "short|full", "short leaves out template arguments and parameters"},
    {"no-inlines", 0, NULL, "count inlined calls as the function that holds them"},
    {"binary", 0, "FILE", "take names and lines from this program or library"},
    {"debug-dir", 0, "FOLDER", "look for debug files here too"},
    {"symbols", 0, "FILE", "take names from 'address name' lines, or nm's output"},
    {0},
};

/* Leaves *out NULL for a window that has been deleted since it was listed. */
static int load_whole_file(const struct input_file *file, struct load_pruning *pruning,
                           struct profile **out) {
  const char *path = file->path;
  struct error error, warning = {""};
  const struct load_options options = {
      .json = &json_reader, .warning = &warning, .pruning = pruning};
  const int result = strcmp(path, "-") == 0
                         ? load_descriptor("standard input", STDIN_FILENO, &options, out, &error)
                         : load_path(path, &options, out, &error);
  if (result == -ENOENT && file->is_listed)
    return STATUS_OK;
  if (result < 0)
    return command_fail("%s", error.text);
  if (file->is_past)
    profile_clear_in_use(*out);
  if (warning.text[0] != '\0')
    command_warn("%s", warning.text);
  return STATUS_OK;
}

static int load_one(const struct input_file *file, struct range *range,
                    struct load_pruning *pruning, struct profile **out) {
  const int status = load_whole_file(file, pruning, out);
  if (status != STATUS_OK || *out == NULL)
    return status;
  if (range->origin_ns == 0 && range_needs_origin(range))
    range->origin_ns = timeline_extent(*out).begin_ns;
  return range_cut(range, file->path, file->is_window, out);
}

/* Several files that are not all windows must be read once more, to find where they start. */
static int find_origin(const struct input_file *files, size_t count, struct range *range) {
  int status = STATUS_OK;
  range->origin_ns = INT64_MAX;
  for (size_t i = 0; i < count && status == STATUS_OK; i++) {
    struct profile *profile = NULL;
    struct stat about;
    if (strcmp(files[i].path, "-") == 0 ||
        (stat(files[i].path, &about) == 0 && !S_ISREG(about.st_mode)))
      return command_fail("a time with a + cannot count from several files if one is a pipe");
    status = load_whole_file(&files[i], NULL, &profile);
    if (profile != NULL)
      range->origin_ns = MIN(range->origin_ns, timeline_extent(profile).begin_ns);
    profile_free(profile);
  }
  return status;
}

static int merge_one(struct profile *sum, const struct input_file *file, struct range *range,
                     bool *lost_types) {
  struct profile *profile = NULL;
  int status = load_one(file, range, NULL, &profile);
  if (profile == NULL || status != STATUS_OK) {
    profile_free(profile);
    return status;
  }
  const uint32_t type_count = sum->type_count;
  struct error error;
  if (profile_merge(sum, profile, NULL, &error) < 0)
    status = command_fail("cannot merge %s with the files before it: %s", file->path, error.text);
  *lost_types |= sum->type_count < type_count || sum->type_count < profile->type_count;
  profile_free(profile);
  return status;
}

static void warn_of_lost_types(const struct profile *sum) {
  struct buffer types = {0};
  command_warn("the files have different sample types; using those they share: %s",
               profile_list_types(sum, &types) ?: "");
  buffer_free(&types);
}

/* The first profile becomes the sum, so that a single one is never copied. As in pprof, its
 * patterns for hiding frames hold for all. */
static int load_all(const struct input_file *files, size_t count, struct range *range,
                    struct load_pruning *pruning, struct profile **sum) {
  bool lost_types = false;
  int status = count > 1 && range_needs_origin(range) && range->origin_ns == 0
                   ? find_origin(files, count, range)
                   : STATUS_OK;
  for (size_t i = 0; i < count && status == STATUS_OK; i++) {
    if (count > 1)
      progress_show("Reading %zu of %zu: %s", i + 1, count, basename(files[i].path));
    else
      progress_show("Reading %s", basename(files[i].path));
    status = *sum == NULL ? load_one(&files[i], range, pruning, sum)
                          : merge_one(*sum, &files[i], range, &lost_types);
  }
  if (status == STATUS_OK && *sum == NULL) {
    command_fail("the windows were deleted before they could be read");
    return STATUS_FAILURE;
  }
  if (status == STATUS_OK && lost_types)
    warn_of_lost_types(*sum);
  if (status == STATUS_OK)
    timeline_drop_repeated_spans(*sum);
  return status ?: range_describe(range, *sum);
}

/* Makes the type `name` the default. The name may end in "/unit", as in the list of types. */
static int type_choose(struct profile *profile, const char *name) {
  if (profile->type_count == 0)
    return command_fail("the profile has no sample types");
  if (name == NULL)
    return STATUS_OK;
  for (uint32_t i = 0; i < profile->type_count; i++) {
    const char *type = profile_string(profile, profile->types[i].type);
    const size_t length = strlen(type);
    if (strcmp(name, type) == 0 ||
        (strncmp(name, type, length) == 0 && name[length] == '/' &&
         strcmp(name + length + 1, profile_string(profile, profile->types[i].unit)) == 0)) {
      profile->default_type = i;
      return STATUS_OK;
    }
  }
  struct buffer types = {0};
  const int status = command_fail("the profile has no sample type '%s'; it has %s", name,
                                  profile_list_types(profile, &types) ?: "others");
  buffer_free(&types);
  return status;
}

static int paths_check(const struct arguments *arguments, char *const *paths, size_t count) {
  size_t from_stdin = 0;
  for (size_t i = 0; i < count; i++)
    from_stdin += strcmp(paths[i], "-") == 0;
  if (from_stdin > 1)
    return command_usage_error(arguments, "standard input can be read only once");
  if (from_stdin > 0 && isatty(STDIN_FILENO))
    return command_usage_error(arguments, "standard input is a terminal: pipe a profile into it");
  return STATUS_OK;
}

int input_load_whole(const struct arguments *arguments, bool is_old, char *const *paths,
                     size_t path_count, enum input_detail detail, struct profile **out) {
  *out = NULL;
  if (path_count == 0)
    return command_usage_error(arguments, "name a profile, or '-' for standard input");
  struct file_list list = {0};
  struct load_pruning pruning = {0};
  struct window_choice choice;
  int status =
      paths_check(arguments, paths, path_count) ?: window_choice_read(arguments, is_old, &choice);
  if (status == STATUS_OK)
    status = file_list_make(&choice, paths, path_count, &list);
  if (status == STATUS_OK)
    status = load_all(list.files.items, list.files.count, &choice.range, &pruning, out);
  file_list_free(&list);
  if (status != STATUS_OK)
    return status;
  return type_choose(*out, option_value(arguments, "type"))
             ?: naming_apply(arguments, strcmp(view_row_title(arguments), "file") == 0 ? INPUT_LINES : detail, *out) ?: prune_apply(pruning, out);
}

int input_load(const struct arguments *arguments, char *const *paths, size_t path_count,
               enum input_detail detail, struct profile **out) {
  return input_load_whole(arguments, false, paths, path_count, detail, out)
             ?: filter_apply(arguments, out);
}

int input_load_for_report(const struct arguments *arguments, char *const *paths, size_t path_count,
                          enum input_detail detail, enum view_kind kind, struct profile **out) {
  return input_load(arguments, paths, path_count, detail, out)
             ?: view_apply(arguments, kind, out, NULL);
}
