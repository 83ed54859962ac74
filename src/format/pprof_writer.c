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

bool pprof_write_piece(const struct profile *profile, struct pprof_cursor *written,
                       size_t most_bytes, struct buffer *out) {
  if (written->tables.strings == 0) {
    pprof_write_header(profile, out);
    pprof_write_progress(profile, out);
  }
  return pprof_write_tables(profile, &written->tables, most_bytes, out) ||
         pprof_samples_write(profile, &written->samples, most_bytes, out);
}

void pprof_write(const struct profile *profile, struct buffer *out) {
  struct pprof_cursor written = {0};
  pprof_write_piece(profile, &written, SIZE_MAX, out);
  pprof_samples_end(&written.samples);
}
