#include "format/legacy/addresses.h"

#include "base/memory.h"
#include "format/legacy/entries.h"

#include <errno.h>

enum { NAMES_MAX = 1 << 22, INLINED_MAX = 64 };

int addresses_run(struct reader *reader, int (*read)(struct addresses *addresses)) {
  struct addresses addresses = {
      .reader = reader,
      .recent = memory_alloc(ADDRESSES_RECENT_COUNT * sizeof(struct recent_address))};
  const int result = addresses.recent != NULL ? read(&addresses) : reader_check(reader, -ENOMEM);
  if (reader->skipped_count == 0 && addresses.map_skipped_count > 0)
    reader->first_skipped_line = reader->line_number + addresses.map_first_skipped_line;
  reader->skipped_count += addresses.map_skipped_count;
  memory_map_free(&addresses.map);
  memory_free(addresses.names.items);
  hash_index_free(&addresses.names_by_address);
  memory_free(addresses.recent);
  return result < 0 ? result : 0;
}

/* A second reader, of the lines from `offset` on. */
static struct reader reader_from(const struct reader *reader, size_t offset) {
  return (struct reader){.bytes = reader->bytes + offset,
                         .size = reader->size - offset,
                         .profile = reader->profile,
                         .error = reader->error};
}

int addresses_read_map_at(struct addresses *addresses, size_t offset) {
  struct reader *reader = addresses->reader;
  struct reader tail = reader_from(reader, offset);
  struct error cause;
  tail.error = &cause;
  const int result = memory_map_read(&addresses->map, &tail);
  if (result < 0)
    return error_set(reader->error, -result, "memory map at byte %zu: %s", offset, cause.text);
  addresses->map_skipped_count = tail.skipped_count;
  addresses->map_first_skipped_line = tail.first_skipped_line;
  reader->size = offset;
  reader->line_feed = 0;
  return 0;
}

int addresses_read_map(struct addresses *addresses) {
  const struct reader *reader = addresses->reader;
  const char *bytes = (const char *)reader->bytes;
  struct text rest = {bytes + reader->position, bytes + reader->size};
  /* Search for an 'M', which both headings of a memory map hold and no line of numbers does. */
  while ((rest.at = memchr(rest.at, 'M', text_length(rest))) != NULL) {
    if (text_starts_with(rest, "MAPPED_LIBRARIES:") || text_starts_with(rest, "Memory map: ---")) {
      while (rest.at > bytes + reader->position && rest.at[-1] != '\n' && rest.at[-1] != '\r')
        rest.at--;
      return addresses_read_map_at(addresses, (size_t)(rest.at - bytes));
    }
    rest.at++;
  }
  return 0;
}

static const struct text *name_find(const struct addresses *addresses, uint64_t address) {
  for (uint32_t probe = 0, item;
       hash_index_next(&addresses->names_by_address, hash_word(address), &probe, &item);)
    if (addresses->names.items[item].address == address)
      return &addresses->names.items[item].text;
  return NULL;
}

int addresses_add_name(struct addresses *addresses, struct text line) {
  uint64_t address;
  if (!text_starts_with(line, "0x") || !text_take_hex(&line, &address) || text_is_empty(line) ||
      !text_is_blank(*line.at))
    return 0;
  if (name_find(addresses, address) != NULL)
    return 1;
  if (addresses->names.count == NAMES_MAX)
    return reader_fail(addresses->reader, "it lists over %d names", NAMES_MAX);
  if (!ARRAY_PUSH(&addresses->names, (struct listed_name){address, text_trim(line)}) ||
      !hash_index_add(&addresses->names_by_address, hash_word(address),
                      (uint32_t)addresses->names.count - 1))
    return reader_check(addresses->reader, -ENOMEM);
  return 1;
}

int addresses_read_java_names(struct addresses *addresses, size_t offset) {
  struct reader tail = reader_from(addresses->reader, offset);
  int result = 0;
  addresses->is_java = true;
  for (struct text line; result >= 0 && reader_next_content(&tail, &line);)
    result = addresses_add_name(addresses, line);
  return result;
}

struct text addresses_module(const struct addresses *addresses, uint64_t address) {
  const struct profile *profile = addresses->reader->profile;
  const uint32_t mapping = memory_map_find(&addresses->map, profile, address);
  if (mapping == PROFILE_NO_MAPPING)
    return text_of("");
  return text_of(basename(profile_string(profile, profile->mappings.items[mapping].path)));
}

/* "method (File.java:12)", "function (/path/library.so)" or a bare name. */
static int java_name_push(struct reader *reader, struct text name) {
  struct text file = text_of("");
  uint32_t line = 0;
  const char *open = memrchr(name.at, '(', text_length(name));
  if (open != NULL && open > name.at && text_is_blank(open[-1]) && name.end[-1] == ')') {
    file = (struct text){open + 1, name.end - 1};
    line = entry_take_line_number(&file);
    name = text_trim((struct text){name.at, open});
  } else if (entry_find(name, "generated stub/JIT") != NULL) {
    name = text_of("STUB");
  }
  return reader_push(reader, reader_add_frame(reader, name, file, line));
}

/* Removes the last of the names that "--" joins, and returns it. */
static struct text name_take_innermost(struct text *names) {
  const struct text whole = *names;
  for (size_t i = text_length(whole); i > 3; i--) {
    const char *dashes = whole.at + i - 3;
    if (dashes[0] == '-' && dashes[1] == '-' &&
        !(dashes - whole.at >= 8 && memcmp(dashes - 8, "operator", 8) == 0)) {
      names->end = dashes;
      return (struct text){dashes + 2, whole.end};
    }
  }
  names->end = names->at;
  return whole;
}

/* gperftools' pprof ends each name with "<ADDRESS>", in 8 or 16 digits. */
static struct text name_without_address(struct text name) {
  const char *open = memrchr(name.at, '<', text_length(name));
  if (open == NULL || open == name.at || (name.end - open != 10 && name.end - open != 18))
    return name;
  struct text rest = {open + 1, name.end};
  uint64_t address;
  return text_take_hex(&rest, &address) && text_equals(rest, ">") ? (struct text){name.at, open}
                                                                  : name;
}

/* "caller--inlined--innermost" */
static int inlined_names_add(struct reader *reader, struct text names) {
  struct line lines[INLINED_MAX];
  size_t count = 0;
  while (!text_is_empty(names)) {
    const struct text name = name_without_address(name_take_innermost(&names));
    const int id = profile_add_text(reader->profile, name.at, text_length(name));
    const struct function function = {.name = (string_id)id, .system_name = (string_id)id};
    const int index = id < 0 ? id : profile_add_function(reader->profile, &function);
    if (index < 0)
      return index;
    count -= count == INLINED_MAX; /* the real function is the one to keep */
    lines[count++] = (struct line){.function = (uint32_t)index};
  }
  return profile_add_location(reader->profile, PROFILE_NO_MAPPING, 0, lines, count);
}

int addresses_push_uncached(struct addresses *addresses, uint64_t address) {
  struct reader *reader = addresses->reader;
  const struct text *name = name_find(addresses, address);
  /* Tools differ in whether they list a return address or the call before it. */
  if (name == NULL && !addresses->is_java)
    name = name_find(addresses, address + 1);
  int result;
  if (name == NULL) {
    const uint32_t mapping = memory_map_find(&addresses->map, reader->profile, address);
    result = reader_push(reader, profile_add_location(reader->profile, mapping, address, NULL, 0));
  } else if (text_length(*name) > ENTRY_NAME_MAX_BYTES) {
    result = reader_fail(reader, "a name is over %d bytes", ENTRY_NAME_MAX_BYTES);
  } else if (addresses->is_java) {
    result = java_name_push(reader, *name);
  } else {
    result = reader_push(reader, inlined_names_add(reader, *name));
  }
  if (result >= 0) {
    struct recent_address *pair = addresses_recent(addresses, address);
    pair[1] = pair[0];
    pair[0] = (struct recent_address){address, reader->stack.items[reader->stack.count - 1] + 1};
  }
  return result;
}
