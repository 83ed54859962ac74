/* An item may come before those it refers to, so the file is read in passes, each of which needs
 * only the earlier ones. The first failure sticks, and lookups then give index 0, which nothing
 * uses: each item is checked for failure before it is added. */
#include "format/pprof_reader.h"

#include "base/memory.h"
#include "format/pprof_fields.h"
#include "format/protobuf_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* FIELDS_MAX is past the highest field of any message that holds only numbers. */
enum { FIELDS_MAX = PPROF_MAPPING_HAS_INLINE_FRAMES + 1, FIELDS_TO_RECOGNIZE = 4 };

struct id_entry {
  uint64_t id;
  uint32_t index;
};

/* Ids nearly always run from 1 in order. Only the others are hashed. */
struct id_table {
  const char *noun;
  ARRAY(struct id_entry) entries;
  struct hash_index strays;
};

struct reader {
  struct profile *profile;
  struct error *error;
  int result;
  const uint8_t *start, *item; /* of the file, and of the top-level field being read */
  ARRAY(string_id) strings;
  struct id_table mappings, functions, locations;
  string_id default_type;
  ARRAY(struct line) lines;
  ARRAY(struct label) labels;
  ARRAY(uint32_t) stack;
};

#define FAIL(reader, format, ...)                                                                  \
  ((reader)->result =                                                                              \
       (reader)->result < 0                                                                        \
           ? (reader)->result                                                                      \
           : error_set((reader)->error, EBADMSG, "bad pprof data at byte %td: " format,            \
                       (reader)->item - (reader)->start, __VA_ARGS__))

/* Takes the result of a profile_add function. */
static uint32_t added(struct reader *reader, int index) {
  if (index == -ENOMEM && reader->result == 0)
    reader->result = error_no_memory(reader->error);
  else if (index < 0)
    FAIL(reader, "%s", "a table has too many items");
  return index < 0 ? 0 : (uint32_t)index;
}

static void allocated(struct reader *reader, bool ok) { added(reader, ok ? 0 : -ENOMEM); }

static inline bool next_field(struct reader *reader, struct protobuf_span *span,
                              struct protobuf_field *field) {
  if (reader->result < 0 || span->at == span->end)
    return false;
  const char *fault = protobuf_take_field(span, field);
  if (fault != NULL)
    FAIL(reader, "%s", fault);
  return fault == NULL;
}

static bool has_wire(struct reader *reader, const struct protobuf_field *field,
                     enum protobuf_wire wire) {
  if (field->wire != wire)
    FAIL(reader, "field %" PRIu64 " has the wrong encoding", field->number);
  return field->wire == wire;
}

/* The next item of a repeated number, packed or not. */
static inline bool next_number(struct reader *reader, struct protobuf_field *field, uint64_t *out) {
  if (field->content.at == field->content.end ||
      (field->wire != PROTOBUF_NUMBER && !has_wire(reader, field, PROTOBUF_BYTES)))
    return false;
  if (protobuf_take_varint(&field->content, out))
    return true;
  FAIL(reader, "%s", "a number is cut short or too long");
  return false;
}

/* Reads a message's fields 1 to `last`, which are numbers. */
static void read_numbers(struct reader *reader, const struct protobuf_field *message, unsigned last,
                         uint64_t numbers[FIELDS_MAX]) {
  memset(numbers, 0, FIELDS_MAX * sizeof *numbers);
  has_wire(reader, message, PROTOBUF_BYTES);
  struct protobuf_span span = message->content;
  for (struct protobuf_field field; next_field(reader, &span, &field);)
    if (field.number <= last && has_wire(reader, &field, PROTOBUF_NUMBER))
      numbers[field.number] = field.value;
}

static string_id string_at(struct reader *reader, uint64_t index) {
  if (index < reader->strings.count)
    return reader->strings.items[index];
  FAIL(reader, "string %" PRIu64 " is past the table of %zu", index, reader->strings.count);
  return 0;
}

static inline const struct id_entry *id_find(const struct id_table *table, uint64_t id) {
  if (id - 1 < table->entries.count && table->entries.items[id - 1].id == id)
    return &table->entries.items[id - 1];
  for (uint32_t probe = 0, item; hash_index_next(&table->strays, hash_word(id), &probe, &item);)
    if (table->entries.items[item].id == id)
      return &table->entries.items[item];
  return NULL;
}

static inline uint32_t id_index(struct reader *reader, const struct id_table *table, uint64_t id) {
  const struct id_entry *entry = id_find(table, id);
  if (entry == NULL)
    FAIL(reader, "there is no %s with id %" PRIu64, table->noun, id);
  return entry != NULL ? entry->index : 0;
}

static void id_define(struct reader *reader, struct id_table *table, uint64_t id, int index) {
  const struct id_entry entry = {id, added(reader, index)};
  const uint32_t position = (uint32_t)table->entries.count;
  if (id == 0)
    FAIL(reader, "a %s has no id", table->noun);
  else if (id_find(table, id) != NULL)
    FAIL(reader, "a second %s has id %" PRIu64, table->noun, id);
  else
    allocated(reader,
              ARRAY_PUSH(&table->entries, entry) &&
                  (id - 1 == position || hash_index_add(&table->strays, hash_word(id), position)));
}

static void id_table_free(struct id_table *table) {
  memory_free(table->entries.items);
  hash_index_free(&table->strays);
}

static uint32_t position_of(uint64_t number) { return number <= UINT32_MAX ? (uint32_t)number : 0; }

static void read_string(struct reader *reader, struct protobuf_field *field) {
  if (field->number == PPROF_TIME_NS && has_wire(reader, field, PROTOBUF_NUMBER)) {
    if (reader->profile->time_ns != 0)
      FAIL(reader, "%s", "a second profile begins: files cannot be merged by joining them");
    reader->profile->time_ns = (int64_t)field->value;
  }
  if (field->number != PPROF_STRING || !has_wire(reader, field, PROTOBUF_BYTES))
    return;
  const size_t size = (size_t)(field->content.end - field->content.at);
  if (reader->strings.count == 0 && size != 0)
    FAIL(reader, "%s", "the first string is not empty");
  const string_id id =
      added(reader, profile_add_text(reader->profile, (const char *)field->content.at, size));
  allocated(reader, ARRAY_PUSH(&reader->strings, id));
}

static struct value_type read_type(struct reader *reader, const struct protobuf_field *message) {
  uint64_t numbers[FIELDS_MAX];
  read_numbers(reader, message, PPROF_TYPE_UNIT, numbers);
  return (struct value_type){string_at(reader, numbers[PPROF_TYPE_NAME]),
                             string_at(reader, numbers[PPROF_TYPE_UNIT])};
}

static void read_sample_type(struct reader *reader, const struct protobuf_field *message) {
  struct profile *profile = reader->profile;
  const struct value_type type = read_type(reader, message);
  if (profile->type_count == PROFILE_MAX_TYPES)
    FAIL(reader, "there are more than %d sample types", PROFILE_MAX_TYPES);
  else
    added(reader, profile_add_type(profile, profile_string(profile, type.type),
                                   profile_string(profile, type.unit)));
}

static void read_mapping(struct reader *reader, const struct protobuf_field *message) {
  uint64_t numbers[FIELDS_MAX];
  read_numbers(reader, message, PPROF_MAPPING_HAS_INLINE_FRAMES, numbers);
  const struct mapping mapping = {.start = numbers[PPROF_MAPPING_START],
                                  .limit = numbers[PPROF_MAPPING_LIMIT],
                                  .file_offset = numbers[PPROF_MAPPING_FILE_OFFSET],
                                  .path = string_at(reader, numbers[PPROF_MAPPING_PATH]),
                                  .build_id = string_at(reader, numbers[PPROF_MAPPING_BUILD_ID]),
                                  .has_functions = numbers[PPROF_MAPPING_HAS_FUNCTIONS] != 0,
                                  .has_filenames = numbers[PPROF_MAPPING_HAS_FILENAMES] != 0,
                                  .has_line_numbers = numbers[PPROF_MAPPING_HAS_LINE_NUMBERS] != 0,
                                  .has_inline_frames =
                                      numbers[PPROF_MAPPING_HAS_INLINE_FRAMES] != 0};
  if (reader->result == 0)
    id_define(reader, &reader->mappings, numbers[PPROF_MAPPING_ID],
              profile_add_mapping(reader->profile, &mapping));
}

static void read_function(struct reader *reader, const struct protobuf_field *message) {
  uint64_t numbers[FIELDS_MAX];
  read_numbers(reader, message, PPROF_FUNCTION_START_LINE, numbers);
  struct function function = {.name = string_at(reader, numbers[PPROF_FUNCTION_NAME]),
                              .system_name = string_at(reader, numbers[PPROF_FUNCTION_SYSTEM_NAME]),
                              .file = string_at(reader, numbers[PPROF_FUNCTION_FILE]),
                              .start_line = position_of(numbers[PPROF_FUNCTION_START_LINE])};
  function.name = function.name ?: function.system_name;
  if (reader->result == 0)
    id_define(reader, &reader->functions, numbers[PPROF_FUNCTION_ID],
              profile_add_function(reader->profile, &function));
}

static void read_description(struct reader *reader, struct protobuf_field *field) {
  struct profile *profile = reader->profile;
  if (field->number == PPROF_SAMPLE_TYPE)
    read_sample_type(reader, field);
  else if (field->number == PPROF_MAPPING)
    read_mapping(reader, field);
  else if (field->number == PPROF_FUNCTION)
    read_function(reader, field);
  else if (field->number == PPROF_PERIOD_TYPE)
    profile->period_type = read_type(reader, field);
  else if (field->number == PPROF_DURATION_NS && has_wire(reader, field, PROTOBUF_NUMBER))
    profile->duration_ns = (int64_t)field->value;
  else if (field->number == PPROF_PERIOD && has_wire(reader, field, PROTOBUF_NUMBER))
    profile->period = (int64_t)field->value;
  else if (field->number == PPROF_DEFAULT_TYPE && has_wire(reader, field, PROTOBUF_NUMBER))
    reader->default_type = string_at(reader, field->value);
  for (uint64_t text; field->number == PPROF_COMMENT && next_number(reader, field, &text);)
    added(reader,
          profile_add_comment(profile, "%s", profile_string(profile, string_at(reader, text))));
}

static void read_line(struct reader *reader, const struct protobuf_field *message) {
  uint64_t numbers[FIELDS_MAX];
  read_numbers(reader, message, PPROF_LINE_COLUMN, numbers);
  const struct line line = {id_index(reader, &reader->functions, numbers[PPROF_LINE_FUNCTION]),
                            position_of(numbers[PPROF_LINE_NUMBER]),
                            position_of(numbers[PPROF_LINE_COLUMN])};
  allocated(reader, ARRAY_PUSH(&reader->lines, line));
}

/* Profilers of interpreters give many locations one address. Then the lines are what counts. */
static int location_add(struct reader *reader, uint32_t mapping, uint64_t address) {
  struct profile *profile = reader->profile;
  const struct line *lines = reader->lines.items;
  const size_t count = reader->lines.count;
  const int index = profile_add_location(profile, mapping, address, lines, count);
  if (index < 0 || count == 0)
    return index;
  const struct location *known = &profile->locations.items[index];
  if (known->line_count == count &&
      memcmp(&profile->lines.items[known->first_line], lines, count * sizeof *lines) == 0)
    return index;
  return profile_add_location(profile, PROFILE_NO_MAPPING, 0, lines, count);
}

static void read_location(struct reader *reader, struct protobuf_field *message) {
  if (message->number != PPROF_LOCATION || !has_wire(reader, message, PROTOBUF_BYTES))
    return;
  uint64_t numbers[PPROF_LOCATION_LINE] = {0};
  reader->lines.count = 0;
  for (struct protobuf_field field; next_field(reader, &message->content, &field);) {
    if (field.number == PPROF_LOCATION_LINE)
      read_line(reader, &field);
    else if (field.number < PPROF_LOCATION_LINE && has_wire(reader, &field, PROTOBUF_NUMBER))
      numbers[field.number] = field.value;
  }
  const uint64_t mapping_id = numbers[PPROF_LOCATION_MAPPING];
  const uint32_t mapping =
      mapping_id != 0 ? id_index(reader, &reader->mappings, mapping_id) : PROFILE_NO_MAPPING;
  if (reader->result == 0)
    id_define(reader, &reader->locations, numbers[PPROF_LOCATION_ID],
              location_add(reader, mapping, numbers[PPROF_LOCATION_ADDRESS]));
}

static void read_label(struct reader *reader, const struct protobuf_field *message) {
  uint64_t numbers[FIELDS_MAX];
  read_numbers(reader, message, PPROF_LABEL_UNIT, numbers);
  struct label label = {.key = string_at(reader, numbers[PPROF_LABEL_KEY]),
                        .text = string_at(reader, numbers[PPROF_LABEL_TEXT]),
                        .unit = string_at(reader, numbers[PPROF_LABEL_UNIT]),
                        .number = (int64_t)numbers[PPROF_LABEL_NUMBER]};
  if (label.text != 0)
    label = (struct label){.key = label.key, .text = label.text};
  allocated(reader, ARRAY_PUSH(&reader->labels, label));
}

static void read_stack(struct reader *reader, struct protobuf_field *field) {
  allocated(reader,
            ARRAY_RESERVE(&reader->stack, (size_t)(field->content.end - field->content.at)));
  for (uint64_t id; reader->result == 0 && next_number(reader, field, &id);)
    reader->stack.items[reader->stack.count++] = id_index(reader, &reader->locations, id);
}

static void read_sample(struct reader *reader, struct protobuf_field *message) {
  if (message->number != PPROF_SAMPLE || !has_wire(reader, message, PROTOBUF_BYTES))
    return;
  struct profile *profile = reader->profile;
  int64_t values[PROFILE_MAX_TYPES];
  size_t count = 0;
  reader->stack.count = reader->labels.count = 0;
  for (struct protobuf_field field; next_field(reader, &message->content, &field);) {
    if (field.number == PPROF_SAMPLE_LOCATION)
      read_stack(reader, &field);
    else if (field.number == PPROF_SAMPLE_LABEL)
      read_label(reader, &field);
    for (uint64_t value; field.number == PPROF_SAMPLE_VALUE && next_number(reader, &field, &value);)
      values[count++ % PROFILE_MAX_TYPES] = (int64_t)value;
  }
  if (count != profile->type_count)
    FAIL(reader, "a sample has %zu values for %" PRIu32 " types", count, profile->type_count);
  const uint32_t labels =
      added(reader, profile_add_label_set(profile, reader->labels.items, reader->labels.count));
  if (reader->result == 0)
    added(reader,
          profile_add_sample(profile, reader->stack.items, reader->stack.count, labels, values));
}

static void read_pass(struct reader *reader, size_t size,
                      void (*read)(struct reader *reader, struct protobuf_field *field)) {
  struct protobuf_span span = {reader->start, reader->start + size};
  reader->item = span.at;
  for (struct protobuf_field field; next_field(reader, &span, &field); reader->item = span.at)
    read(reader, &field);
}

int pprof_read(const uint8_t *bytes, size_t size, struct profile *profile, struct error *error) {
  struct reader reader = {.profile = profile,
                          .error = error,
                          .start = bytes,
                          .mappings.noun = "mapping",
                          .functions.noun = "function",
                          .locations.noun = "location"};
  read_pass(&reader, size, read_string);
  read_pass(&reader, size, read_description);
  if (profile->type_count == 0)
    FAIL(&reader, "%s", "it ends without a sample type");
  read_pass(&reader, size, read_location);
  read_pass(&reader, size, read_sample);
  for (uint32_t i = profile->type_count; reader.default_type != 0 && i-- > 0;)
    if (profile->types[i].type == reader.default_type)
      profile->default_type = i;
  memory_free(reader.strings.items);
  id_table_free(&reader.mappings);
  id_table_free(&reader.functions);
  id_table_free(&reader.locations);
  memory_free(reader.lines.items);
  memory_free(reader.labels.items);
  memory_free(reader.stack.items);
  return reader.result;
}

bool pprof_recognize(const uint8_t *bytes, size_t size) {
  struct protobuf_span span = {bytes, bytes + size};
  for (int i = 0; i < FIELDS_TO_RECOGNIZE && span.at < span.end; i++) {
    struct protobuf_field field;
    if (protobuf_take_field(&span, &field) != NULL)
      return i > 1;
    const bool is_message = field.number <= PPROF_STRING || field.number == PPROF_PERIOD_TYPE;
    if (field.number <= PPROF_DEFAULT_TYPE && field.number != PPROF_COMMENT
            ? field.wire != (is_message ? PROTOBUF_BYTES : PROTOBUF_NUMBER)
            : field.wire != PROTOBUF_BYTES && field.wire != PROTOBUF_NUMBER)
      return false;
  }
  return size > 0;
}
