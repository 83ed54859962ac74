#include "report/languages.h"

#include "base/memory.h"
#include "base/starts_with.h"
#include "profile/merge.h"
#include "profile/python.h"
#include "report/frame.h"

#include <string.h>

bool languages_has_python(const struct profile *profile) {
  for (size_t i = 0; i < profile->locations.count; i++)
    if (python_is_location(profile, &profile->locations.items[i]))
      return true;
  return false;
}

/* The origin of each location, for memory_free; or NULL. */
static uint8_t *list_origins(const struct profile *profile) {
  uint8_t *origins = memory_alloc(profile->locations.count);
  for (size_t i = 0; origins != NULL && i < profile->locations.count; i++) {
    const struct location *location = &profile->locations.items[i];
    const enum frame_origin origin = frame_origin(profile, location);
    origins[i] =
        (uint8_t)(origin == ORIGIN_NONE && location->line_count == 0 ? ORIGIN_LIBRARY : origin);
  }
  return origins;
}

struct keeping {
  const uint8_t *origins;
  bool keeps_python;
  uint32_t stand_in;
};

static size_t keep_language(const struct profile *profile, size_t sample, uint32_t *frames,
                            size_t depth, void *context) {
  const struct keeping *keeping = context;
  size_t kept = 0;
  (void)sample;
  for (size_t i = 0; i < depth; i++) {
    const uint8_t origin = keeping->origins[frames[i]];
    if (origin == ORIGIN_NONE
            ? keeping->keeps_python ||
                  !profile_location_is(profile, frames[i], PROFILE_FRAME_PYTHON_UNREAD)
            : (origin == ORIGIN_PYTHON) == keeping->keeps_python)
      frames[kept++] = frames[i];
  }
  if (keeping->keeps_python && kept == 0)
    frames[kept++] = keeping->stand_in;
  return kept;
}

struct profile *languages_keep(struct profile *profile, bool keeps_python) {
  const int stand_in = profile_add_named_location(profile, LANGUAGES_NO_PYTHON);
  uint8_t *origins = list_origins(profile);
  struct keeping keeping = {origins, keeps_python, (uint32_t)stand_in};
  struct profile *kept =
      origins != NULL && stand_in >= 0 ? profile_restacked(profile, keep_language, &keeping) : NULL;
  memory_free(origins);
  return kept;
}

/* ---- Calls into libraries ---- */

/* Everything calls these, so their time goes to whoever did. */
static bool is_common(const char *path) {
  const char *name = basename(path);
  return starts_with(name, "libc.so") || starts_with(name, "libc-") ||
         starts_with(name, "libpthread") || starts_with(name, "ld-") || name[0] == '[' ||
         name[0] == '\0';
}

static int call_compare(const void *a, const void *b, void *by_value) {
  const struct library_call *left = a, *right = b;
  return (by_value != NULL ? COMPARE(right->value, left->value) : 0)
             ?: strcmp(left->function, right->function)
             ?: strcmp(left->file, right->file)
             ?: COMPARE(left->line, right->line) ?: strcmp(left->library, right->library) ?: strcmp(left->user_file, right->user_file) ?: COMPARE(left->user_line, right->user_line);
}

static void sum_calls(struct library_calls *calls) {
  struct library_call *items = calls->all.items;
  size_t count = 0;
  array_sort(items, calls->all.count, sizeof *items, call_compare, NULL);
  for (size_t i = 0; i < calls->all.count; i++) {
    if (count > 0 && call_compare(&items[count - 1], &items[i], NULL) == 0)
      add_saturating(&items[count - 1].value, items[i].value);
    else
      items[count++] = items[i];
  }
  calls->all.count = count;
  array_sort(items, count, sizeof *items, call_compare, calls);
}

/* A Python frame's caller is in the interpreter. The result is by string, for memory_free. */
static bool *list_interpreters(const struct profile *profile, const uint8_t *origins) {
  bool *is_interpreter = memory_alloc(profile->strings.count);
  for (size_t i = 0; is_interpreter != NULL && i < profile->samples.count; i++) {
    const uint32_t *frames = profile_frames(profile, i);
    for (uint32_t level = 1; level < profile->samples.items[i].depth; level++) {
      const uint32_t mapping = profile->locations.items[frames[level]].mapping;
      if (origins[frames[level - 1]] == ORIGIN_PYTHON && mapping != PROFILE_NO_MAPPING)
        is_interpreter[profile->mappings.items[mapping].path] = true;
    }
  }
  return is_interpreter;
}

static bool is_installed(const char *file) {
  return strstr(file, "-packages/") != NULL || strstr(file, "/lib/python3") != NULL ||
         file[0] == '<';
}

/* Its library is NULL if it has none. */
static struct library_call call_of(const struct profile *profile, size_t sample,
                                   const uint8_t *origins, const bool *is_interpreter) {
  struct library_call call = {.file = "", .user_file = ""};
  for (uint32_t level = 0; level < profile->samples.items[sample].depth; level++) {
    const uint32_t index = profile_frames(profile, sample)[level];
    const struct location *location = &profile->locations.items[index];
    if (origins[index] != ORIGIN_PYTHON) {
      if (call.function == NULL && call.library == NULL &&
          !is_common(profile_module(profile, location)) &&
          !is_interpreter[profile->mappings.items[location->mapping].path])
        call.library = profile_module(profile, location);
      continue;
    }
    const struct function *function = profile_function(profile, location, 0);
    const char *file = profile_string(profile, function->file);
    const uint32_t line = profile_line(profile, location, 0)->line;
    if (call.function == NULL) {
      call = (struct library_call){
          profile_function_name(profile, function), file, call.library, "", line, 0, 0};
    } else if (!is_installed(file)) {
      call.user_file = file;
      call.user_line = line;
    }
    if (call.library == NULL || !is_installed(file))
      break;
  }
  call.function = call.function ?: LANGUAGES_NO_PYTHON;
  return call;
}

bool languages_find_calls(const struct profile *profile, uint32_t type,
                          struct library_calls *calls) {
  *calls = (struct library_calls){0};
  uint8_t *origins = list_origins(profile);
  bool *is_interpreter = origins != NULL ? list_interpreters(profile, origins) : NULL;
  bool ok = is_interpreter != NULL;
  for (size_t i = 0; ok && i < profile->samples.count; i++) {
    struct library_call call = call_of(profile, i, origins, is_interpreter);
    call.value = profile_values(profile, i)[type];
    if (strcmp(call.function, LANGUAGES_NO_PYTHON) != 0)
      add_saturating(&calls->python_value, call.value);
    ok = call.library == NULL || ARRAY_PUSH(&calls->all, call);
  }
  sum_calls(calls);
  memory_free(origins);
  memory_free(is_interpreter);
  return ok;
}
