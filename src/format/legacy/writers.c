#include "format/legacy/writers.h"

#include "format/legacy/memory_map.h"

#include <errno.h>
#include <inttypes.h>

enum { HEAP_VALUE_COUNT = 4 };

struct word_writer {
  struct buffer *out;
  struct legacy_layout layout;
  bool has_overflowed;
};

static uint64_t location_address(const struct profile *profile, uint32_t location) {
  const uint64_t address = profile->locations.items[location].address;
  return address != 0 ? address : LEGACY_NO_ADDRESS;
}

static void word_put(struct word_writer *writer, uint64_t word) {
  const unsigned size = writer->layout.word_bytes == 4 ? 4 : 8;
  uint8_t bytes[sizeof(word)];
  for (unsigned i = 0; i < size; i++)
    bytes[writer->layout.is_big_endian ? size - 1 - i : i] = (uint8_t)(word >> (8 * i));
  writer->has_overflowed |= size == 4 && word > UINT32_MAX;
  buffer_append(writer->out, bytes, size);
}

static void cpu_record_put(struct word_writer *writer, const struct profile *profile, size_t sample,
                           uint64_t count) {
  const uint32_t depth = profile->samples.items[sample].depth;
  word_put(writer, count);
  word_put(writer, depth > 0 ? depth : 1);
  if (depth == 0)
    word_put(writer, LEGACY_NO_ADDRESS);
  for (uint32_t i = 0; i < depth; i++)
    word_put(writer, location_address(profile, profile_frames(profile, sample)[i]) + (i > 0));
}

int legacy_cpu_write(const struct profile *profile, struct legacy_layout layout, struct buffer *out,
                     struct error *error) {
  if (profile->type_count == 0 ||
      strcmp(profile_string(profile, profile->types[profile->default_type].unit), "nanoseconds") !=
          0)
    return error_set(error, EINVAL, "gperftools' CPU format holds only profiles of time");
  struct word_writer writer = {.out = out, .layout = layout};
  const uint64_t period_us = profile->period >= 1000 ? (uint64_t)profile->period / 1000 : 1;
  const uint64_t header[] = {0, 3, 0, period_us, 0}, trailer[] = {0, 1, 0};
  for (size_t i = 0; i < COUNT_OF(header); i++)
    word_put(&writer, header[i]);
  const uint64_t period_ns = period_us * 1000;
  uint64_t pending_ns = period_ns / 2;
  for (size_t sample = 0; sample < profile->samples.count; sample++) {
    const int64_t value_ns = profile_values(profile, sample)[profile->default_type];
    if (value_ns < 0)
      return error_set(error, ERANGE, "gperftools' CPU format cannot hold a negative time");
    pending_ns += (uint64_t)value_ns;
    if (pending_ns >= period_ns)
      cpu_record_put(&writer, profile, sample, pending_ns / period_ns);
    pending_ns %= period_ns;
  }
  for (size_t i = 0; i < COUNT_OF(trailer); i++)
    word_put(&writer, trailer[i]);
  memory_map_write(profile, out);
  if (writer.has_overflowed)
    return error_set(error, ERANGE, "an address or a count does not fit in 32 bits");
  return out->failed ? error_no_memory(error) : 0;
}

/* The index of the type with either name, or a negative number. */
static int type_find(const struct profile *profile, const char *name, const char *other_name) {
  const int type = profile_find_type(profile, name, NULL);
  return type >= 0 ? type : profile_find_type(profile, other_name, NULL);
}

static int64_t heap_value(const struct profile *profile, size_t sample, int type) {
  return type >= 0 ? profile_values(profile, sample)[type] : 0;
}

static void heap_values_put(struct buffer *out, const int64_t values[HEAP_VALUE_COUNT]) {
  buffer_printf(out, "%6" PRId64 ": %8" PRId64 " [%6" PRId64 ": %8" PRId64 "] @", values[0],
                values[1], values[2], values[3]);
}

int legacy_heap_write(const struct profile *profile, struct buffer *out, struct error *error) {
  const int types[HEAP_VALUE_COUNT] = {type_find(profile, "inuse_objects", "objects"),
                                       type_find(profile, "inuse_space", "space"),
                                       profile_find_type(profile, "alloc_objects", NULL),
                                       profile_find_type(profile, "alloc_space", NULL)};
  if (types[0] < 0 || types[1] < 0)
    return error_set(error, EINVAL, "the heap text format holds only profiles of memory in use");
  int64_t values[HEAP_VALUE_COUNT] = {0};
  for (size_t sample = 0; sample < profile->samples.count; sample++)
    for (int i = 0; i < HEAP_VALUE_COUNT; i++)
      if (__builtin_add_overflow(values[i], heap_value(profile, sample, types[i]), &values[i]))
        return error_set(error, ERANGE, "the heap profile's total does not fit in 64 bits");
  buffer_puts(out, "heap profile: ");
  heap_values_put(out, values);
  buffer_puts(out, " heapprofile\n");
  for (size_t sample = 0; sample < profile->samples.count; sample++) {
    for (int i = 0; i < HEAP_VALUE_COUNT; i++)
      values[i] = heap_value(profile, sample, types[i]);
    heap_values_put(out, values);
    if (profile->samples.items[sample].depth == 0) /* gperftools' pprof would drop the record */
      buffer_printf(out, " 0x%08x", LEGACY_NO_ADDRESS + 1);
    for (uint32_t i = 0; i < profile->samples.items[sample].depth; i++)
      buffer_printf(out, " 0x%08" PRIx64,
                    location_address(profile, profile_frames(profile, sample)[i]) + 1);
    buffer_putc(out, '\n');
  }
  buffer_puts(out, "\nMAPPED_LIBRARIES:\n");
  memory_map_write(profile, out);
  return out->failed ? error_no_memory(error) : 0;
}
