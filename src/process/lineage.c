#include "process/lineage.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MARK_SUFFIX "_ORIGIN"

static struct mark {
  const char *name;
  char *entry; /* NAME_ORIGIN=path */
} marks_made[LINEAGE_MAX_MARKS];

/* The index of the entry NAME + SUFFIX, or that of the closing NULL. */
static size_t find_entry(char *const *environment, const char *name, const char *suffix) {
  const size_t length = strlen(name);
  const size_t suffix_length = strlen(suffix);
  size_t index = 0;
  for (const char *entry; (entry = environment[index]) != NULL; index++)
    if (strncmp(entry, name, length) == 0 && strncmp(entry + length, suffix, suffix_length) == 0 &&
        entry[length + suffix_length] == '=')
      break;
  return index;
}

/* A descendant that names another file starts a tree of its own. */
static bool is_origin_of(const char *origin, const char *value) {
  const size_t length = strlen(origin);
  const size_t tail = strlen(value);
  if (value[0] == '/')
    return strcmp(origin, value) == 0;
  return origin[0] == '/' && length > tail && length < PATH_MAX &&
         origin[length - tail - 1] == '/' && strcmp(origin + length - tail, value) == 0;
}

/* Not setenv: some hosts, bash for one, replace it with one that is not ready this early. */
static bool put_entry(size_t index, char *entry) {
  if (environ[index] == NULL) {
    char **longer = memory_alloc((index + 2) * sizeof *longer);
    if (longer == NULL)
      return false;
    memcpy(longer, environ, index * sizeof *longer);
    environ = longer;
  }
  environ[index] = entry;
  return true;
}

int lineage_make_absolute(const char *name, const char *value, char path[PATH_MAX],
                          struct error *error) {
  path[0] = '\0';
  if (value[0] != '/' && getcwd(path, PATH_MAX) == NULL)
    return error_system(error, errno, "%s is relative, and the current folder is unknown", name);
  const size_t length = strlen(path);
  if ((size_t)snprintf(path + length, PATH_MAX - length, "%s%s", length > 1 ? "/" : "", value) >=
      PATH_MAX - length)
    return error_set(error, ENAMETOOLONG, "the path in %s is too long", name);
  return 0;
}

/* One that is not new is in the environment already. */
static bool mark_make(const char *name, const char *prefix, const char *text, bool is_new) {
  struct buffer entry = {0};
  buffer_printf(&entry, "%s" MARK_SUFFIX "=%s%s", name, prefix, text);
  buffer_putc(&entry, '\0');
  if (entry.failed ||
      (is_new && !put_entry(find_entry(environ, name, MARK_SUFFIX), (char *)entry.data))) {
    buffer_free(&entry);
    return false;
  }
  struct mark *mark = marks_made;
  while (mark->name != NULL && mark + 1 < marks_made + LINEAGE_MAX_MARKS)
    mark++;
  *mark = (struct mark){name, (char *)entry.data};
  return true;
}

int lineage_resolve(const char *name, const char *value, char path[PATH_MAX], bool *is_first,
                    struct error *error) {
  const size_t index = find_entry(environ, name, MARK_SUFFIX);
  const char *origin = environ[index] != NULL ? strchr(environ[index], '=') + 1 : "";
  *is_first = !is_origin_of(origin, value);
  const int result = lineage_make_absolute(name, *is_first ? value : origin, path, error);
  if (result < 0)
    return result;

  return mark_make(name, "", path, *is_first) ? 0 : error_no_memory(error);
}

bool lineage_claim(const char *name, const char *value) {
  char own[sizeof "-2147483648:"];
  const char *entry = environ[find_entry(environ, name, MARK_SUFFIX)];
  const char *origin = entry != NULL ? strchr(entry, '=') + 1 : "";
  const char *colon = strchr(origin, ':');
  if (snprintf(own, sizeof own, "%d:", (int)getpid()) < 0)
    return false;
  const bool is_first =
      colon == NULL || strcmp(colon + 1, value) != 0 || strncmp(origin, own, strlen(own)) == 0;
  mark_make(name, is_first ? own : "", is_first ? value : origin, is_first);
  return is_first;
}

size_t lineage_missing_marks(char *const *environment, char *marks[LINEAGE_MAX_MARKS]) {
  size_t count = 0;
  for (size_t i = 0; environment != NULL && i < LINEAGE_MAX_MARKS; i++) {
    const struct mark *mark = &marks_made[i];
    if (mark->name != NULL && environment[find_entry(environment, mark->name, "")] != NULL &&
        environment[find_entry(environment, mark->name, MARK_SUFFIX)] == NULL)
      marks[count++] = mark->entry;
  }
  return count;
}
