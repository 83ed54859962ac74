#include "entry/variables/lineage.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ORIGIN_SUFFIX "_ORIGIN"

static struct origin {
  const char *name;
  char *entry; /* NAME_ORIGIN=path */
} origins[LINEAGE_MAX_ORIGINS];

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

void lineage_put(char *entry) {
  const size_t length = strcspn(entry, "=") + 1;
  size_t index = 0;
  while (environ[index] != NULL && strncmp(environ[index], entry, length) != 0)
    index++;
  put_entry(index, entry);
}

/* The value of NAME_ORIGIN, or "". */
static const char *origin_of(const char *name) {
  const char *entry = environ[find_entry(environ, name, ORIGIN_SUFFIX)];
  return entry != NULL ? strchr(entry, '=') + 1 : "";
}

/* Keeps the entry NAME_ORIGIN for later execs. The first process also puts it into its environment;
 * a descendant has inherited it there. */
static bool origin_keep(const char *name, const char *prefix, const char *text, bool is_first) {
  struct buffer entry = {0};
  buffer_printf(&entry, "%s" ORIGIN_SUFFIX "=%s%s", name, prefix, text);
  buffer_putc(&entry, '\0');
  if (entry.failed ||
      (is_first && !put_entry(find_entry(environ, name, ORIGIN_SUFFIX), (char *)entry.data))) {
    buffer_free(&entry);
    return false;
  }
  struct origin *kept = origins;
  while (kept->name != NULL && kept + 1 < origins + LINEAGE_MAX_ORIGINS)
    kept++;
  *kept = (struct origin){name, (char *)entry.data};
  return true;
}

int lineage_resolve(const char *name, const char *value, struct destination *destination,
                    struct error *error) {
  const char *origin = origin_of(name);
  const bool is_first = !is_origin_of(origin, value);
  const int result = destination_init(destination, name, is_first ? value : origin, error);
  destination->is_first = is_first;
  if (result < 0)
    return result;
  return origin_keep(name, "", destination->pattern, is_first) ? 0 : error_no_memory(error);
}

bool lineage_has_origin(const char *name) { return origin_of(name)[0] != '\0'; }

bool lineage_claim(const char *name, const char *value) {
  char own[sizeof "-2147483648:"];
  const char *origin = origin_of(name);
  const char *colon = strchr(origin, ':');
  if (snprintf(own, sizeof own, "%d:", (int)getpid()) < 0)
    return false;
  const bool is_first =
      colon == NULL || strcmp(colon + 1, value) != 0 || strncmp(origin, own, strlen(own)) == 0;
  origin_keep(name, is_first ? own : "", is_first ? value : origin, is_first);
  return is_first;
}

size_t lineage_missing_origins(char *const *environment, char *missing[LINEAGE_MAX_ORIGINS]) {
  size_t count = 0;
  for (size_t i = 0; environment != NULL && i < LINEAGE_MAX_ORIGINS; i++) {
    const struct origin *kept = &origins[i];
    if (kept->name != NULL && environment[find_entry(environment, kept->name, "")] != NULL &&
        environment[find_entry(environment, kept->name, ORIGIN_SUFFIX)] == NULL)
      missing[count++] = kept->entry;
  }
  return count;
}
