#include "format/pprof_writer.h"

#include "base/utf8.h"
#include "format/pprof_fields.h"
#include "format/protobuf.h"

static uint64_t id_of(size_t index) { return (uint64_t)index + 1; }

static void write_value_type(unsigned field, struct value_type type, struct buffer *out) {
  const size_t start = protobuf_begin(out, field);
  protobuf_uint(out, PPROF_TYPE_NAME, type.type);
  protobuf_uint(out, PPROF_TYPE_UNIT, type.unit);
  protobuf_end(out, start);
}

static void write_string(const struct profile *profile, size_t index, struct buffer *out) {
  const size_t start = protobuf_begin(out, PPROF_STRING);
  utf8_append(out, profile->strings.items[index]);
  protobuf_end(out, start);
}

static void write_mapping(const struct profile *profile, size_t index, struct buffer *out) {
  const struct mapping *mapping = &profile->mappings.items[index];
  const size_t start = protobuf_begin(out, PPROF_MAPPING);
  protobuf_uint(out, PPROF_MAPPING_ID, id_of(index));
  protobuf_uint(out, PPROF_MAPPING_START, mapping->start);
  protobuf_uint(out, PPROF_MAPPING_LIMIT, mapping->limit);
  protobuf_uint(out, PPROF_MAPPING_FILE_OFFSET, mapping->file_offset);
  protobuf_uint(out, PPROF_MAPPING_PATH, mapping->path);
  protobuf_uint(out, PPROF_MAPPING_BUILD_ID, mapping->build_id);
  protobuf_uint(out, PPROF_MAPPING_HAS_FUNCTIONS, mapping->has_functions);
  protobuf_uint(out, PPROF_MAPPING_HAS_FILENAMES, mapping->has_filenames);
  protobuf_uint(out, PPROF_MAPPING_HAS_LINE_NUMBERS, mapping->has_line_numbers);
  protobuf_uint(out, PPROF_MAPPING_HAS_INLINE_FRAMES, mapping->has_inline_frames);
  protobuf_end(out, start);
}

static void write_function(const struct profile *profile, size_t index, struct buffer *out) {
  const struct function *function = &profile->functions.items[index];
  const size_t start = protobuf_begin(out, PPROF_FUNCTION);
  protobuf_uint(out, PPROF_FUNCTION_ID, id_of(index));
  protobuf_uint(out, PPROF_FUNCTION_NAME, function->name);
  protobuf_uint(out, PPROF_FUNCTION_SYSTEM_NAME, function->system_name);
  protobuf_uint(out, PPROF_FUNCTION_FILE, function->file);
  protobuf_uint(out, PPROF_FUNCTION_START_LINE, function->start_line);
  protobuf_end(out, start);
}

static void write_line(const struct line *line, struct buffer *out) {
  const size_t start = protobuf_begin(out, PPROF_LOCATION_LINE);
  protobuf_uint(out, PPROF_LINE_FUNCTION, id_of(line->function));
  protobuf_uint(out, PPROF_LINE_NUMBER, line->line);
  protobuf_uint(out, PPROF_LINE_COLUMN, line->column);
  protobuf_end(out, start);
}

static void write_location(const struct profile *profile, size_t index, struct buffer *out) {
  const struct location *location = &profile->locations.items[index];
  const size_t start = protobuf_begin(out, PPROF_LOCATION);
  protobuf_uint(out, PPROF_LOCATION_ID, id_of(index));
  if (location->mapping != PROFILE_NO_MAPPING)
    protobuf_uint(out, PPROF_LOCATION_MAPPING, id_of(location->mapping));
  protobuf_uint(out, PPROF_LOCATION_ADDRESS, location->address);
  for (uint32_t i = 0; i < location->line_count; i++)
    write_line(profile_line(profile, location, i), out);
  protobuf_end(out, start);
}

static void write_label(const struct label *label, struct buffer *out) {
  const size_t start = protobuf_begin(out, PPROF_SAMPLE_LABEL);
  protobuf_uint(out, PPROF_LABEL_KEY, label->key);
  if (label->text != 0) {
    protobuf_uint(out, PPROF_LABEL_TEXT, label->text);
  } else {
    protobuf_int(out, PPROF_LABEL_NUMBER, label->number);
    protobuf_uint(out, PPROF_LABEL_UNIT, label->unit);
  }
  protobuf_end(out, start);
}

/* Stacks are most of a file, so room is found once for all the frames. */
static void write_stack(const uint32_t *locations, size_t depth, struct buffer *out) {
  const size_t start = protobuf_begin(out, PPROF_SAMPLE_LOCATION);
  uint8_t *at = buffer_reserve(out, depth * PROTOBUF_VARINT_MAX);
  if (at == NULL)
    return;
  for (size_t i = 0; i < depth; i++)
    at = protobuf_store_varint(at, id_of(locations[i]));
  out->size = (size_t)(at - out->data);
  protobuf_end(out, start);
}

void pprof_write_sample(const struct profile *profile, const uint32_t *locations, size_t depth,
                        uint32_t label_set, const int64_t *values, struct buffer *out) {
  const size_t start = protobuf_begin(out, PPROF_SAMPLE);
  if (depth > 0)
    write_stack(locations, depth, out);

  const size_t values_start = protobuf_begin(out, PPROF_SAMPLE_VALUE);
  for (uint32_t i = 0; i < profile->type_count; i++)
    protobuf_varint(out, (uint64_t)values[i]);
  protobuf_end(out, values_start);

  const struct label_set labels = profile->label_sets.items[label_set];
  for (uint32_t i = 0; i < labels.count; i++)
    write_label(&profile->labels.items[labels.first + i], out);
  protobuf_end(out, start);
}

/* Not inlined, so that only a thread that gathers samples needs the stack for this. */
__attribute__((noinline)) static void write_shared_sample(const struct profile *profile,
                                                          size_t index, const int64_t *values,
                                                          struct buffer *out) {
  uint32_t room[PROFILE_MAX_SHARED_DEPTH];
  const struct sample *sample = &profile->samples.items[index];
  pprof_write_sample(profile, profile_stack(profile, index, room), sample->depth, sample->label_set,
                     values, out);
}

void pprof_write_stored_sample(const struct profile *profile, size_t index, const int64_t *values,
                               struct buffer *out) {
  const struct sample *sample = &profile->samples.items[index];
  if (sample->shared_depth > 0)
    write_shared_sample(profile, index, values, out);
  else
    pprof_write_sample(profile, profile_frames(profile, index), sample->depth, sample->label_set,
                       values, out);
}

void pprof_write_header(const struct profile *profile, struct buffer *out) {
  for (uint32_t i = 0; i < profile->type_count; i++)
    write_value_type(PPROF_SAMPLE_TYPE, profile->types[i], out);
  if (profile->default_type < profile->type_count)
    protobuf_uint(out, PPROF_DEFAULT_TYPE, profile->types[profile->default_type].type);
  if (profile->period_type.type != 0)
    write_value_type(PPROF_PERIOD_TYPE, profile->period_type, out);
  protobuf_int(out, PPROF_TIME_NS, profile->time_ns);
}

void pprof_write_progress(const struct profile *profile, struct buffer *out) {
  protobuf_int(out, PPROF_DURATION_NS, profile->duration_ns);
  protobuf_int(out, PPROF_PERIOD, profile->period);
}

void pprof_write_comment(string_id text, struct buffer *out) {
  protobuf_uint(out, PPROF_COMMENT, text);
}

bool pprof_write_tables(const struct profile *profile, struct pprof_counts *written,
                        size_t most_bytes, struct buffer *out) {
  while (written->strings < profile->strings.count && out->size < most_bytes)
    write_string(profile, written->strings++, out);
  while (written->mappings < profile->mappings.count && out->size < most_bytes)
    write_mapping(profile, written->mappings++, out);
  while (written->functions < profile->functions.count && out->size < most_bytes)
    write_function(profile, written->functions++, out);
  while (written->locations < profile->locations.count && out->size < most_bytes)
    write_location(profile, written->locations++, out);
  while (written->comments < profile->comments.count && out->size < most_bytes)
    pprof_write_comment(profile->comments.items[written->comments++], out);
  return out->size >= most_bytes;
}

bool pprof_write_piece(const struct profile *profile, struct pprof_counts *written,
                       size_t most_bytes, struct buffer *out) {
  if (written->strings == 0) {
    pprof_write_header(profile, out);
    pprof_write_progress(profile, out);
  }
  if (pprof_write_tables(profile, written, most_bytes, out))
    return true;
  for (; written->samples < profile->samples.count && out->size < most_bytes; written->samples++)
    pprof_write_stored_sample(profile, written->samples, profile_values(profile, written->samples),
                              out);
  return written->samples < profile->samples.count;
}

void pprof_write(const struct profile *profile, struct buffer *out) {
  pprof_write_piece(profile, &(struct pprof_counts){0}, SIZE_MAX, out);
}
