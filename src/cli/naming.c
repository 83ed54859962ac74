/* Gives a loaded profile the names and lines that it lacks. */
#include "cli/input.h"

#include "base/environment.h"
#include "base/memory.h"
#include "cli/advice.h"
#include "cli/debuginfod.h"
#include "symbol/lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Counts of the locations that lie in a file. */
struct census {
  size_t nameless, with_line;
  size_t in_program, in_program_named, in_program_with_line;
};

static struct census census_take(const struct profile *profile) {
  struct census census = {0};
  for (size_t i = 0; i < profile->locations.count; i++) {
    const struct location *location = &profile->locations.items[i];
    if (location->address == 0 || profile_module(profile, location)[0] == '\0')
      continue;
    const bool in_program =
        profile->mappings.items[location->mapping].path == profile->mappings.items[0].path;
    census.in_program += in_program;
    if (location->line_count == 0) {
      census.nameless++;
      continue;
    }
    const struct line *line = profile_line(profile, location, 0);
    census.with_line += line->line != 0;
    census.in_program_with_line += in_program && line->line != 0;
    if (in_program && census.in_program_named == 0)
      census.in_program_named = !symbolizer_is_placeholder(
          profile_string(profile, profile->functions.items[line->function].name));
  }
  return census;
}

static bool program_lacks_names(const struct census *census) {
  return census->in_program > 0 && census->in_program_named == 0;
}

/* Whether a debug file has been installed for a module that much of the profile is unnamed in. */
static bool advice_was_followed(const struct profile *profile, const char *debug_folders) {
  struct gaps gaps;
  bool is_found = false;
  if (gaps_find(profile, &gaps))
    for (size_t i = 0; !is_found && advice_is_due(&gaps, i); i++)
      is_found = gap_has_debug_file(&gaps.modules.items[i], debug_folders);
  gaps_free(&gaps);
  return is_found;
}

static bool lacks_detail(const struct profile *profile, enum input_detail detail,
                         const char *debug_folders) {
  const struct census census = census_take(profile);
  if (census.nameless > 0 || program_lacks_names(&census) ||
      advice_was_followed(profile, debug_folders))
    return true;
  return detail == INPUT_LINES &&
         (lines_were_trimmed(profile) ||
          (census.in_program > 0 ? census.in_program_with_line : census.with_line) == 0);
}

/* Joins an option's values with colons. */
static int paths_join(const struct arguments *arguments, const char *option, struct buffer *list) {
  size_t cursor = 0;
  for (const char *path; (path = option_next(arguments, option, &cursor)) != NULL;) {
    if (access(path, R_OK) != 0)
      return command_fail("cannot read --%s %s: %s", option, path, strerror(errno));
    if (strchr(path, ':') != NULL)
      return command_fail("--%s %s: the path may not have a colon", option, path);
    buffer_printf(list, "%s%s", list->size > 0 ? ":" : "", path);
  }
  return STATUS_OK;
}

/* Makes `binary` the profile's main program if its file name is that of no module. Without a build
 * id, only the file name can tie a binary to a module. */
static bool program_adopt(struct profile *profile, const char *binary) {
  if (binary == NULL || profile->mappings.count == 0 || profile->mappings.items[0].build_id != 0)
    return true;
  for (size_t i = 0; i < profile->mappings.count; i++)
    if (strcmp(basename(profile_string(profile, profile->mappings.items[i].path)),
               basename(binary)) == 0)
      return true;
  const int path = profile_add_string(profile, binary);
  const string_id old_path = profile->mappings.items[0].path;
  for (size_t i = 0; path >= 0 && i < profile->mappings.count; i++)
    if (i == 0 || (old_path != 0 && profile->mappings.items[i].path == old_path))
      profile->mappings.items[i].path = (string_id)path;
  return path >= 0;
}

/* Names the addresses that lie in a file. Any other stays an address, which says more than
 * "[unknown]". */
static int symbolize(struct profile *profile, const char *debug_folders, const char *binaries) {
  const size_t count = profile->locations.count;
  bool *is_stray = memory_alloc(count + 1);
  if (is_stray == NULL)
    return command_no_memory();
  for (size_t i = 0; i < count; i++) {
    const struct location *location = &profile->locations.items[i];
    is_stray[i] = location->line_count == 0 && profile_module(profile, location)[0] == '\0';
  }
  progress_show("Reading symbols");
  struct error error;
  const int result = lines_symbolize(profile, debug_folders, binaries, &error);
  for (size_t i = 0; i < count; i++)
    if (is_stray[i])
      profile_set_lines(profile, (uint32_t)i, NULL, 0);
  memory_free(is_stray);
  if (result == -ENOMEM)
    return command_no_memory();
  if (result < 0)
    command_warn("some lines are missing: %s", error.text);
  return STATUS_OK;
}

int naming_fetch(struct profile *profile, enum input_detail detail, const char *debug_folders,
                 const char *binaries) {
  const char *cache = debuginfod_fetch(profile, detail == INPUT_LINES, debug_folders);
  if (cache == NULL)
    return STATUS_OK;
  struct buffer folders = {0};
  buffer_printf(&folders, "%s:%s", debug_folders ?: "", cache);
  const char *all = buffer_terminate(&folders);
  const int status = all != NULL ? symbolize(profile, all, binaries) : command_no_memory();
  buffer_free(&folders);
  return status;
}

static void advise(const struct profile *profile) {
  if (advice_print(profile))
    return;
  const struct census census = census_take(profile);
  if (program_lacks_names(&census))
    command_warn("found no names for %s: give the same build, unstripped, with --binary, or use "
                 "--debug-dir or --symbols",
                 profile_string(profile, profile->mappings.items[0].path));
}

/* `folders` has the values of --debug-dir, and `binaries` those of --binary. */
static int name_from_files(struct profile *profile, enum input_detail detail,
                           struct buffer *folders, struct buffer *binaries) {
  const bool is_asked_for = binaries->size + folders->size > 0;
  const char *usual = environment_text("CPUPROFILE_DEBUG_DIRS");
  if (usual != NULL)
    buffer_printf(folders, "%s%s", folders->size > 0 ? ":" : "", usual);
  const char *folder_list = folders->size > 0 ? buffer_terminate(folders) : NULL;
  const char *binary_list = binaries->size > 0 ? buffer_terminate(binaries) : NULL;
  if (binaries->failed || folders->failed)
    return command_no_memory();
  int status = STATUS_OK;
  if (is_asked_for || lacks_detail(profile, detail, folder_list))
    status = symbolize(profile, folder_list, binary_list);
  return status ?: naming_fetch(profile, detail, folder_list, binary_list);
}

int naming_apply(const struct arguments *arguments, enum input_detail detail,
                 struct profile *profile) {
  struct buffer binaries = {0}, folders = {0};
  int status = STATUS_OK;
  size_t cursor = 0;
  for (const char *path;
       status == STATUS_OK && (path = option_next(arguments, "symbols", &cursor)) != NULL;)
    status = symbols_file_apply(path, profile);
  if (status == STATUS_OK)
    status = paths_join(arguments, "binary", &binaries);
  if (status == STATUS_OK)
    status = paths_join(arguments, "debug-dir", &folders);
  size_t first = 0;
  if (status == STATUS_OK && !program_adopt(profile, option_next(arguments, "binary", &first)))
    status = command_no_memory();
  if (status == STATUS_OK)
    status = name_from_files(profile, detail, &folders, &binaries);
  if (status == STATUS_OK)
    advise(profile);
  buffer_free(&binaries);
  buffer_free(&folders);
  return status;
}

struct symbolizer *naming_create_symbolizer(const struct arguments *arguments) {
  struct buffer binaries = {0};
  paths_join(arguments, "binary", &binaries);
  const char *list = buffer_terminate(&binaries);
  struct symbolizer *symbolizer =
      list != NULL ? symbolizer_create(&(struct symbolizer_options){.binaries = list}) : NULL;
  buffer_free(&binaries);
  return symbolizer;
}
