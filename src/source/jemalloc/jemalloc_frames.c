#include "source/jemalloc/jemalloc_frames.h"

#include "base/memory.h"
#include "base/starts_with.h"
#include "profile/merge.h"
#include "unwind/modules.h"

#include <string.h>

int jemalloc_frames_identify(struct profile *dump, struct error *error) {
  for (size_t i = 0; i < dump->locations.count; i++) {
    const struct location *location = &dump->locations.items[i];
    if (location->mapping == PROFILE_NO_MAPPING)
      continue;
    struct mapping *mapping = &dump->mappings.items[location->mapping];
    const struct module *module = mapping->build_id == 0 ? module_find(location->address) : NULL;
    if (module == NULL)
      continue;
    const int path = profile_add_string(dump, module_path(module));
    const int build_id = profile_add_string(dump, module->build_id);
    if (path < 0 || build_id < 0)
      return error_no_memory(error);
    mapping->path = (string_id)path;
    mapping->build_id = (string_id)build_id;
  }
  return 0;
}

static bool name_is_allocators(const char *name) {
  static const char *const starts[] = {
      "je_",     "_rjem_",         "prof_backtrace", "prof_tctx_create", "prof_alloc_prep",
      "imalloc", "malloc_default", "do_rallocx",     "operator new",     "fallback_impl<"};
  static const char *const entries[] = {"malloc",         "calloc",   "realloc", "aligned_alloc",
                                        "posix_memalign", "memalign", "valloc",  "pvalloc",
                                        "mallocx",        "rallocx",  "xallocx"};
  for (size_t i = 0; i < COUNT_OF(starts); i++)
    if (starts_with(name, starts[i]))
      return true;
  for (size_t i = 0; i < COUNT_OF(entries); i++)
    if (strcmp(name, entries[i]) == 0)
      return true;
  return false;
}

static bool location_is_allocators(const struct profile *dump, uint32_t index) {
  const struct location *location = &dump->locations.items[index];
  if (location->mapping != PROFILE_NO_MAPPING) {
    const char *path = profile_string(dump, dump->mappings.items[location->mapping].path);
    if (starts_with(basename(path), "libcpuprof-heap"))
      return true;
  }
  if (location->line_count == 0)
    return false;
  const struct line *line = &dump->lines.items[location->first_line + location->line_count - 1];
  return name_is_allocators(profile_string(dump, dump->functions.items[line->function].name));
}

int jemalloc_frames_trim(struct profile *dump, bool only_in_use, struct profile **out,
                         struct error *error) {
  bool *wanted = memory_alloc(dump->samples.count + 1);
  struct profile *trimmed = profile_create();
  for (size_t i = 0; wanted != NULL && i < dump->samples.count; i++) {
    struct sample *sample = &dump->samples.items[i];
    while (sample->depth > 1 && location_is_allocators(dump, profile_frames(dump, i)[0])) {
      sample->first_frame++;
      sample->depth--;
    }
    wanted[i] = !only_in_use || profile_values(dump, i)[dump->type_count - 1] != 0;
  }
  const int result =
      wanted != NULL && trimmed != NULL
          ? profile_merge(trimmed, dump, &(struct merge_options){.wanted = wanted}, error)
          : error_no_memory(error);
  memory_free(wanted);
  if (result < 0)
    profile_free(trimmed);
  else
    *out = trimmed;
  return result;
}
