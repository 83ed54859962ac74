#include "entry/gperftools/file.h"

#include "format/format.h"
#include "format/legacy/writers.h"
#include "process/warning.h"
#include "unwind/modules.h"

#include <stdio.h>
#include <string.h>

const struct gperftools_link *gperftools_library;

bool gperftools_file_is_legacy(const char *path) {
  const char *extension = format_extension(path);
  return extension[0] == '\0' || strcmp(extension, ".prof") == 0 ||
         strcmp(extension, ".pprof") == 0;
}

static uintptr_t stand_in_for(const struct profile *profile, const struct location *location) {
  const struct line *line = &profile->lines.items[location->first_line];
  const char *name = profile_string(profile, profile->functions.items[line->function].name);
  if (strcmp(name, PROFILE_FRAME_LOST) == 0)
    return (uintptr_t)gperftools_library->lost;
  if (strcmp(name, PROFILE_FRAME_TRUNCATED) == 0)
    return (uintptr_t)gperftools_library->truncated;
  if (strcmp(name, PROFILE_FRAME_OVERFLOW) == 0)
    return (uintptr_t)gperftools_library->overflow;
  return (uintptr_t)gperftools_library->unsampled;
}

static bool add_library_mapping(struct profile *profile) {
  const struct module *module = module_find((uintptr_t)gperftools_library->unsampled);
  for (size_t i = 0; module != NULL && i < module->segment_count; i++)
    if (stack_table_add_mapping(profile, module, &module->segments[i]) < 0)
      return false;
  return true;
}

/* The profile is a copy that is only written and freed, so its locations may change in place. */
static int encode(struct profile *profile, struct buffer *out, struct error *error) {
  if (!add_library_mapping(profile))
    return error_no_memory(error);
  for (size_t i = 0; i < profile->locations.count; i++) {
    struct location *location = &profile->locations.items[i];
    if (location->address == 0 && location->line_count > 0)
      location->address = stand_in_for(profile, location);
  }
  return legacy_cpu_write(profile, LEGACY_NATIVE_LAYOUT, out, error);
}

int64_t gperftools_file_count(int64_t total_ns, int64_t period_ns) {
  period_ns = period_ns / 1000 * 1000; /* the file states it in microseconds */
  return (total_ns + period_ns / 2) / period_ns;
}

static void announce(const struct profile *profile, size_t file_size) {
  char line[96];
  (void)snprintf(line, sizeof line, "PROFILE: interrupts/evictions/bytes = %lld/0/%zu\n",
                 (long long)gperftools_file_count(profile_total(profile, 1), profile->period),
                 file_size);
  tell_user(line);
}

struct file_manners gperftools_file_manners(struct destination *destination) {
  if (gperftools_library == NULL)
    return (struct file_manners){NULL, NULL};
  destination->has_pid_last = gperftools_file_is_legacy(destination->pattern);
  return (struct file_manners){destination->has_pid_last ? encode : NULL, announce};
}
