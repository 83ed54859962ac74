#include "cli/gaps.h"

#include "base/memory.h"
#include "elf/debug_file.h"
#include "symbol/symbolizer.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { NO_MODULE = INT32_MAX };

struct place {
  uint32_t module;
  bool lacks_name;
};

/* The vDSO and the kernel have names in brackets, and anonymous memory has the path //anon. */
static bool is_file(const char *path) {
  return path[0] != '\0' && path[0] != '[' && strcmp(path, "//anon") != 0;
}

/* A profile's strings are interned, so their addresses can be compared. Returns -1 when memory runs
 * out. */
static int module_intern(struct gaps *gaps, struct hash_index *index, const struct profile *profile,
                         const struct mapping *mapping) {
  const struct gap gap = {.path = profile_string(profile, mapping->path),
                          .build_id = profile_string(profile, mapping->build_id)};
  const uint64_t hash = hash_word((uint64_t)mapping->path << 32 | mapping->build_id);
  for (uint32_t probe = 0, item; hash_index_next(index, hash, &probe, &item);)
    if (item < gaps->modules.count && gaps->modules.items[item].path == gap.path &&
        gaps->modules.items[item].build_id == gap.build_id)
      return (int)item;
  const uint32_t item = (uint32_t)gaps->modules.count;
  return ARRAY_PUSH(&gaps->modules, gap) && hash_index_add(index, hash, item) ? (int)item : -1;
}

static bool find_places(const struct profile *profile, struct gaps *gaps, struct place *places) {
  struct hash_index index = {0};
  int module = 0;
  for (size_t i = 0; module >= 0 && i < profile->locations.count; i++) {
    const struct location *location = &profile->locations.items[i];
    places[i].module = NO_MODULE;
    places[i].lacks_name =
        location->line_count == 0 || symbolizer_is_placeholder(profile_function_name(
                                         profile, profile_function(profile, location, 0)));
    if (!is_file(profile_module(profile, location)))
      continue;
    module = module_intern(gaps, &index, profile, &profile->mappings.items[location->mapping]);
    if (module < 0)
      break;
    places[i].module = (uint32_t)module;
    struct gap *gap = &gaps->modules.items[module];
    gap->lacks_a_name |= places[i].lacks_name;
    gap->has_a_line |= location->line_count > 0 && profile_line(profile, location, 0)->line != 0;
  }
  hash_index_free(&index);
  return module >= 0;
}

/* A difference of two profiles has negative values, which count by their size. */
static double sample_size(const struct profile *profile, size_t sample) {
  return fabs((double)profile_values(profile, sample)[profile->default_type]);
}

static void weigh(const struct profile *profile, struct gaps *gaps, const struct place *places) {
  double total = 0;
  for (size_t i = 0; i < profile->samples.count; i++)
    total += sample_size(profile, i);
  for (size_t i = 0; total > 0 && i < profile->samples.count; i++) {
    if (profile->samples.items[i].depth == 0)
      continue;
    const struct place leaf = places[profile_frames(profile, i)[0]];
    const double share = sample_size(profile, i) / total;
    const double unnamed_share = leaf.lacks_name ? share : 0;
    if (leaf.module >= gaps->modules.count) {
      gaps->stray_share += unnamed_share;
    } else {
      gaps->modules.items[leaf.module].self_share += share;
      gaps->modules.items[leaf.module].unnamed_share += unnamed_share;
    }
  }
}

static int gap_compare(const void *a, const void *b, void *context) {
  (void)context;
  const struct gap *left = a, *right = b;
  return COMPARE(right->unnamed_share, left->unnamed_share)
             ?: COMPARE(right->self_share, left->self_share);
}

bool gaps_find(const struct profile *profile, struct gaps *gaps) {
  *gaps = (struct gaps){0};
  struct place *places = memory_alloc((profile->locations.count + 1) * sizeof *places);
  const bool ok = places != NULL && find_places(profile, gaps, places);
  if (ok) {
    weigh(profile, gaps, places);
    array_sort(gaps->modules.items, gaps->modules.count, sizeof(struct gap), gap_compare, NULL);
  }
  memory_free(places);
  return ok;
}

void gaps_free(struct gaps *gaps) { memory_free(gaps->modules.items); }

bool gap_has_debug_file(const struct gap *gap, const char *folders) {
  struct buffer path = {0};
  const int fd =
      debug_file_open(&(struct debug_query){.build_id = gap->build_id, .folders = folders}, &path);
  buffer_free(&path);
  if (fd >= 0)
    close(fd);
  return fd >= 0;
}
