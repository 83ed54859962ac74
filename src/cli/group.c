#include "cli/group.h"

#include "base/memory.h"
#include "cli/command.h"
#include "profile/merge.h"
#include "report/frame.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define NO_VALUE "[none]"

struct grouping {
  uint32_t *groups; /* the new location, by location or by label set */
  bool keeps_stacks;
};

/* ---- By file or module ---- */

/* A module goes by its file's name, unless another has the same. */
static const char *module_name(const struct profile *profile, const char *path) {
  for (size_t i = 0; i < profile->mappings.count; i++) {
    const char *other = profile_string(profile, profile->mappings.items[i].path);
    if (other != path && strcmp(basename(other), basename(path)) == 0)
      return path;
  }
  return basename(path);
}

/* A frame without a module, such as [unsampled], is a group of its own. So is a module whose files
 * are not known. `modules` has the name for each mapping. */
static int add_group(struct profile *profile, const struct location *location, uint32_t line,
                     bool is_by_file, const char *const *modules, struct buffer *text) {
  const char *file = line < location->line_count
                         ? profile_string(profile, profile_function(profile, location, line)->file)
                         : "";
  const char *module = location->mapping != PROFILE_NO_MAPPING ? modules[location->mapping] : "";
  const char *name = is_by_file ? file : module;
  if (name[0] == '\0' && module[0] != '\0') {
    text->size = 0;
    buffer_printf(text, module[0] == '[' ? "%s" : "[%s]", module);
    name = buffer_terminate(text);
  } else if (name[0] == '\0' && frame_origin(profile, location) == ORIGIN_PYTHON) {
    name = "[python]";
  } else if (name[0] == '\0') {
    name = frame_name(profile, location, line, text);
    name = name == NULL || name[0] == '[' ? name : PROFILE_FRAME_UNKNOWN;
  }
  const int id = name != NULL ? profile_add_string(profile, name) : -ENOMEM;
  return id < 0 ? id : profile_add_function(profile, &(struct function){.name = (string_id)id});
}

static int group_locations(struct profile *profile, size_t count, bool is_by_file,
                           const char *const *modules, uint32_t *groups) {
  ARRAY(struct line) lines = {0};
  struct buffer text = {0};
  int result = 0;
  for (size_t i = 0; i < count && result >= 0; i++) {
    const struct location location = profile->locations.items[i];
    lines.count = 0;
    for (uint32_t line = 0; result >= 0 && (line == 0 || line < location.line_count); line++) {
      result = add_group(profile, &location, line, is_by_file, modules, &text);
      if (result >= 0 &&
          (lines.count == 0 || lines.items[lines.count - 1].function != (uint32_t)result) &&
          !ARRAY_PUSH(&lines, (struct line){.function = (uint32_t)result}))
        result = -ENOMEM;
    }
    if (result >= 0)
      result = profile_add_location(profile, PROFILE_NO_MAPPING, 0, lines.items, lines.count);
    groups[i] = (uint32_t)result;
  }
  memory_free(lines.items);
  buffer_free(&text);
  return result < 0 ? result : 0;
}

static size_t restack_by_place(const struct profile *profile, size_t sample, uint32_t *frames,
                               size_t depth, void *context) {
  const struct grouping *grouping = context;
  size_t kept = 0;
  (void)profile, (void)sample;
  for (size_t i = 0; i < depth; i++)
    if (kept == 0 || frames[kept - 1] != grouping->groups[frames[i]])
      frames[kept++] = grouping->groups[frames[i]];
  return kept;
}

static int group_by_place(struct profile **profile, bool is_by_file) {
  const size_t count = (*profile)->locations.count;
  const char **modules = (const char **)memory_alloc((*profile)->mappings.count * sizeof *modules);
  struct grouping grouping = {memory_alloc(count * sizeof(uint32_t)), true};
  for (size_t i = 0; modules != NULL && i < (*profile)->mappings.count; i++)
    modules[i] =
        module_name(*profile, profile_string(*profile, (*profile)->mappings.items[i].path));
  const bool ok = modules != NULL && grouping.groups != NULL &&
                  group_locations(*profile, count, is_by_file, modules, grouping.groups) == 0 &&
                  profile_restack(profile, restack_by_place, &grouping) == 0;
  memory_free((void *)modules);
  memory_free(grouping.groups);
  return ok ? STATUS_OK : command_no_memory();
}

/* ---- By a label ---- */

/* NULL if the set lacks the label. A number is written into `room`. */
static const char *value_of(const struct profile *profile, uint32_t label_set, const char *key,
                            char room[24]) {
  const struct label_set set = profile->label_sets.items[label_set];
  for (uint32_t i = 0; i < set.count; i++) {
    const struct label *label = &profile->labels.items[set.first + i];
    if (strcmp(profile_string(profile, label->key), key) != 0)
      continue;
    (void)snprintf(room, 24, "%" PRId64, label->number);
    return label->text != 0 ? profile_string(profile, label->text) : room;
  }
  return NULL;
}

static int refuse_key(const struct profile *profile, const char *key) {
  struct buffer keys = {0};
  bool *is_listed = memory_alloc(profile->strings.count);
  for (size_t i = 0; is_listed != NULL && i < profile->labels.count; i++) {
    const string_id other = profile->labels.items[i].key;
    if (!is_listed[other])
      buffer_printf(&keys, ", %s", profile_string(profile, other));
    is_listed[other] = true;
  }
  const int status =
      command_fail("no sample has the label '%s'; --by can take function, file, module%s", key,
                   buffer_terminate(&keys) ?: "");
  memory_free(is_listed);
  buffer_free(&keys);
  return status;
}

static size_t restack_by_label(const struct profile *profile, size_t sample, uint32_t *frames,
                               size_t depth, void *context) {
  const struct grouping *grouping = context;
  const size_t kept = grouping->keeps_stacks ? depth : 0;
  frames[kept] = grouping->groups[profile->samples.items[sample].label_set];
  return kept + 1;
}

static int group_by_label(struct profile **profile, const char *key, bool keeps_stacks) {
  struct grouping grouping = {memory_alloc((*profile)->label_sets.count * sizeof(uint32_t)),
                              keeps_stacks};
  int result = grouping.groups != NULL ? 0 : -ENOMEM;
  bool has_any = (*profile)->samples.count == 0;
  for (uint32_t i = 0; i < (*profile)->label_sets.count && result >= 0; i++) {
    char room[24];
    const char *value = value_of(*profile, i, key, room);
    has_any |= value != NULL;
    result = profile_add_named_location(*profile, value ?: NO_VALUE);
    grouping.groups[i] = (uint32_t)result;
  }
  if (result >= 0 && has_any)
    result = profile_restack(profile, restack_by_label, &grouping);
  memory_free(grouping.groups);
  if (result < 0)
    return command_no_memory();
  return has_any ? STATUS_OK : refuse_key(*profile, key);
}

int group_apply(const char *by, bool keeps_stacks, struct profile **profile) {
  return strcmp(by, "file") == 0 || strcmp(by, "module") == 0
             ? group_by_place(profile, by[0] == 'f')
             : group_by_label(profile, by, keeps_stacks);
}
