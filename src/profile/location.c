/* The tables that describe code: mappings, functions, lines and locations. */
#include "profile/profile.h"

#include "profile/table.h"

/* These are hashed and compared as bytes. */
_Static_assert(sizeof(struct function) == 5 * sizeof(uint32_t), "a function has no padding");
_Static_assert(sizeof(struct line) == 3 * sizeof(uint32_t), "a line has no padding");

/* The has_ flags are left out, since naming the addresses changes them. */
static bool mapping_equal(const struct mapping *a, const struct mapping *b) {
  return a->start == b->start && a->limit == b->limit && a->file_offset == b->file_offset &&
         a->path == b->path && a->build_id == b->build_id;
}

int profile_add_mapping(struct profile *profile, const struct mapping *mapping) {
  const struct mapping copy = *mapping;
  const uint64_t key[] = {copy.start, copy.limit, copy.file_offset, copy.path, copy.build_id};
  const uint64_t hash = hash_bytes(key, sizeof(key), 0);
  TABLE_FOR_EACH_MATCH(profile, TABLE_MAPPINGS, hash, item) {
    if (mapping_equal(&profile->mappings.items[item], &copy))
      return (int)item;
  }
  return TABLE_APPEND(profile, TABLE_MAPPINGS, hash, &profile->mappings, copy);
}

int profile_add_function(struct profile *profile, const struct function *function) {
  const struct function copy = *function;
  const uint64_t hash = hash_bytes(&copy, sizeof(copy), 0);
  TABLE_FOR_EACH_MATCH(profile, TABLE_FUNCTIONS, hash, item) {
    if (memcmp(&profile->functions.items[item], &copy, sizeof(copy)) == 0)
      return (int)item;
  }
  return TABLE_APPEND(profile, TABLE_FUNCTIONS, hash, &profile->functions, copy);
}

static bool place_is_known(uint32_t mapping, uint64_t address) {
  return mapping != PROFILE_NO_MAPPING || address != 0;
}

static uint64_t place_hash(uint32_t mapping, uint64_t address) {
  return hash_word(address + mapping * UINT64_C(0xd6e8feb86659fd93));
}

static inline int location_find_at(const struct profile *profile, uint64_t hash, uint32_t mapping,
                                   uint64_t address) {
  TABLE_FOR_EACH_MATCH(profile, TABLE_LOCATIONS, hash, item) {
    const struct location *known = &profile->locations.items[item];
    if (known->address == address && known->mapping == mapping)
      return (int)item;
  }
  return -ENOENT;
}

static bool lines_equal(const struct profile *profile, const struct location *known,
                        const struct line *lines, size_t count) {
  return known->line_count == count && (count == 0 || memcmp(profile_line(profile, known, 0), lines,
                                                             count * sizeof(*lines)) == 0);
}

static int location_find_by_lines(const struct profile *profile, uint64_t hash,
                                  const struct line *lines, size_t line_count) {
  TABLE_FOR_EACH_MATCH(profile, TABLE_LOCATIONS, hash, item) {
    const struct location *known = &profile->locations.items[item];
    if (!place_is_known(known->mapping, known->address) &&
        lines_equal(profile, known, lines, line_count))
      return (int)item;
  }
  return -ENOENT;
}

int profile_find_location(const struct profile *profile, uint32_t mapping, uint64_t address) {
  if (!place_is_known(mapping, address))
    return -ENOENT;
  return location_find_at(profile, place_hash(mapping, address), mapping, address);
}

int profile_add_location(struct profile *profile, uint32_t mapping, uint64_t address,
                         const struct line *lines, size_t line_count) {
  const bool placed = place_is_known(mapping, address);
  const uint64_t hash =
      placed ? place_hash(mapping, address) : hash_bytes(lines, line_count * sizeof(*lines), 0);
  int result = placed ? location_find_at(profile, hash, mapping, address)
                      : location_find_by_lines(profile, hash, lines, line_count);
  if (result >= 0)
    return result;
  const struct location location = {address, mapping, (uint32_t)profile->lines.count,
                                    (uint32_t)line_count};
  result = TABLE_STAGE(&profile->lines, lines, line_count);
  if (result == 0)
    result = TABLE_APPEND(profile, TABLE_LOCATIONS, hash, &profile->locations, location);
  if (result >= 0)
    profile->lines.count += line_count;
  return result;
}

int profile_add_distinct_location(struct profile *profile, uint32_t mapping, uint64_t address,
                                  const struct line *lines, size_t line_count) {
  const int index = profile_add_location(profile, mapping, address, lines, line_count);
  if (index < 0 || line_count == 0 ||
      lines_equal(profile, &profile->locations.items[index], lines, line_count))
    return index;
  return profile_add_location(profile, PROFILE_NO_MAPPING, 0, lines, line_count);
}

int profile_add_named_location(struct profile *profile, const char *name) {
  const int id = profile_add_string(profile, name);
  if (id < 0)
    return id;
  const int function = profile_add_function(
      profile, &(struct function){.name = (string_id)id, .system_name = (string_id)id});
  if (function < 0)
    return function;
  return profile_add_location(profile, PROFILE_NO_MAPPING, 0,
                              &(struct line){.function = (uint32_t)function}, 1);
}

int profile_set_lines(struct profile *profile, uint32_t location, const struct line *lines,
                      size_t line_count) {
  if (location >= profile->locations.count)
    return -EINVAL;
  struct location *target = &profile->locations.items[location];
  if (!place_is_known(target->mapping, target->address))
    return -EINVAL;
  if (line_count > target->line_count) {
    const int result = TABLE_STAGE(&profile->lines, lines, line_count);
    if (result < 0)
      return result;
    target->first_line = (uint32_t)profile->lines.count;
    profile->lines.count += line_count;
  } else if (line_count > 0) {
    memmove(profile->lines.items + target->first_line, lines, line_count * sizeof(*lines));
  }
  target->line_count = (uint32_t)line_count;
  return 0;
}
