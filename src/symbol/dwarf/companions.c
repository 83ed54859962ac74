#include "symbol/dwarf/companions.h"

#include "base/array.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static const char SYSTEM_FOLDER[] = "/usr/lib/debug";

/* Tries one path; true ends the search. */
typedef bool candidate_test(void *context, const char *path);

static bool try_in(const char *folder, const char *name, candidate_test *test, void *context) {
  char path[PATH_MAX];
  return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX && test(context, path);
}

static bool try_below(const char *folder, const char *name, candidate_test *test, void *context) {
  return try_in(folder, name, test, context) ||
         (basename(name) != name && try_in(folder, basename(name), test, context));
}

static bool try_beside(const char *file, const char *name, candidate_test *test, void *context) {
  char folder[PATH_MAX];
  if (!realpath(file, folder) && snprintf(folder, sizeof folder, "%s", file) >= PATH_MAX)
    return false;
  char *slash = strrchr(folder, '/');
  if (slash)
    *slash = 0;
  return try_below(slash ? folder : ".", name, test, context);
}

static bool try_everywhere(const struct search *search, const char *name, candidate_test *test,
                           void *context) {
  if ((name[0] == '/' && test(context, name)) ||
      try_beside(search->debug_path, name, test, context) ||
      try_beside(search->binary_path, name, test, context))
    return true;
  for (char *const *folder = search->folders; *folder; folder++)
    if (try_below(*folder, name, test, context))
      return true;
  return try_in(SYSTEM_FOLDER, name, test, context);
}

struct shared_link {
  const char *name;
  char id[2 * BUILD_ID_MAX + 1];
};

/* DWARF 5's .debug_sup holds a checksum in both files, where GNU's link holds a build id. */
static bool link_read(struct object *object, enum section section, struct shared_link *link) {
  struct cursor cursor = cursor_at(object_section(object, section), section == SECTION_SUP ? 3 : 0);
  link->name = bytes_string(cursor.bytes, cursor.offset);
  if (!link->name)
    return false;
  cursor.offset += strlen(link->name) + 1;
  uint64_t size = section == SECTION_SUP ? cursor_uleb(&cursor) : cursor.bytes.size - cursor.offset;
  struct bytes id = bytes_slice(cursor.bytes, cursor.offset, size);
  if (!id.size || id.size > BUILD_ID_MAX)
    return false;
  build_id_to_hex(id.data, id.size, link->id);
  return true;
}

struct shared_wish {
  struct object *object;
  struct shared_link link;
};

static bool shared_test(void *context, const char *path) {
  const struct shared_wish *wish = context;
  struct shared_link own;
  if (object_open(wish->object, path, false))
    return false;
  if (!strcmp(wish->object->image.build_id, wish->link.id) ||
      (link_read(wish->object, SECTION_SUP, &own) && !*own.name && !strcmp(own.id, wish->link.id)))
    return true;
  object_close(wish->object);
  return false;
}

bool shared_file_open(struct object *shared, struct object *object, const struct search *search) {
  struct shared_wish wish = {.object = shared};
  if (!link_read(object, SECTION_ALTLINK, &wish.link) &&
      !link_read(object, SECTION_SUP, &wish.link))
    return false;
  char by_id[sizeof wish.link.id + sizeof ".build-id/xx/.debug" + 8];
  snprintf(by_id, sizeof by_id, ".build-id/%.2s/%s.debug", wish.link.id, wish.link.id + 2);
  char cached[sizeof wish.link.id + sizeof "/debuginfo"]; /* as in debuginfod's cache */
  snprintf(cached, sizeof cached, "%s/debuginfo", wish.link.id);
  return try_everywhere(search, wish.link.name, shared_test, &wish) ||
         try_everywhere(search, by_id, shared_test, &wish) ||
         try_everywhere(search, cached, shared_test, &wish);
}

/* The row of a unit in a package's index, counted from 1; or 0. */
static uint64_t package_row(struct bytes index, uint64_t slots, uint64_t id) {
  uint64_t slot = id, step = id >> 32 | 1;
  for (uint64_t i = 0; i < slots; i++, slot += step) {
    slot &= slots - 1;
    struct cursor ids = cursor_at(index, 16 + 8 * slot);
    struct cursor rows = cursor_at(index, 16 + 8 * slots + 4 * slot);
    uint64_t row = cursor_number(&rows, 4);
    if (!row || cursor_number(&ids, 8) == id)
      return row;
  }
  return 0;
}

/* Narrows a package's sections to one unit's parts, which then look like a .dwo file. */
static bool package_narrow(struct bytes sections[SECTION_COUNT], uint64_t id) {
  enum { COLUMNS_MAX = 16, COLUMN_RNGLISTS = 8 };
  struct bytes index = sections[SECTION_CU_INDEX];
  struct cursor cursor = cursor_at(index, 0);
  uint64_t version = cursor_number(&cursor, 4);
  uint64_t columns = cursor_number(&cursor, 4);
  uint64_t units = cursor_number(&cursor, 4);
  uint64_t slots = cursor_number(&cursor, 4);
  uint64_t row = package_row(index, slots, id), table = 16 + 12 * slots;
  if (!row || row > units || columns > COLUMNS_MAX)
    return false;
  struct cursor kinds = cursor_at(index, table);
  struct cursor offsets = cursor_at(index, table + 4 * columns * row);
  struct cursor sizes = cursor_at(index, table + 4 * columns * (units + row));
  for (uint64_t i = 0; i < columns; i++) {
    uint64_t kind = cursor_number(&kinds, 4);
    uint64_t offset = cursor_number(&offsets, 4), size = cursor_number(&sizes, 4);
    enum section section = kind == DW_SECT_INFO                      ? SECTION_INFO
                           : kind == DW_SECT_ABBREV                  ? SECTION_ABBREV
                           : kind == DW_SECT_STR_OFFSETS             ? SECTION_STR_OFFSETS
                           : kind == COLUMN_RNGLISTS && version == 5 ? SECTION_RNGLISTS
                                                                     : SECTION_COUNT;
    if (section != SECTION_COUNT)
      sections[section] = bytes_slice(sections[section], offset, size);
  }
  return !sizes.failed;
}

static struct unit *split_unit_in(struct object *object, const struct unit *skeleton) {
  static const enum section NEEDED[] = {SECTION_INFO,        SECTION_ABBREV,   SECTION_STR,
                                        SECTION_STR_OFFSETS, SECTION_RNGLISTS, SECTION_CU_INDEX};
  struct bytes sections[SECTION_COUNT] = {0};
  for (size_t i = 0; i < COUNT_OF(NEEDED); i++)
    sections[NEEDED[i]] = object_section(object, NEEDED[i]);
  uint64_t id = skeleton->header.split_id;
  if (sections[SECTION_CU_INDEX].size && !package_narrow(sections, id))
    return NULL;
  struct unit_header header = {0};
  while (unit_header_read(sections[SECTION_INFO], header.end, &header)) {
    if (header.version >= 5 && header.split_id != id)
      continue;
    struct unit *unit = unit_open_split(skeleton, sections, header.start);
    if (unit && unit->header.split_id == id)
      return unit;
    unit_close(unit);
  }
  return NULL;
}

struct split_wish {
  struct object *object;
  const struct unit *skeleton;
  struct unit *found;
};

static bool split_test(void *context, const char *path) {
  struct split_wish *wish = context;
  if (object_open(wish->object, path, true))
    return false;
  wish->found = split_unit_in(wish->object, wish->skeleton);
  if (!wish->found)
    object_close(wish->object);
  return wish->found;
}

static bool package_seek(const char *owner, const struct search *search, struct split_wish *wish) {
  char real[PATH_MAX], name[NAME_MAX + 1];
  const char *base = basename(realpath(owner, real) ? real : owner);
  return snprintf(name, sizeof name, "%s.dwp", base) <= NAME_MAX &&
         try_everywhere(search, name, split_test, wish);
}

struct unit *split_unit_open(struct split_files *files, const struct unit *skeleton,
                             const struct search *search) {
  const char *name = die_string(skeleton, skeleton->root, DW_AT_dwo_name);
  if (!name)
    name = die_string(skeleton, skeleton->root, DW_AT_GNU_dwo_name);
  if (!name)
    return NULL;

  struct split_wish wish = {&files->package, skeleton, NULL};
  if (files->package.file.data)
    wish.found = split_unit_in(&files->package, skeleton);
  else if (!package_seek(search->binary_path, search, &wish))
    package_seek(search->debug_path, search, &wish);
  if (wish.found)
    return wish.found;

  object_close(&files->single);
  wish.object = &files->single;
  const char *build_folder = die_string(skeleton, skeleton->root, DW_AT_comp_dir);
  if (!build_folder || !try_in(build_folder, name, split_test, &wish))
    try_everywhere(search, name, split_test, &wish);
  return wish.found;
}
