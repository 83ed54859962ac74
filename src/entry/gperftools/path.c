/* A gperftools that is linked statically, opened later or run by a descendant cannot be seen here.
 * The destination notices when that one writes into our file. */
#include "entry/gperftools/path.h"

#include "base/bulky.h"
#include "base/utf8.h"
#include "entry/gperftools/file.h"
#include "entry/variables/lineage.h"
#include "format/format.h"
#include "process/settings.h"
#include "process/warning.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool is_defined(const char *symbol) {
  const bool is_found = dlsym(RTLD_DEFAULT, symbol) != NULL;
  dlerror(); /* the host must not find our failed look-up there */
  return is_found;
}

bool gperftools_is_loaded(void) { return is_defined("ProfilingIsEnabledForAllThreads"); }

/* With CPUPROFILESIGNAL only one profiler runs: the last to install its handler. The real one shows
 * beside our stand-in, as with libtcmalloc_and_profiler, only by its inner symbols. */
static bool real_profiler_starts(void) {
  return settings.switch_signal == 0 && gperftools_is_loaded() &&
         (!is_defined("cpuprof_unsampled") || is_defined("_ZN11CpuProfiler9instance_E"));
}

/* gperftools 2.10 tells its descendants that it has taken the path by setting the top bit of the
 * first byte. Returns the path without that mark, or NULL if it has none. */
static const char *without_mark(const char *path) {
  static char restored[PATH_MAX + 1] BULKY; /* too long stays too long */
  uint32_t code;
  if (utf8_decode(path, &code) != 0)
    return NULL;
  memccpy(restored, path, '\0', sizeof restored - 1);
  restored[0] &= 0x7f;
  /* The name may also just be in another encoding. */
  return gperftools_is_loaded() || lineage_has_origin("CPUPROFILE") || access(restored, F_OK) == 0
             ? restored
             : NULL;
}

static bool is_same_path(const char *absolute, const char *path) {
  static char other[PATH_MAX] BULKY;
  struct stat ours;
  struct stat theirs;
  if (stat(absolute, &ours) == 0 && stat(path, &theirs) == 0)
    return ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
  return file_make_absolute(path, other, sizeof other) == 0 && strcmp(absolute, other) == 0;
}

static void give_way(struct destination *destination, struct error *error) {
  destination->always_has_pid = true;
  if (!destination->is_first)
    return;
  error_set(error, EBUSY,
            "this program's gperftools writes to CPUPROFILE too, so our file's name gets the "
            "process id; use CPUPROFILE_CPU alone to keep gperftools idle");
  warn_user(error);
}

static int add_rank(char path[PATH_MAX], const struct cluster_place *place, struct error *error) {
  const size_t length = strlen(path);
  const size_t at =
      gperftools_file_is_legacy(path) ? length : (size_t)(format_extension(path) - path);
  const size_t prefix_length = strlen(place->prefix);
  const size_t rank_length = strlen(place->rank);
  if (length + prefix_length + rank_length >= PATH_MAX)
    return error_set(error, ENAMETOOLONG, "the path in CPUPROFILE is too long");
  memmove(path + at + prefix_length + rank_length, path + at, length - at + 1);
  memcpy(path + at, place->prefix, prefix_length);
  memcpy(path + at + prefix_length, place->rank, rank_length);
  return 0;
}

static int add_cluster_place(struct destination *destination, struct error *error) {
  const struct cluster_place place = settings_read_cluster();
  destination->always_has_pid |= place.needs_pid;
  return place.rank != NULL ? add_rank(destination->pattern, &place, error) : 0;
}

int gperftools_path_resolve(struct destination *destination, struct error *error) {
  const char *own = settings.paths[KIND_CPU];
  const char *restored =
      settings.gperftools_path != NULL ? without_mark(settings.gperftools_path) : NULL;
  const char *shared = restored ?: settings.gperftools_path;
  const int result =
      own != NULL ? lineage_resolve(kind_names[KIND_CPU].path_variable, own, destination, error)
                  : lineage_resolve("CPUPROFILE", shared, destination, error);
  if (result < 0)
    return result;
  const bool is_shared =
      own == NULL || (shared != NULL && is_same_path(destination->pattern, shared));
  if (is_shared && (restored != NULL || real_profiler_starts()))
    give_way(destination, error);
  /* gperftools 2.18 sets this variable for its descendants, which may not have our stand-in. */
  if (is_shared || gperftools_library != NULL)
    destination->always_has_pid |= settings.gperftools_adds_pid;
  return gperftools_library != NULL ? add_cluster_place(destination, error) : 0;
}
