/* Reads pprof's profile.proto.
 *
 * An item may come before those it refers to, so the file is read in passes, each of which needs
 * only the earlier ones. After the first failure, lookups give index 0. Nothing uses that index, as
 * the reader checks for failure before it adds each item. */
#include "format/reader.h"

#include "base/memory.h"
#include "format/pprof_fields.h"
#include "format/pprof_times.h"
#include "format/protobuf_reader.h"
#include "profile/timeline.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* FIELDS_MAX is past the highest field of any message that holds only numbers. */
enum { FIELDS_MAX = PPROF_MAPPING_HAS_INLINE_FRAMES + 1, FIELDS_TO_RECOGNIZE = 4 };

/* These bound what is kept beside the profile: an item may take 2 bytes in the file and 40 here. */
enum { MAX_ITEMS = 1 << 23, MAX_LABELS = 1024, MAX_COMMENTS = 65536 };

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

struct decoder {
  struct reader *input;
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
  string_id keys[TIMELINE_KEYS];
  /* The bytes that gave the last event its stack and labels, and the sample that those make. */
  struct protobuf_span last_head;
  uint32_t last_sample;
};

#define FAIL(decoder, format, ...)                                                                 \
  ((decoder)->result =                                                                             \
       (decoder)->result < 0                                                                       \
           ? (decoder)->result                                                                     \
           : error_set((decoder)->error, EBADMSG, "bad pprof data at byte %td: " format,           \
                       (decoder)->item - (decoder)->start, __VA_ARGS__))

/* Takes the result of a profile_add function. */
static uint32_t added(struct decoder *decoder, int index) {
  if (index == -ENOMEM && decoder->result == 0)
    decoder->result = error_no_memory(decoder->error);
  else if (index < 0)
    FAIL(decoder, "%s", "a table has too many items");
  return index < 0 ? 0 : (uint32_t)index;
}

static void allocated(struct decoder *decoder, bool ok) { added(decoder, ok ? 0 : -ENOMEM); }

static bool has_room(struct decoder *decoder, size_t count, size_t limit, const char *noun) {
  if (count >= limit && decoder->result == 0)
    decoder->result = error_set(decoder->error, EFBIG, "byte %td: over the limit of %zu %s",
                                decoder->item - decoder->start, limit, noun);
  return decoder->result == 0;
}

static inline bool next_field(struct decoder *decoder, struct protobuf_span *span,
                              struct protobuf_field *field) {
  if (decoder->result < 0 || span->at == span->end)
    return false;
  const char *fault = protobuf_take_field(span, field);
  if (fault != NULL)
    FAIL(decoder, "%s", fault);
  return fault == NULL;
}

static bool has_wire(struct decoder *decoder, const struct protobuf_field *field,
                     enum protobuf_wire wire) {
  if (field->wire != wire)
    FAIL(decoder, "field %" PRIu64 " has the wrong encoding", field->number);
  return field->wire == wire;
}

/* The next item of a repeated number, packed or not. */
static inline bool next_number(struct decoder *decoder, struct protobuf_field *field,
                               uint64_t *out) {
  if (decoder->result < 0 || field->content.at == field->content.end ||
      (field->wire != PROTOBUF_NUMBER && !has_wire(decoder, field, PROTOBUF_BYTES)))
    return false;
  if (protobuf_take_varint(&field->content, out))
    return true;
  FAIL(decoder, "%s", "a number is cut short or too long");
  return false;
}

/* Reads a message's fields 1 to `last`, which are numbers. */
static void read_numbers(struct decoder *decoder, const struct protobuf_field *message,
                         unsigned last, uint64_t numbers[FIELDS_MAX]) {
  memset(numbers, 0, FIELDS_MAX * sizeof *numbers);
  has_wire(decoder, message, PROTOBUF_BYTES);
  struct protobuf_span span = message->content;
  for (struct protobuf_field field; next_field(decoder, &span, &field);)
    if (field.number <= last && has_wire(decoder, &field, PROTOBUF_NUMBER))
      numbers[field.number] = field.value;
}

static string_id string_at(struct decoder *decoder, uint64_t index) {
  if (index < decoder->strings.count)
    return decoder->strings.items[index];
  FAIL(decoder, "string %" PRIu64 " is past the table of %zu", index, decoder->strings.count);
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

static inline uint32_t id_index(struct decoder *decoder, const struct id_table *table,
                                uint64_t id) {
  const struct id_entry *entry = id_find(table, id);
  if (entry == NULL)
    FAIL(decoder, "there is no %s with id %" PRIu64, table->noun, id);
  return entry != NULL ? entry->index : 0;
}

static void id_define(struct decoder *decoder, struct id_table *table, uint64_t id, int index) {
  const struct id_entry entry = {id, added(decoder, index)};
  const uint32_t position = (uint32_t)table->entries.count;
  if (id == 0)
    FAIL(decoder, "a %s has no id", table->noun);
  else if (id_find(table, id) != NULL)
    FAIL(decoder, "a second %s has id %" PRIu64, table->noun, id);
  else if (has_room(decoder, position, MAX_ITEMS, "items in a table"))
    allocated(decoder,
              ARRAY_PUSH(&table->entries, entry) &&
                  (id - 1 == position || hash_index_add(&table->strays, hash_word(id), position)));
}

static void id_table_free(struct id_table *table) {
  memory_free(table->entries.items);
  hash_index_free(&table->strays);
}

static uint32_t position_of(uint64_t number) { return number <= UINT32_MAX ? (uint32_t)number : 0; }

static void read_string(struct decoder *decoder, struct protobuf_field *field) {
  if (field->number == PPROF_TIME_NS && has_wire(decoder, field, PROTOBUF_NUMBER)) {
    if (decoder->profile->time_ns != 0)
      FAIL(decoder, "%s", "a second profile begins: files cannot be merged by joining them");
    decoder->profile->time_ns = (int64_t)field->value;
  }
  if (field->number != PPROF_STRING || !has_wire(decoder, field, PROTOBUF_BYTES))
    return;
  const size_t size = (size_t)(field->content.end - field->content.at);
  if (decoder->strings.count == 0 && size != 0)
    FAIL(decoder, "%s", "the first string is not empty");
  const string_id id =
      added(decoder, profile_add_text(decoder->profile, (const char *)field->content.at, size));
  if (has_room(decoder, decoder->strings.count, MAX_ITEMS, "strings"))
    allocated(decoder, ARRAY_PUSH(&decoder->strings, id));
}

static struct value_type read_type(struct decoder *decoder, const struct protobuf_field *message) {
  uint64_t numbers[FIELDS_MAX];
  read_numbers(decoder, message, PPROF_TYPE_UNIT, numbers);
  return (struct value_type){string_at(decoder, numbers[PPROF_TYPE_NAME]),
                             string_at(decoder, numbers[PPROF_TYPE_UNIT])};
}

static void read_sample_type(struct decoder *decoder, const struct protobuf_field *message) {
  struct profile *profile = decoder->profile;
  const struct value_type type = read_type(decoder, message);
  if (profile->type_count == PROFILE_MAX_TYPES)
    FAIL(decoder, "there are more than %d sample types", PROFILE_MAX_TYPES);
  else
    added(decoder, profile_add_type(profile, profile_string(profile, type.type),
                                    profile_string(profile, type.unit)));
}

static void read_mapping(struct decoder *decoder, const struct protobuf_field *message) {
  uint64_t numbers[FIELDS_MAX];
  read_numbers(decoder, message, PPROF_MAPPING_HAS_INLINE_FRAMES, numbers);
  const struct mapping mapping = {.start = numbers[PPROF_MAPPING_START],
                                  .limit = numbers[PPROF_MAPPING_LIMIT],
                                  .file_offset = numbers[PPROF_MAPPING_FILE_OFFSET],
                                  .path = string_at(decoder, numbers[PPROF_MAPPING_PATH]),
                                  .build_id = string_at(decoder, numbers[PPROF_MAPPING_BUILD_ID]),
                                  .has_functions = numbers[PPROF_MAPPING_HAS_FUNCTIONS] != 0,
                                  .has_filenames = numbers[PPROF_MAPPING_HAS_FILENAMES] != 0,
                                  .has_line_numbers = numbers[PPROF_MAPPING_HAS_LINE_NUMBERS] != 0,
                                  .has_inline_frames =
                                      numbers[PPROF_MAPPING_HAS_INLINE_FRAMES] != 0};
  if (decoder->result == 0)
    id_define(decoder, &decoder->mappings, numbers[PPROF_MAPPING_ID],
              profile_add_mapping(decoder->profile, &mapping));
}

static void read_function(struct decoder *decoder, const struct protobuf_field *message) {
  uint64_t numbers[FIELDS_MAX];
  read_numbers(decoder, message, PPROF_FUNCTION_START_LINE, numbers);
  struct function function = {.name = string_at(decoder, numbers[PPROF_FUNCTION_NAME]),
                              .system_name =
                                  string_at(decoder, numbers[PPROF_FUNCTION_SYSTEM_NAME]),
                              .file = string_at(decoder, numbers[PPROF_FUNCTION_FILE]),
                              .start_line = position_of(numbers[PPROF_FUNCTION_START_LINE])};
  function.name = function.name ?: function.system_name;
  if (decoder->result == 0)
    id_define(decoder, &decoder->functions, numbers[PPROF_FUNCTION_ID],
              profile_add_function(decoder->profile, &function));
}

static void read_description(struct decoder *decoder, struct protobuf_field *field) {
  struct profile *profile = decoder->profile;
  if (field->number == PPROF_SAMPLE_TYPE)
    read_sample_type(decoder, field);
  else if (field->number == PPROF_MAPPING)
    read_mapping(decoder, field);
  else if (field->number == PPROF_FUNCTION)
    read_function(decoder, field);
  else if (field->number == PPROF_PERIOD_TYPE)
    profile->period_type = read_type(decoder, field);
  else if (field->number == PPROF_DURATION_NS && has_wire(decoder, field, PROTOBUF_NUMBER))
    profile->duration_ns = (int64_t)field->value;
  else if (field->number == PPROF_PERIOD && has_wire(decoder, field, PROTOBUF_NUMBER))
    profile->period = (int64_t)field->value;
  else if (field->number == PPROF_DEFAULT_TYPE && has_wire(decoder, field, PROTOBUF_NUMBER))
    decoder->default_type = string_at(decoder, field->value);
  else if (field->number == PPROF_DROP_FRAMES && has_wire(decoder, field, PROTOBUF_NUMBER))
    decoder->input->drop_frames = string_at(decoder, field->value);
  else if (field->number == PPROF_KEEP_FRAMES && has_wire(decoder, field, PROTOBUF_NUMBER))
    decoder->input->keep_frames = string_at(decoder, field->value);
  for (uint64_t text; field->number == PPROF_COMMENT && next_number(decoder, field, &text);)
    if (has_room(decoder, profile->comments.count, MAX_COMMENTS, "comments"))
      allocated(decoder, ARRAY_PUSH(&profile->comments, string_at(decoder, text)));
}

static void read_line(struct decoder *decoder, const struct protobuf_field *message) {
  uint64_t numbers[FIELDS_MAX];
  read_numbers(decoder, message, PPROF_LINE_COLUMN, numbers);
  const struct line line = {id_index(decoder, &decoder->functions, numbers[PPROF_LINE_FUNCTION]),
                            position_of(numbers[PPROF_LINE_NUMBER]),
                            position_of(numbers[PPROF_LINE_COLUMN])};
  if (has_room(decoder, decoder->lines.count, READER_MAX_DEPTH, "lines in a location"))
    allocated(decoder, ARRAY_PUSH(&decoder->lines, line));
}

static void read_location(struct decoder *decoder, struct protobuf_field *message) {
  if (message->number != PPROF_LOCATION || !has_wire(decoder, message, PROTOBUF_BYTES))
    return;
  uint64_t numbers[PPROF_LOCATION_LINE] = {0};
  decoder->lines.count = 0;
  for (struct protobuf_field field; next_field(decoder, &message->content, &field);) {
    if (field.number == PPROF_LOCATION_LINE)
      read_line(decoder, &field);
    else if (field.number < PPROF_LOCATION_LINE && has_wire(decoder, &field, PROTOBUF_NUMBER))
      numbers[field.number] = field.value;
  }
  const uint64_t mapping_id = numbers[PPROF_LOCATION_MAPPING];
  const uint32_t mapping =
      mapping_id != 0 ? id_index(decoder, &decoder->mappings, mapping_id) : PROFILE_NO_MAPPING;
  if (decoder->result == 0)
    id_define(decoder, &decoder->locations, numbers[PPROF_LOCATION_ID],
              profile_add_distinct_location(decoder->profile, mapping,
                                            numbers[PPROF_LOCATION_ADDRESS], decoder->lines.items,
                                            decoder->lines.count));
}

static void read_label(struct decoder *decoder, const struct protobuf_field *message) {
  uint64_t numbers[FIELDS_MAX];
  read_numbers(decoder, message, PPROF_LABEL_UNIT, numbers);
  struct label label = {.key = string_at(decoder, numbers[PPROF_LABEL_KEY]),
                        .text = string_at(decoder, numbers[PPROF_LABEL_TEXT]),
                        .unit = string_at(decoder, numbers[PPROF_LABEL_UNIT]),
                        .number = (int64_t)numbers[PPROF_LABEL_NUMBER]};
  if (label.text != 0)
    label = (struct label){.key = label.key, .text = label.text};
  if (has_room(decoder, decoder->labels.count, MAX_LABELS, "labels on a sample"))
    allocated(decoder, ARRAY_PUSH(&decoder->labels, label));
}

static void read_stack(struct decoder *decoder, struct protobuf_field *field) {
  for (uint64_t id; next_number(decoder, field, &id);)
    if (has_room(decoder, decoder->stack.count, READER_MAX_DEPTH, "frames in a stack"))
      allocated(decoder, ARRAY_PUSH(&decoder->stack, id_index(decoder, &decoder->locations, id)));
}

/* Reports show each inlined call as a frame, so the limits count them. */
static size_t stack_depth(const struct decoder *decoder) {
  size_t depth = 0;
  for (size_t i = 0; i < decoder->stack.count; i++)
    depth += decoder->profile->locations.items[decoder->stack.items[i]].line_count ?: 1;
  return depth;
}

/* What a sample has besides the decoder's stack and labels. */
struct sample_fields {
  int64_t values[PROFILE_MAX_TYPES];
  size_t value_count;
  struct pprof_times times;
  const uint8_t
      *head_end; /* the stack and the ordinary labels are all before this, or it is NULL */
};

static bool has_time_label(const struct decoder *decoder, size_t first) {
  for (size_t i = first; i < decoder->labels.count; i++)
    for (size_t key = 0; key < TIMELINE_KEYS; key++)
      if (decoder->labels.items[i].key == decoder->keys[key])
        return true;
  return false;
}

static void read_sample_fields(struct decoder *decoder, struct protobuf_span span,
                               struct sample_fields *sample) {
  size_t head_depth = 0, head_labels = 0;
  bool is_zero = true;
  decoder->stack.count = decoder->labels.count = sample->value_count = 0;
  sample->head_end = NULL;
  for (struct protobuf_field field; next_field(decoder, &span, &field);) {
    if (field.number == PPROF_SAMPLE_LOCATION)
      read_stack(decoder, &field);
    else if (field.number == PPROF_SAMPLE_LABEL)
      read_label(decoder, &field);
    for (uint64_t value;
         field.number == PPROF_SAMPLE_VALUE && next_number(decoder, &field, &value);) {
      sample->values[sample->value_count++ % PROFILE_MAX_TYPES] = (int64_t)value;
      is_zero &= value == 0;
    }
    if (sample->value_count == 0 && !has_time_label(decoder, head_labels)) {
      sample->head_end = span.at;
      head_depth = decoder->stack.count;
      head_labels = decoder->labels.count;
    }
  }
  sample->times = pprof_times_take(decoder->keys, is_zero && decoder->stack.count == 0,
                                   decoder->labels.items, &decoder->labels.count);
  if (head_depth != decoder->stack.count || head_labels != decoder->labels.count)
    sample->head_end = NULL;
}

static void add_event(struct decoder *decoder, struct sample_fields *sample) {
  sample->times.event.sample = decoder->last_sample;
  added(decoder, timeline_add_event(decoder->profile, &sample->times.event, sample->values));
}

/* Our files repeat a stack for each of its events, and it need not be read again. */
static bool read_repeat(struct decoder *decoder, struct protobuf_span span) {
  struct profile *profile = decoder->profile;
  const size_t size = (size_t)(decoder->last_head.end - decoder->last_head.at);
  if (size == 0 || size > (size_t)(span.end - span.at) ||
      memcmp(span.at, decoder->last_head.at, size) != 0)
    return false;
  struct sample_fields sample;
  read_sample_fields(decoder, (struct protobuf_span){span.at + size, span.end}, &sample);
  if (decoder->stack.count > 0 || decoder->labels.count > 0 || sample.times.event.end_ns == 0 ||
      sample.times.span.name != 0 || sample.value_count != profile->type_count)
    return false;
  for (uint32_t i = 0; i < profile->type_count; i++)
    add_saturating(&profile_values(profile, decoder->last_sample)[i], sample.values[i]);
  add_event(decoder, &sample);
  return true;
}

static void read_sample(struct decoder *decoder, struct protobuf_field *message) {
  if (message->number != PPROF_SAMPLE || !has_wire(decoder, message, PROTOBUF_BYTES) ||
      read_repeat(decoder, message->content))
    return;
  struct profile *profile = decoder->profile;
  struct sample_fields sample;
  read_sample_fields(decoder, message->content, &sample);
  if (sample.value_count != profile->type_count)
    FAIL(decoder, "a sample has %zu values for %" PRIu32 " types", sample.value_count,
         profile->type_count);
  const uint32_t labels =
      added(decoder, profile_add_label_set(profile, decoder->labels.items, decoder->labels.count));
  if (decoder->result == 0)
    decoder->result = reader_check_depth(decoder->input, stack_depth(decoder));
  if (decoder->result < 0)
    return;
  if (sample.times.span.name != 0) {
    sample.times.span.label_set = labels;
    added(decoder, timeline_add_span(profile, &sample.times.span));
    return;
  }
  decoder->last_sample =
      added(decoder, profile_add_sample(profile, decoder->stack.items, decoder->stack.count, labels,
                                        sample.values));
  decoder->last_head.at = decoder->last_head.end = message->content.at;
  if (decoder->result == 0 && sample.times.event.end_ns != 0) {
    decoder->last_head.end = sample.head_end ?: message->content.at;
    add_event(decoder, &sample);
  }
}

static void read_pass(struct decoder *decoder, size_t size,
                      void (*read)(struct decoder *decoder, struct protobuf_field *field)) {
  struct protobuf_span span = {decoder->start, decoder->start + size};
  decoder->item = span.at;
  for (struct protobuf_field field; next_field(decoder, &span, &field); decoder->item = span.at) {
    read(decoder, &field);
    if (decoder->result == 0 && (field.number == PPROF_SAMPLE) == (read == read_sample))
      decoder->result = reader_check_size(decoder->input);
  }
}

int pprof_read(struct reader *reader) {
  struct profile *profile = reader->profile;
  const size_t size = reader->size;
  struct decoder decoder = {.input = reader,
                            .profile = profile,
                            .error = reader->error,
                            .start = reader->bytes,
                            .mappings.noun = "mapping",
                            .functions.noun = "function",
                            .locations.noun = "location"};
  read_pass(&decoder, size, read_string);
  read_pass(&decoder, size, read_description);
  if (profile->type_count == 0)
    FAIL(&decoder, "%s", "it ends without a sample type");
  read_pass(&decoder, size, read_location);
  if (pprof_times_find_keys(profile, decoder.keys))
    added(&decoder, timeline_begin(profile));
  read_pass(&decoder, size, read_sample);
  for (uint32_t i = profile->type_count; decoder.default_type != 0 && i-- > 0;)
    if (profile->types[i].type == decoder.default_type)
      profile->default_type = i;
  memory_free(decoder.strings.items);
  id_table_free(&decoder.mappings);
  id_table_free(&decoder.functions);
  id_table_free(&decoder.locations);
  memory_free(decoder.lines.items);
  memory_free(decoder.labels.items);
  memory_free(decoder.stack.items);
  return decoder.result;
}

bool pprof_recognize(struct reader *reader) {
  struct protobuf_span span = {reader->bytes, reader->bytes + reader->size};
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
  return reader->size > 0;
}
