#include "symbol/symbolizer.h"

#include "base/memory.h"
#include "symbol/binary.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

enum { HELD_MAX = 256, HELD_SHARE_OF_LIMIT = 4 };

static const char UNKNOWN_NAME[] = "[unknown]";

struct symbolizer {
  struct symbolizer_options options;
  ARRAY(struct binary *) binaries;
  struct hash_index by_name;
  size_t held_count, held_max;
  struct buffer text; /* the name being made for an address without a symbol */
};

/* A location that waits for its name. */
struct request {
  uint32_t mapping, location;
};

struct symbolizer *symbolizer_create(const struct symbolizer_options *options) {
  struct symbolizer *symbolizer = memory_alloc(sizeof *symbolizer);
  if (symbolizer == NULL)
    return NULL;
  symbolizer->options = *options;
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
    symbolizer->held_max = MIN(limit.rlim_cur / HELD_SHARE_OF_LIMIT, (rlim_t)HELD_MAX);
  return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer) {
  if (symbolizer == NULL)
    return;
  for (size_t i = 0; i < symbolizer->binaries.count; i++)
    binary_free(symbolizer->binaries.items[i]);
  memory_free((void *)symbolizer->binaries.items);
  hash_index_free(&symbolizer->by_name);
  buffer_free(&symbolizer->text);
  memory_free(symbolizer);
}

/* Finds a binary or adds it. NULL when memory runs out. */
static struct binary *binary_intern(struct symbolizer *symbolizer, const char *path,
                                    const char *build_id) {
  const uint64_t hash = hash_bytes(path, strlen(path), hash_bytes(build_id, strlen(build_id), 0));
  for (uint32_t probe = 0, item; hash_index_next(&symbolizer->by_name, hash, &probe, &item);) {
    struct binary *known = symbolizer->binaries.items[item];
    if (strcmp(known->path, path) == 0 && strcmp(known->build_id, build_id) == 0)
      return known;
  }
  struct binary *binary = binary_create(path, build_id, symbolizer->options.own_process);
  if (binary == NULL)
    return NULL;
  if (!ARRAY_RESERVE(&symbolizer->binaries, 1) ||
      !hash_index_add(&symbolizer->by_name, hash, (uint32_t)symbolizer->binaries.count)) {
    binary_free(binary);
    return NULL;
  }
  symbolizer->binaries.items[symbolizer->binaries.count++] = binary;
  return binary;
}

void symbolizer_hold(struct symbolizer *symbolizer, const char *path, const char *build_id) {
  struct binary *binary = binary_intern(symbolizer, path, build_id);
  if (binary == NULL || binary->held_fd >= 0 || symbolizer->held_count >= symbolizer->held_max)
    return;
  binary_hold(binary);
  if (binary->held_fd >= 0)
    symbolizer->held_count++;
}

void symbolizer_forget_descriptors(struct symbolizer *symbolizer) {
  for (size_t i = 0; i < symbolizer->binaries.count; i++)
    symbolizer->binaries.items[i]->held_fd = -1;
  symbolizer->held_count = 0;
}

static int location_set_name(struct profile *profile, uint32_t location, const char *name) {
  const int text = profile_add_string(profile, name);
  if (text < 0)
    return text;
  const struct function function = {.name = (string_id)text, .system_name = (string_id)text};
  const int index = profile_add_function(profile, &function);
  if (index < 0)
    return index;
  return profile_set_lines(profile, location, &(struct line){.function = (uint32_t)index}, 1);
}

static int location_set_offset(struct symbolizer *symbolizer, struct profile *profile,
                               uint32_t location, const char *path, uint64_t address) {
  const char *slash = strrchr(path, '/');
  struct buffer *text = &symbolizer->text;
  text->size = 0;
  buffer_printf(text, "%s+0x%" PRIx64, slash != NULL ? slash + 1 : path, address);
  buffer_putc(text, '\0');
  if (text->failed) {
    buffer_free(text);
    return -ENOMEM;
  }
  return location_set_name(profile, location, (const char *)text->data);
}

static int location_name(struct symbolizer *symbolizer, struct profile *profile, uint32_t index,
                         struct binary *binary, bool is_open) {
  const struct location *location = &profile->locations.items[index];
  const struct mapping *mapping = &profile->mappings.items[location->mapping];
  if (location->address < mapping->start || location->address >= mapping->limit)
    return location_set_name(profile, index, UNKNOWN_NAME);

  /* Without the file's headers, the offset in the file has to stand for the address. */
  uint64_t address = location->address - mapping->start + mapping->file_offset;
  if (elf_image_address(&binary->image, address, &address) && is_open) {
    const char *name = NULL;
    const int status = binary_symbol(binary, address, &name);
    if (status != -ENOENT)
      return status < 0 ? status : location_set_name(profile, index, name);
  }
  return location_set_offset(symbolizer, profile, index, binary->path, address);
}

/* Names locations that share a mapping, so that its file is opened once. */
static int requests_serve(struct symbolizer *symbolizer, struct profile *profile,
                          const struct request *requests, size_t count) {
  const struct mapping *mapping = &profile->mappings.items[requests->mapping];
  struct binary *binary = binary_intern(symbolizer, profile_string(profile, mapping->path),
                                        profile_string(profile, mapping->build_id));
  const int opened = binary != NULL ? binary_open(binary) : -ENOMEM;
  if (opened == -ENOMEM)
    return opened;
  int status = 0;
  for (size_t i = 0; i < count && status == 0; i++)
    status = location_name(symbolizer, profile, requests[i].location, binary, opened == 0);
  binary_close(binary);
  return status;
}

static int request_compare(const void *a, const void *b, void *context) {
  (void)context;
  const struct request *left = a;
  const struct request *right = b;
  if (left->mapping != right->mapping)
    return left->mapping < right->mapping ? -1 : 1;
  return (left->location > right->location) - (left->location < right->location);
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

int symbolizer_name(struct symbolizer *symbolizer, struct profile *profile, size_t first,
                    struct error *error) {
  ARRAY(struct request) requests = {0};
  int status = 0;
  for (size_t i = first; i < profile->locations.count && status == 0; i++) {
    const struct location *location = &profile->locations.items[i];
    if (location->line_count != 0)
      continue;
    if (location->mapping == PROFILE_NO_MAPPING ||
        profile->mappings.items[location->mapping].path == 0)
      status = location_set_name(profile, (uint32_t)i, UNKNOWN_NAME);
    else if (!ARRAY_PUSH(&requests, (struct request){location->mapping, (uint32_t)i}))
      status = -ENOMEM;
  }
  if (status == 0 && requests.count != 0)
    status = requests_serve_all(symbolizer, profile, requests.items, requests.count);
  memory_free(requests.items);
  if (status < 0)
    return error_no_memory(error);
  for (size_t i = 0; i < profile->mappings.count; i++)
    profile->mappings.items[i].has_functions = true;
  return 0;
}
