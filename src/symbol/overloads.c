#include "symbol/overloads.h"

#include "base/arena.h"
#include "base/memory.h"
#include "symbol/demangle.h"
#include "symbol/python_names.h"

#include <errno.h>
#include <string.h>

struct candidate {
  const char *name, *raw;
  uint32_t start_line;
  const char *label; /* the name that tells it from the others, or NULL */
  uint32_t function;
  bool is_of_other;
};

typedef ARRAY(struct candidate) candidate_list;

/* g++ records no mangled name for an inlined function that is private to its file. */
static bool may_be_overloaded(const struct profile *profile, const struct function *function) {
  static const char *const endings[] = {".cc", ".cpp", ".cxx", ".c++", ".C",  ".h",
                                        ".hh", ".hpp", ".hxx", ".tcc", ".ipp"};
  const char *raw = profile_string(profile, function->system_name);
  const char *ending = strrchr(profile_string(profile, function->file), '.');
  for (size_t i = 0; ending != NULL && i < COUNT_OF(endings); i++)
    if (strcmp(ending, endings[i]) == 0)
      return true;
  return raw[0] == '_' && (raw[1] == 'Z' || raw[1] == 'R');
}

static bool candidates_add(candidate_list *list, const struct profile *profile, bool is_other) {
  for (uint32_t i = 0; profile != NULL && i < profile->functions.count; i++) {
    const struct function *function = &profile->functions.items[i];
    if (may_be_overloaded(profile, function) &&
        !ARRAY_PUSH(list, (struct candidate){.name = profile_function_name(profile, function),
                                             .raw = profile_string(profile, function->system_name),
                                             .start_line = function->start_line,
                                             .function = i,
                                             .is_of_other = is_other}))
      return false;
  }
  return true;
}

/* Among those of one name and line, a mangled one comes first. */
static int candidate_compare(const void *a, const void *b, void *context) {
  (void)context;
  const struct candidate *left = a, *right = b;
  return strcmp(left->name, right->name)
             ?: COMPARE(left->is_of_other, right->is_of_other)
             ?: COMPARE(left->start_line, right->start_line)
             ?: COMPARE(strncmp(left->raw, "_Z", 2) != 0, strncmp(right->raw, "_Z", 2) != 0);
}

static bool candidates_list(candidate_list *list, const struct profile *profile,
                            const struct profile *other) {
  if (!candidates_add(list, profile, false) || !candidates_add(list, other, true))
    return false;
  array_sort(list->items, list->count, sizeof *list->items, candidate_compare, NULL);
  return true;
}

/* Returns the end of the group that shares the name at `first`. Sets *is_mixed unless it is plainly
 * one function, which may be listed once for each file that its lines are in. */
static size_t group_end(const candidate_list *list, size_t first, bool *is_mixed) {
  const struct candidate *items = list->items;
  size_t end = first + 1;
  *is_mixed = false;
  for (; end < list->count && strcmp(items[end].name, items[first].name) == 0; end++)
    *is_mixed |=
        strcmp(items[end].raw, items[first].raw) != 0 ||
        (items[end - 1].start_line != 0 && items[end].start_line != items[end - 1].start_line);
  return end;
}

bool overloads_exist(const struct profile *profile) {
  candidate_list list = {0};
  bool is_mixed = python_names_may_clash(profile) || !candidates_list(&list, profile, NULL);
  for (size_t first = 0; !is_mixed && first < list.count;)
    first = group_end(&list, first, &is_mixed);
  memory_free(list.items);
  return is_mixed;
}

struct separation {
  struct profile *profile, *other;
  struct arena labels;
  struct buffer text;
};

/* `before` is the candidate before it in its group, or NULL. False when memory runs out. */
static bool candidate_label(struct separation *separation, struct candidate *candidate,
                            const struct candidate *before) {
  const int is_cxx = demangle_signature(candidate->raw, &separation->text);
  if (is_cxx < 0)
    return false;
  if (is_cxx)
    candidate->label = arena_printf(&separation->labels, "%s", (char *)separation->text.data);
  else if (candidate->start_line != 0 && before != NULL && before->label != NULL &&
           before->start_line == candidate->start_line &&
           before->is_of_other == candidate->is_of_other)
    candidate->label = before->label;
  else if (candidate->start_line != 0 && separation->other == NULL)
    candidate->label = arena_printf(&separation->labels, "%s (line %u)", candidate->name,
                                    (unsigned)candidate->start_line);
  else
    return true;
  return candidate->label != NULL;
}

static int group_separate(struct separation *separation, struct candidate *group, size_t count) {
  const char *last_label = NULL;
  bool labels_differ = false;
  for (size_t i = 0; i < count; i++) {
    if (!candidate_label(separation, &group[i], i > 0 ? &group[i - 1] : NULL))
      return -ENOMEM;
    if (group[i].label != NULL && last_label != NULL)
      labels_differ |= strcmp(group[i].label, last_label) != 0;
    last_label = group[i].label ?: last_label;
  }
  for (size_t i = 0; labels_differ && i < count; i++) {
    struct profile *profile = group[i].is_of_other ? separation->other : separation->profile;
    const int name = profile_add_string(profile, group[i].label ?: group[i].name);
    if (name < 0)
      return name;
    profile->functions.items[group[i].function].name = (string_id)name;
  }
  return 0;
}

int overloads_separate(struct profile *profile, struct profile *other) {
  struct separation separation = {.profile = profile, .other = other};
  candidate_list list = {0};
  int result = candidates_list(&list, profile, other) ? 0 : -ENOMEM;
  for (size_t first = 0, end; result == 0 && first < list.count; first = end) {
    bool is_mixed;
    end = group_end(&list, first, &is_mixed);
    if (is_mixed)
      result = group_separate(&separation, list.items + first, end - first);
  }
  memory_free(list.items);
  arena_free(&separation.labels);
  buffer_free(&separation.text);
  return result < 0 ? result : python_names_separate(profile, other);
}
