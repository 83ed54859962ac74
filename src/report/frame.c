#include "report/frame.h"

#include <inttypes.h>
#include <string.h>

const char *frame_module(const struct profile *profile, const struct location *location) {
  return location->mapping == PROFILE_NO_MAPPING
             ? ""
             : profile_string(profile, profile->mappings.items[location->mapping].path);
}

const char *frame_name(const struct profile *profile, const struct location *location,
                       uint32_t line, struct buffer *text) {
  if (line < location->line_count) {
    const uint32_t index = profile->lines.items[location->first_line + line].function;
    const char *name = frame_function_name(profile, &profile->functions.items[index]);
    if (name[0] != '\0')
      return name;
  }
  const char *path = frame_module(profile, location);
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
