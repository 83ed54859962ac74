#include "profile/python.h"

#include "base/buffer.h"
#include "base/starts_with.h"

#include <errno.h>
#include <string.h>

int python_location_add(struct profile *profile, const char *name, const char *file,
                        uint32_t first_line, uint32_t line) {
  struct buffer text = {0};
  buffer_printf(&text, PYTHON_PREFIX "%s", name);
  const char *marked = buffer_terminate(&text);
  const int system_id = marked != NULL ? profile_add_string(profile, marked) : -ENOMEM;
  const int name_id = profile_add_string(profile, name);
  const int file_id = profile_add_string(profile, file);
  buffer_free(&text);
  if (system_id < 0 || name_id < 0 || file_id < 0)
    return -ENOMEM;
  const int function =
      profile_add_function(profile, &(struct function){.name = (string_id)name_id,
                                                       .system_name = (string_id)system_id,
                                                       .file = (string_id)file_id,
                                                       .start_line = first_line});
  return function < 0
             ? function
             : profile_add_location(profile, PROFILE_NO_MAPPING, 0,
                                    &(struct line){.function = (uint32_t)function, .line = line},
                                    1);
}

bool python_is_function(const struct profile *profile, const struct function *function) {
  const char *file = profile_string(profile, function->file);
  return starts_with(profile_string(profile, function->system_name), PYTHON_PREFIX) ||
         strcmp(strrchr(file, '.') ?: "", ".py") == 0 || strcmp(file, "<string>") == 0 ||
         starts_with(file, "<frozen ");
}

bool python_is_location(const struct profile *profile, const struct location *location) {
  return location->mapping == PROFILE_NO_MAPPING && location->line_count > 0 &&
         python_is_function(profile, profile_function(profile, location, 0));
}
