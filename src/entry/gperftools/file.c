#include "entry/gperftools/file.h"

#include "base/bulky.h"
#include "base/utf8.h"
#include "entry/variables/lineage.h"
#include "format/format.h"
#include "format/legacy/writers.h"
#include "process/settings.h"
#include "process/warning.h"
#include "unwind/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

const struct gperftools_link *gperftools_library;

/* Whether the path gets gperftools' format. Its users name their files .prof or .pprof. */
static bool is_legacy(const char *path) {
  const char *extension = format_extension(path);
  return extension[0] == '\0' || strcmp(extension, ".prof") == 0 ||
         strcmp(extension, ".pprof") == 0;
}

bool gperftools_is_loaded(void) {
  const bool is_loaded = dlsym(RTLD_DEFAULT, "ProfilerStart") != NULL;
  dlerror(); /* the host must not find our failed look-up there */
  return is_loaded;
}

/* The real gperftools takes the path for itself, and sets the top bit of its first byte to tell its
 * descendants so. */
static bool is_taken_by_gperftools(const char *path) {
  uint32_t code;
  if (utf8_decode(path, &code) != 0)
    return false;
  return gperftools_is_loaded() || lineage_has_origin("CPUPROFILE");
}

int gperftools_file_find_path(struct destination *destination, struct error *error) {
  static char restored[PATH_MAX + 1] BULKY; /* too long stays too long */
  const char *path = settings.gperftools_path;
  if (!is_taken_by_gperftools(path))
    return lineage_resolve("CPUPROFILE", path, destination, error);
  memccpy(restored, path, '\0', sizeof restored - 1);
  restored[0] &= 0x7f;
  const int result = lineage_resolve("CPUPROFILE", restored, destination, error);
  destination->always_has_pid = true;
  if (result == 0 && destination->is_first) {
    error_set(error, EBUSY,
              "this program's gperftools writes to CPUPROFILE too, so our file's name gets the "
              "process id; use CPUPROFILE_CPU to keep gperftools idle");
    warn_user(error);
  }
  return result;
}

static int add_rank(char path[PATH_MAX], const char *word, int rank, struct error *error) {
  char tag[32];
  const size_t length = strlen(path);
  const size_t at = is_legacy(path) ? length : (size_t)(format_extension(path) - path);
  const size_t tag_length = (size_t)snprintf(tag, sizeof tag, ".%s-%d", word, rank);
  if (length + tag_length >= PATH_MAX)
    return error_set(error, ENAMETOOLONG, "the path in CPUPROFILE is too long");
  memmove(path + at + tag_length, path + at, length - at + 1);
  memcpy(path + at, tag, tag_length);
  return 0;
}

int gperftools_file_name(struct destination *destination, struct error *error) {
  if (gperftools_library == NULL)
    return 0;
  const char *word;
  const int rank = settings_read_rank(&word);
  destination->always_has_pid |= settings.gperftools_adds_pid;
  return rank >= 0 ? add_rank(destination->pattern, word, rank, error) : 0;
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
  destination->has_pid_last = is_legacy(destination->pattern);
  return (struct file_manners){destination->has_pid_last ? encode : NULL, announce};
}
