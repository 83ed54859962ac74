#include "symbol/symbolizer.h"

#include "base/arena.h"
#include "base/memory.h"
#include "profile/placeholder.h"
#include "symbol/code_file.h"
#include "symbol/demangle.h"
#include "symbol/holdings.h"
#include "symbol/kernel.h"
#include "symbol/perf_map.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* In a host, the memory is the host's. */
enum { OWN_EXCERPT_BYTES = 16 << 20, EXCERPT_BYTES = 256 << 20 };

struct symbolizer {
  struct symbolizer_options options;
  struct arena strings; /* of the options */
  ARRAY(struct code_file *) files;
  struct hash_index by_name;
  struct holdings holdings;
  struct kernel_symbols kernel;
  struct buffer text; /* the name being made */
  struct buffer dwarf_path;
};

/* A location that waits for its name. */
struct request {
  uint64_t address;
  uint32_t mapping, location;
};

static bool option_keep(struct symbolizer *symbolizer, const char **text) {
  if (*text == NULL)
    return true;
  *text = arena_copy_text(&symbolizer->strings, *text, strlen(*text));
  return *text != NULL;
}

struct symbolizer *symbolizer_create(const struct symbolizer_options *options) {
  struct symbolizer *symbolizer = memory_alloc(sizeof *symbolizer);
  if (symbolizer == NULL)
    return NULL;
  symbolizer->options = *options;
  if (!option_keep(symbolizer, &symbolizer->options.debug_folders) ||
      !option_keep(symbolizer, &symbolizer->options.binaries)) {
    symbolizer_free(symbolizer);
    return NULL;
  }
  holdings_begin(&symbolizer->holdings, options->own_process ? OWN_EXCERPT_BYTES : EXCERPT_BYTES);
  return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer) {
  if (symbolizer == NULL)
    return;
  for (size_t i = 0; i < symbolizer->files.count; i++)
    code_file_free(symbolizer->files.items[i]);
  memory_free((void *)symbolizer->files.items);
  hash_index_free(&symbolizer->by_name);
  holdings_free(&symbolizer->holdings);
  kernel_symbols_free(&symbolizer->kernel);
  buffer_free(&symbolizer->text);
  buffer_free(&symbolizer->dwarf_path);
  arena_free(&symbolizer->strings);
  memory_free(symbolizer);
}

/* Finds a file or adds it. NULL when memory runs out. */
static struct code_file *file_intern(struct symbolizer *symbolizer, const char *path,
                                     const char *build_id) {
  const uint64_t hash = hash_bytes(path, strlen(path), hash_bytes(build_id, strlen(build_id), 0));
  for (uint32_t probe = 0, item; hash_index_next(&symbolizer->by_name, hash, &probe, &item);) {
    struct code_file *known = symbolizer->files.items[item];
    if (strcmp(known->path, path) == 0 && strcmp(known->binary->build_id, build_id) == 0)
      return known;
  }
  struct code_file *file = code_file_create(path, build_id, &symbolizer->options);
  if (file == NULL)
    return NULL;
  if (!ARRAY_RESERVE(&symbolizer->files, 1) ||
      !hash_index_add(&symbolizer->by_name, hash, (uint32_t)symbolizer->files.count)) {
    code_file_free(file);
    return NULL;
  }
  symbolizer->files.items[symbolizer->files.count++] = file;
  return file;
}

static struct code_file *file_of_mapping(struct symbolizer *symbolizer,
                                         const struct profile *profile, uint32_t index) {
  const struct mapping *mapping = &profile->mappings.items[index];
  struct code_file *file = file_intern(symbolizer, profile_string(profile, mapping->path),
                                       profile_string(profile, mapping->build_id));
  if (file != NULL && !symbolizer->options.own_process && !symbolizer->options.is_live &&
      profile->time_ns > 0)
    code_file_refuse_newer(file, (uint64_t)profile->time_ns);
  return file;
}

static bool is_running_kernel(const struct symbolizer *symbolizer, const char *path) {
  return symbolizer->options.is_live && strcmp(path, KERNEL_PATH) == 0;
}

void symbolizer_hold(struct symbolizer *symbolizer, const char *path, const char *build_id,
                     const struct load_site *site) {
  if (is_running_kernel(symbolizer, path))
    kernel_symbols_load(&symbolizer->kernel);
  const size_t known_count = symbolizer->files.count;
  const struct code_file *file = file_intern(symbolizer, path, build_id);
  if (file == NULL)
    return;
  const bool is_new = symbolizer->files.count > known_count;
  const int tid = site != NULL ? site->tid : 0;
  if (!is_new)
    binary_note_load(file->binary);
  else if (tid != 0)
    binary_look_as(file->binary, tid);
  holdings_add(&symbolizer->holdings, file->binary, tid);
  if (tid != 0)
    holdings_rescue(&symbolizer->holdings, file->binary, site, is_new);
}

void symbolizer_take_file(struct symbolizer *symbolizer, const char *path, const char *build_id,
                          int fd) {
  const size_t known_count = symbolizer->files.count;
  const struct code_file *file = file_intern(symbolizer, path, build_id);
  if (file != NULL && binary_take_file(file->binary, fd, symbolizer->files.count > known_count))
    holdings_take(&symbolizer->holdings, file->binary);
  else
    close(fd);
}

void symbolizer_release(struct symbolizer *symbolizer, const char *path, const char *build_id,
                        bool closes_now) {
  const struct code_file *file = file_intern(symbolizer, path, build_id);
  if (file != NULL)
    holdings_remove(&symbolizer->holdings, file->binary, closes_now);
}

void symbolizer_close_deleted(struct symbolizer *symbolizer) {
  holdings_sweep(&symbolizer->holdings);
}

void symbolizer_forget_descriptors(struct symbolizer *symbolizer) {
  holdings_forget_descriptors(&symbolizer->holdings);
}

bool symbolizer_is_placeholder(const char *name) {
  return placeholder_is_offset(name) || strcmp(name, PROFILE_FRAME_UNKNOWN) == 0;
}

static bool location_has_placeholder(const struct profile *profile,
                                     const struct location *location) {
  if (location->line_count != 1 || location->address == 0)
    return false;
  return symbolizer_is_placeholder(
      profile_string(profile, profile_function(profile, location, 0)->name));
}

/* `function` is an index, or the failure to make one. */
static int location_set_function(struct profile *profile, uint32_t location, int function) {
  if (function < 0)
    return function;
  return profile_set_lines(profile, location, &(struct line){.function = (uint32_t)function}, 1);
}

static int location_set_name(struct profile *profile, uint32_t location, const char *name) {
  const int text = profile_add_string(profile, name);
  if (text < 0)
    return text;
  const struct function function = {.name = (string_id)text, .system_name = (string_id)text};
  return location_set_function(profile, location, profile_add_function(profile, &function));
}

static int location_set_offset(struct symbolizer *symbolizer, struct profile *profile,
                               uint32_t location, const char *path, uint64_t address) {
  struct buffer *text = &symbolizer->text;
  text->size = 0;
  buffer_printf(text, "%s+0x%" PRIx64, basename(path), address);
  const char *name = buffer_terminate(text);
  return name != NULL ? location_set_name(profile, location, name) : -ENOMEM;
}

/* Requests come in order of address, so a symbol is often that of the function made last. */
static int function_of_symbol(struct symbolizer *symbolizer, struct profile *profile,
                              const char *symbol, int *last_function) {
  if (*last_function < 0 ||
      strcmp(symbol,
             profile_string(profile, profile->functions.items[*last_function].system_name)) != 0)
    *last_function = demangle_add_function(profile, symbol, NULL, 0, &symbolizer->text);
  return *last_function;
}

static int location_name(struct symbolizer *symbolizer, struct profile *profile, uint32_t index,
                         struct code_file *file, int *last_function) {
  const struct location *location = &profile->locations.items[index];
  const struct mapping *mapping = &profile->mappings.items[location->mapping];
  const bool is_new = location->line_count == 0;
  if (location->address < mapping->start || location->address >= mapping->limit)
    return is_new ? location_set_name(profile, index, PROFILE_FRAME_UNKNOWN) : 0;

  /* Without the file's headers, the offset in the file has to stand for the address. */
  uint64_t address = location->address - mapping->start + mapping->file_offset;
  if (code_file_link_address(file, mapping, location->address, &address)) {
    const char *name = NULL;
    const int status = code_file_name(file, address, &name);
    if (status == 0)
      return location_set_function(profile, index,
                                   function_of_symbol(symbolizer, profile, name, last_function));
    if (status != -ENOENT)
      return status;
    address = code_file_function_start(file, address);
  }
  return is_new ? location_set_offset(symbolizer, profile, index, file->path, address) : 0;
}

static int kernel_requests_serve(struct symbolizer *symbolizer, struct profile *profile,
                                 const struct request *requests, size_t count) {
  int status = 0;
  kernel_symbols_load(&symbolizer->kernel);
  for (size_t i = 0; i < count && status == 0; i++)
    status = location_set_name(profile, requests[i].location,
                               kernel_symbols_name(&symbolizer->kernel, requests[i].address)
                                   ?: PROFILE_FRAME_KERNEL);
  if (symbolizer->kernel.sorted.count == 0)
    profile_add_comment(profile, "the kernel's functions have no names, as /proc/kallsyms hides "
                                 "their addresses: run as root, with kernel.kptr_restrict below 2");
  return status;
}

/* Names locations that share a mapping, so that its file is opened once. */
static int requests_serve(struct symbolizer *symbolizer, struct profile *profile,
                          const struct request *requests, size_t count) {
  if (is_running_kernel(symbolizer,
                        profile_string(profile, profile->mappings.items[requests->mapping].path)))
    return kernel_requests_serve(symbolizer, profile, requests, count);
  struct code_file *file = file_of_mapping(symbolizer, profile, requests->mapping);
  if (file == NULL)
    return -ENOMEM;
  int status = code_file_open(file);
  int last_function = -1;
  for (size_t i = 0; i < count && status == 0; i++)
    status = location_name(symbolizer, profile, requests[i].location, file, &last_function);
  code_file_close(file);
  return status;
}

static int request_compare(const void *a, const void *b, void *context) {
  (void)context;
  const struct request *left = a, *right = b;
  if (left->mapping != right->mapping)
    return COMPARE(left->mapping, right->mapping);
  return COMPARE(left->address, right->address) ?: COMPARE(left->location, right->location);
}

static int requests_serve_all(struct symbolizer *symbolizer, struct profile *profile,
                              struct request *requests, size_t count) {
  array_sort(requests, count, sizeof *requests, request_compare, NULL);
  int status = 0;
  for (size_t begin = 0, end = 0; begin < count && status == 0; begin = end) {
    while (end < count && requests[end].mapping == requests[begin].mapping)
      end++;
    status = requests_serve(symbolizer, profile, requests + begin, end - begin);
  }
  return status;
}

/* pprof leaves alone a mapping that claims to have its functions, even when given its binary. The
 * locations before `first` have been through here, and so have the mappings up to their last. */
static void mappings_mark_named(struct profile *profile, size_t first) {
  const struct location *locations = profile->locations.items;
  struct mapping *mappings = profile->mappings.items;
  size_t marked = 0;
  for (size_t i = 0; i < first && i < profile->locations.count; i++)
    if (locations[i].mapping != PROFILE_NO_MAPPING && locations[i].mapping >= marked)
      marked = locations[i].mapping + 1;
  for (size_t i = marked; i < profile->mappings.count; i++)
    mappings[i].has_functions = true;
  for (size_t i = first; i < profile->locations.count; i++)
    if (locations[i].mapping != PROFILE_NO_MAPPING &&
        location_has_placeholder(profile, &locations[i]))
      mappings[locations[i].mapping].has_functions = false;
}

static int modules_name(struct symbolizer *symbolizer, struct profile *profile, size_t first,
                        bool afresh) {
  ARRAY(struct request) requests = {0};
  int status = 0;
  for (size_t i = first; i < profile->locations.count && status == 0; i++) {
    const struct location *location = &profile->locations.items[i];
    const bool is_new = location->line_count == 0;
    if (!is_new && !(afresh && location_has_placeholder(profile, location)))
      continue;
    if (profile_module(profile, location)[0] == '\0')
      status = is_new ? location_set_name(profile, (uint32_t)i, PROFILE_FRAME_UNKNOWN) : 0;
    else if (!ARRAY_PUSH(&requests,
                         (struct request){location->address, location->mapping, (uint32_t)i}))
      status = -ENOMEM;
  }
  if (status == 0 && requests.count != 0)
    status = requests_serve_all(symbolizer, profile, requests.items, requests.count);
  memory_free(requests.items);
  if (status == 0)
    mappings_mark_named(profile, first);
  return status;
}

int symbolizer_name(struct symbolizer *symbolizer, struct profile *profile, size_t first,
                    struct error *error) {
  return modules_name(symbolizer, profile, first, false) < 0 ? error_no_memory(error) : 0;
}

int symbolizer_name_jit_code(struct profile *profile, struct perf_map *map) {
  int status = perf_map_open(map);
  if (status < 0)
    return status == -ENOENT ? 0 : status;
  struct perf_map_line line;
  /* Code that was forgotten when it ran must not get the name of its successor. */
  for (size_t i = 0; i < profile->locations.count && status == 0 && !map->ranges.has_forgotten;
       i++) {
    const struct location *location = &profile->locations.items[i];
    if (location_has_placeholder(profile, location) &&
        perf_map_read(map, perf_map_find(map, location->address), &line))
      status = location_set_name(profile, (uint32_t)i, line.name);
  }
  perf_map_close(map);
  mappings_mark_named(profile, 0);
  return status;
}

int symbolizer_rename(struct symbolizer *symbolizer, struct profile *profile, struct error *error) {
  return modules_name(symbolizer, profile, 0, true) < 0 ? error_no_memory(error) : 0;
}

int symbolizer_dwarf_path(struct symbolizer *symbolizer, const struct profile *profile,
                          uint32_t mapping, const char **path) {
  if (mapping == PROFILE_NO_MAPPING || profile->mappings.items[mapping].path == 0)
    return -ENOENT;
  struct code_file *file = file_of_mapping(symbolizer, profile, mapping);
  if (file == NULL)
    return -ENOMEM;
  int status = code_file_open(file);
  if (status == 0)
    status = code_file_dwarf_path(file, &symbolizer->dwarf_path);
  code_file_close(file);
  *path = (const char *)symbolizer->dwarf_path.data;
  return status;
}

bool symbolizer_link_address(struct symbolizer *symbolizer, const struct profile *profile,
                             uint32_t location, uint64_t *address) {
  const struct location *place = &profile->locations.items[location];
  if (place->mapping == PROFILE_NO_MAPPING)
    return false;
  const struct code_file *file = file_of_mapping(symbolizer, profile, place->mapping);
  return file != NULL && code_file_link_address(file, &profile->mappings.items[place->mapping],
                                                place->address, address);
}

int symbolizer_find_code(struct symbolizer *symbolizer, const struct profile *profile,
                         uint32_t location, uint64_t *address, struct code_extent *extent) {
  enum { LONGEST_INSTRUCTION = 15 };
  if (profile_module(profile, &profile->locations.items[location])[0] == '\0')
    return -ENOENT;
  struct code_file *file =
      file_of_mapping(symbolizer, profile, profile->locations.items[location].mapping);
  if (file == NULL)
    return -ENOMEM;
  int result = code_file_open(file);
  if (result == 0 && (!file->is_open || binary_is_vdso(file->binary) ||
                      !symbolizer_link_address(symbolizer, profile, location, address)))
    result = -ENOENT;
  if (result == 0) {
    struct function_bounds bounds;
    if (!binary_function(file->binary, *address, &bounds) || bounds.limit <= *address)
      bounds =
          (struct function_bounds){binary_symbol(file->binary, *address, &(const char *){NULL}) == 0
                                       ? elf_symbols_start(&file->binary->symbols, *address)
                                       : *address,
                                   *address + LONGEST_INSTRUCTION};
    *extent = (struct code_extent){file->binary->path, bounds.start, bounds.limit};
  }
  code_file_close(file);
  return result;
}
