#include "report/frame.h"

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
