/* Writes speedscope's JSON format. */
#include "format/format.h"

#include "base/memory.h"
#include "format/flatten.h"
#include "format/json_string.h"
#include "format/time_unit.h"
#include "profile/sample_weight.h"

#include <inttypes.h>

static void write_frames(const struct profile *flat, struct buffer *out) {
  for (size_t i = 0; i < flat->locations.count; i++) {
    const struct function *function = profile_function(flat, &flat->locations.items[i], 0);
    buffer_puts(out, i > 0 ? ",\n{\"name\":" : "\n{\"name\":");
    json_string_append(out, profile_string(flat, function->name));
    if (function->file != 0) {
      buffer_puts(out, ",\"file\":");
      json_string_append(out, profile_string(flat, function->file));
    }
    if (function->start_line != 0)
      buffer_printf(out, ",\"line\":%" PRIu32, function->start_line);
    buffer_putc(out, '}');
  }
}

static void write_thread(const struct profile *flat, const uint32_t *samples, size_t count,
                         struct buffer *out) {
  const uint32_t labels = count > 0 ? flat->samples.items[samples[0]].label_set : 0;
  const struct value_type type = flat->types[flat->default_type];
  const char *unit = profile_string(flat, type.unit);
  buffer_puts(out, "\n{\"type\":\"sampled\",\"name\":");
  json_string_append(out, profile_label_text(flat, labels, PROFILE_LABEL_THREAD)
                              ?: profile_string(flat, type.type));
  buffer_printf(out, ",\"unit\":\"%s\",\"samples\":[",
                time_unit_ns(unit) != 0 || strcmp(unit, "bytes") == 0 ? unit : "none");
  for (size_t i = 0; i < count; i++) {
    buffer_puts(out, i > 0 ? ",\n[" : "\n[");
    for (uint32_t depth = flat->samples.items[samples[i]].depth; depth-- > 0;)
      buffer_printf(out, "%" PRIu32 "%c", profile_frames(flat, samples[i])[depth],
                    depth > 0 ? ',' : ']');
  }
  buffer_puts(out, "],\n\"weights\":[");
  int64_t total = 0;
  for (size_t i = 0; i < count; i++) {
    const int64_t weight = profile_values(flat, samples[i])[flat->default_type];
    add_saturating(&total, weight);
    buffer_printf(out, "%s%" PRId64, i > 0 ? "," : "", weight);
  }
  buffer_printf(out, "],\"startValue\":0,\"endValue\":%" PRId64 "}", total);
}

/* By thread and then by stack, so that the view in time order is a flame graph too. */
static int compare_samples(const void *first, const void *second, void *context) {
  const struct profile *flat = context;
  const uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
  const struct sample *samples = flat->samples.items;
  if (samples[a].label_set != samples[b].label_set)
    return samples[a].label_set < samples[b].label_set ? -1 : 1;
  uint32_t left = samples[a].depth, right = samples[b].depth;
  while (left > 0 && right > 0) {
    const uint32_t x = profile_frames(flat, a)[--left], y = profile_frames(flat, b)[--right];
    if (x != y)
      return x < y ? -1 : 1;
  }
  return COMPARE(left, right);
}

static void write_threads(struct profile *flat, uint32_t *order, struct buffer *out) {
  size_t count = 0;
  for (uint32_t i = 0; i < flat->samples.count; i++)
    if (profile_values(flat, i)[flat->default_type] != 0)
      order[count++] = i;
  array_sort(order, count, sizeof *order, compare_samples, flat);
  size_t end = 0;
  do {
    const size_t start = end;
    while (end < count &&
           flat->samples.items[order[end]].label_set == flat->samples.items[order[start]].label_set)
      end++;
    buffer_puts(out, start > 0 ? "," : "");
    write_thread(flat, order + start, end - start, out);
  } while (end < count);
}

/* The format has no counts. This key is our own, and lets cpuprof diff work out the noise. */
static void write_sample_weight(const struct profile *profile, struct buffer *out) {
  const double weight = sample_weight_of_noise(profile, profile->default_type);
  if (weight > 1 && weight < (double)INT64_MAX)
    buffer_printf(out, "\"sampleWeight\":%" PRId64 ",", (int64_t)weight);
}

int speedscope_write(const struct profile *profile, struct buffer *out, struct error *error) {
  struct profile *flat;
  const int result = flatten(profile, &flat, error);
  if (result < 0)
    return result;
  uint32_t *order = memory_alloc((flat->samples.count + 1) * sizeof *order);
  if (order != NULL) {
    buffer_puts(out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
                     "\"exporter\":\"cpuprof\",");
    write_sample_weight(profile, out);
    buffer_puts(out, "\"shared\":{\"frames\":[");
    write_frames(flat, out);
    buffer_puts(out, "]},\n\"profiles\":[");
    write_threads(flat, order, out);
    buffer_puts(out, "]}\n");
  }
  const bool ok = order != NULL && !out->failed;
  memory_free(order);
  profile_free(flat);
  return ok ? 0 : error_no_memory(error);
}
