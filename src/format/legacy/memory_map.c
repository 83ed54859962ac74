#include "format/legacy/memory_map.h"

#include "base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>

enum { VARIABLES_MAX = 16, MAPPINGS_MAX = 1 << 20 };

struct entry {
  uint64_t start, limit, file_offset;
  struct text path, build_id;
  bool is_executable;
};

struct mapping_start {
  uint64_t address; /* first, as the key of sorts and searches */
  uint32_t mapping;
};

struct map_parser {
  struct reader *reader;
  struct {
    struct text name, value;
  } variables[VARIABLES_MAX];
  size_t variable_count;
  struct buffer path;
  ARRAY(struct mapping) found;
};

static bool word_consists_of(struct text word, const char *allowed) {
  for (const char *at = word.at; at < word.end; at++)
    if (*at == '\0' || strchr(allowed, *at) == NULL)
      return false;
  return !text_is_empty(word);
}

/* "OFFSET MAJOR:MINOR INODE PATH" */
static bool entry_parse_full(struct text rest, struct entry *entry) {
  uint64_t offset, ignored;
  if (!text_is_hex(text_take_word(&rest), &offset))
    return false;
  struct text device = text_take_word(&rest);
  if (!text_take_hex(&device, &ignored) || !text_take(&device, ":") ||
      !text_is_hex(text_take_word(&rest), &ignored))
    return false;
  entry->file_offset = offset;
  entry->path = text_trim(rest);
  return true;
}

/* "PATH (@OFFSET) BUILD_ID", each optional */
static void entry_parse_short(struct text rest, struct entry *entry) {
  entry->path = text_take_word(&rest);
  for (struct text word = text_take_word(&rest); !text_is_empty(word);
       word = text_take_word(&rest)) {
    if (text_take(&word, "(@"))
      (void)text_take_hex(&word, &entry->file_offset);
    else if (word_consists_of(word, "0123456789abcdef"))
      entry->build_id = word;
    else
      entry->path.end = word.end;
  }
}

static bool entry_parse(struct text line, struct entry *entry) {
  *entry = (struct entry){.is_executable = true, .build_id = text_of("")};
  if (!text_take_hex(&line, &entry->start) || !(text_take(&line, "-") || text_take(&line, " ")))
    return false;
  text_skip_blanks(&line);
  if (!text_take_hex(&line, &entry->limit) || entry->limit < entry->start)
    return false;
  if (!text_take(&line, ":") && !text_is_empty(line) && !text_is_blank(*line.at))
    return false;
  struct text rest = line;
  const struct text permissions = text_take_word(&rest);
  if (word_consists_of(permissions, "-rwxps")) {
    entry->is_executable = memchr(permissions.at, 'x', text_length(permissions)) != NULL;
    line = rest;
  }
  if (!entry_parse_full(line, entry))
    entry_parse_short(line, entry);
  return true;
}

/* A map that was copied from a log has "... file.cc:12] " before each line. */
static struct text line_without_log_prefix(struct text line) {
  const char *close = memchr(line.at, ']', text_length(line));
  if (close != NULL && close > line.at && text_is_digit(close[-1]) &&
      memchr(line.at, '[', (size_t)(close - line.at)) == NULL && close + 1 < line.end &&
      text_is_blank(close[1]))
    line.at = close + 1;
  return text_trim(line);
}

static bool variable_define(struct map_parser *parser, struct text line) {
  const char *equals = memchr(line.at, '=', text_length(line));
  if (equals == NULL || equals == line.at || parser->variable_count == VARIABLES_MAX)
    return false;
  parser->variables[parser->variable_count].name = text_trim((struct text){line.at, equals});
  parser->variables[parser->variable_count++].value =
      text_trim((struct text){equals + 1, line.end});
  return true;
}

/* Appends the value of the variable whose name begins `path`, and consumes the name. */
static bool variable_expand(struct map_parser *parser, struct text *path) {
  for (size_t i = parser->variable_count; i-- > 0;) {
    const struct text name = parser->variables[i].name, value = parser->variables[i].value;
    if (text_length(name) <= text_length(*path) &&
        memcmp(name.at, path->at, text_length(name)) == 0) {
      buffer_append(&parser->path, value.at, text_length(value));
      path->at += text_length(name);
      return true;
    }
  }
  return false;
}

static int path_add(struct map_parser *parser, struct text path) {
  parser->path.size = 0;
  while (!text_is_empty(path) && parser->path.size < PATH_MAX) {
    const char c = *path.at++;
    if (c != '$' || !variable_expand(parser, &path))
      buffer_putc(&parser->path, c);
  }
  if (parser->path.size >= PATH_MAX)
    return reader_fail(parser->reader, "a path in the memory map is over %d bytes", PATH_MAX);
  const char *expanded = buffer_terminate(&parser->path);
  return reader_check(parser->reader, expanded != NULL
                                          ? profile_add_string(parser->reader->profile, expanded)
                                          : -ENOMEM);
}

static int entry_keep(struct map_parser *parser, const struct entry *entry) {
  struct reader *reader = parser->reader;
  if (parser->found.count == MAPPINGS_MAX)
    return reader_fail(reader, "the memory map has over %d mappings", MAPPINGS_MAX);
  const int path = path_add(parser, entry->path);
  if (path < 0)
    return path;
  const int id =
      profile_add_text(reader->profile, entry->build_id.at, text_length(entry->build_id));
  if (id < 0)
    return reader_check(reader, id);
  const struct mapping mapping = {.start = entry->start,
                                  .limit = entry->limit,
                                  .file_offset = entry->file_offset,
                                  .path = (string_id)path,
                                  .build_id = (string_id)id};
  return ARRAY_PUSH(&parser->found, mapping) ? reader_check_size(reader)
                                             : reader_check(reader, -ENOMEM);
}

static bool path_may_be_program(const char *path) {
  const char *suffix = strstr(basename(path), ".so");
  return path[0] != '\0' && path[0] != '[' && strncmp(path, "/anon_hugepage", 14) != 0 &&
         (suffix == NULL || (suffix[3] != '\0' && suffix[3] != '.'));
}

static int mappings_add(const struct map_parser *parser, struct memory_map *map) {
  struct profile *profile = parser->reader->profile;
  int result = 0;
  for (size_t i = 0; i < parser->found.count && profile->mappings.count == 0 && result >= 0; i++)
    if (path_may_be_program(profile_string(profile, parser->found.items[i].path)))
      result = profile_add_mapping(profile, &parser->found.items[i]);
  for (size_t i = 0; i < parser->found.count && result >= 0; i++)
    result = profile_add_mapping(profile, &parser->found.items[i]);
  if (result < 0)
    return result;
  for (uint32_t i = 0; i < profile->mappings.count; i++)
    if (!ARRAY_PUSH(&map->by_start, (struct mapping_start){profile->mappings.items[i].start, i}))
      return -ENOMEM;
  array_sort_by_key(map->by_start.items, map->by_start.count, sizeof(struct mapping_start));
  return 0;
}

int memory_map_read(struct memory_map *map, struct reader *reader) {
  struct map_parser parser = {.reader = reader};
  int result = 0;
  for (struct text line; result >= 0 && reader_next_content(reader, &line);) {
    struct entry entry;
    if (entry_parse(line, &entry) || entry_parse(line_without_log_prefix(line), &entry))
      result = entry.is_executable ? entry_keep(&parser, &entry) : 0;
    else if (!variable_define(&parser, line_without_log_prefix(line)) &&
             !text_starts_with(line, "---") && !text_equals(line, "MAPPED_LIBRARIES:"))
      reader_skip_line(reader);
  }
  if (result >= 0)
    result = reader_check(reader, mappings_add(&parser, map));
  buffer_free(&parser.path);
  memory_free(parser.found.items);
  return result;
}

uint32_t memory_map_find(const struct memory_map *map, const struct profile *profile,
                         uint64_t address) {
  const struct mapping_start *starts = map->by_start.items;
  const size_t count = array_count_up_to(starts, map->by_start.count, sizeof *starts, address);
  if (count == 0 || address >= profile->mappings.items[starts[count - 1].mapping].limit)
    return PROFILE_NO_MAPPING;
  return starts[count - 1].mapping;
}

void memory_map_free(struct memory_map *map) {
  memory_free(map->by_start.items);
  *map = (struct memory_map){0};
}

void memory_map_write(const struct profile *profile, struct buffer *out) {
  for (size_t i = 0; i < profile->mappings.count; i++) {
    const struct mapping *mapping = &profile->mappings.items[i];
    buffer_printf(out, "%08" PRIx64 "-%08" PRIx64 " r-xp %08" PRIx64 " 00:00 0 ", mapping->start,
                  mapping->limit, mapping->file_offset);
    for (const char *at = profile_string(profile, mapping->path); *at != '\0'; at++)
      buffer_append(out, *at == '\n' || *at == '\r' ? "?" : at, 1);
    buffer_putc(out, '\n');
  }
}
