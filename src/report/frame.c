#include "report/frame.h"

#include "profile/python.h"
#include "symbol/kernel.h"

#include <inttypes.h>
#include <string.h>

const char *frame_name(const struct profile *profile, const struct location *location,
                       uint32_t line, struct buffer *text) {
  if (line < location->line_count) {
    const char *name = profile_function_name(profile, profile_function(profile, location, line));
    if (name[0] != '\0')
      return name;
  }
  const char *path = profile_module(profile, location);
  const char *module = basename(path);
  if (module[0] == '[')
    return module;
  text->size = 0;
  if (path[0] != '\0')
    buffer_printf(text, "[%s]", module);
  else
    buffer_printf(text, "0x%" PRIx64, location->address);
  buffer_putc(text, '\0');
  return text->failed ? NULL : (const char *)text->data;
}

static bool ends_with(const char *text, const char *ending) {
  const size_t length = strlen(text), ending_length = strlen(ending);
  return length >= ending_length && strcmp(text + length - ending_length, ending) == 0;
}

/* A name in brackets is the vDSO's, or that of other code that has no file. */
static bool is_library(const char *name) {
  return ends_with(name, ".so") || strstr(name, ".so.") != NULL || strstr(name, ".so ") != NULL ||
         ends_with(name, ".node") || name[0] == '[';
}

enum frame_origin frame_origin(const struct profile *profile, const struct location *location) {
  if (location->mapping != PROFILE_NO_MAPPING) {
    const char *path = profile_module(profile, location);
    if (strcmp(path, KERNEL_PATH) == 0)
      return ORIGIN_KERNEL;
    return location->mapping != 0 && is_library(basename(path)) ? ORIGIN_LIBRARY : ORIGIN_PROGRAM;
  }
  if (location->line_count == 0)
    return ORIGIN_NONE;
  const struct function *function = profile_function(profile, location, 0);
  const char *name = profile_function_name(profile, function);
  if (python_is_function(profile, function))
    return ORIGIN_PYTHON;
  if (strcmp(name, PROFILE_FRAME_KERNEL) == 0)
    return ORIGIN_KERNEL;
  return name[0] == '[' ? ORIGIN_NONE : ORIGIN_PROGRAM;
}
