#include "symbol/python_names.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "profile/python.h"

#include <errno.h>
#include <string.h>

struct entry {
  const char *name, *file; /* the file is "" for native code */
  struct profile *profile;
  struct function *function;
};

typedef ARRAY(struct entry) entry_list;

bool python_names_may_clash(const struct profile *profile) {
  for (size_t i = 0; profile != NULL && i < profile->functions.count; i++)
    if (python_is_function(profile, &profile->functions.items[i]))
      return true;
  return false;
}

static bool entries_add(entry_list *list, struct profile *profile) {
  for (size_t i = 0; profile != NULL && i < profile->functions.count; i++) {
    struct function *function = &profile->functions.items[i];
    const char *file =
        python_is_function(profile, function) ? profile_string(profile, function->file) : "";
    if (!ARRAY_PUSH(list, (struct entry){profile_function_name(profile, function), file, profile,
                                         function}))
      return false;
  }
  return true;
}

static int entry_compare(const void *a, const void *b, void *context) {
  (void)context;
  const struct entry *left = a, *right = b;
  return strcmp(left->name, right->name)
             ?: COMPARE((uintptr_t)left->profile, (uintptr_t)right->profile)
             ?: strcmp(basename(left->file), basename(right->file))
             ?: strcmp(left->file, right->file)
             ?: COMPARE(left->function->start_line, right->function->start_line);
}

enum difference { BY_NOTHING, BY_FILE_NAME, BY_PATH, BY_LINE };

/* Of the entry at `index` from the one before it, in a group of one name. */
static enum difference difference_at(const struct entry *group, size_t count, size_t index) {
  if (index == 0 || index >= count || group[index].profile != group[index - 1].profile)
    return BY_NOTHING;
  const struct entry *left = &group[index - 1], *right = &group[index];
  if (strcmp(left->file, right->file) != 0)
    return strcmp(basename(left->file), basename(right->file)) != 0 ? BY_FILE_NAME : BY_PATH;
  return left->file[0] != '\0' && left->function->start_line != right->function->start_line
             ? BY_LINE
             : BY_NOTHING;
}

/* Whether the entries of this one's file name, which begin at `first`, have several paths. */
static bool needs_paths(const struct entry *group, size_t count, size_t first) {
  for (size_t i = first + 1; i < count && group[i].profile == group[first].profile &&
                             difference_at(group, count, i) != BY_FILE_NAME;
       i++)
    if (difference_at(group, count, i) == BY_PATH)
      return true;
  return false;
}

static int group_separate(const struct entry *group, size_t count, bool may_use_lines,
                          struct buffer *text) {
  bool is_mixed = group->name[0] == '<', has_paths = false;
  for (size_t i = 1; i < count; i++)
    is_mixed |= difference_at(group, count, i) != BY_NOTHING &&
                (may_use_lines || difference_at(group, count, i) != BY_LINE);
  for (size_t i = 0; is_mixed && i < count; i++) {
    const struct entry *entry = &group[i];
    if (i == 0 || entry->profile != entry[-1].profile ||
        difference_at(group, count, i) == BY_FILE_NAME)
      has_paths = needs_paths(group, count, i);
    if (entry->file[0] == '\0')
      continue;
    text->size = 0;
    buffer_printf(text, "%s (%s", entry->name, has_paths ? entry->file : basename(entry->file));
    if (may_use_lines && (difference_at(group, count, i) == BY_LINE ||
                          difference_at(group, count, i + 1) == BY_LINE))
      buffer_printf(text, ":%u", (unsigned)entry->function->start_line);
    buffer_putc(text, ')');
    const char *label = buffer_terminate(text);
    const int name = label != NULL ? profile_add_string(entry->profile, label) : -ENOMEM;
    if (name < 0)
      return name;
    entry->function->name = (string_id)name;
  }
  return 0;
}

int python_names_separate(struct profile *profile, struct profile *other) {
  if (!python_names_may_clash(profile) && !python_names_may_clash(other))
    return 0;
  entry_list list = {0};
  struct buffer text = {0};
  int result = entries_add(&list, profile) && entries_add(&list, other) ? 0 : -ENOMEM;
  array_sort(list.items, list.count, sizeof *list.items, entry_compare, NULL);
  for (size_t first = 0, end = 0; result == 0 && first < list.count; first = end) {
    while (end < list.count && strcmp(list.items[end].name, list.items[first].name) == 0)
      end++;
    result = group_separate(list.items + first, end - first, other == NULL, &text);
  }
  memory_free(list.items);
  buffer_free(&text);
  return result;
}
