/* Writes speedscope's JSON format. */
#include "format/format.h"

#include "base/memory.h"
#include "format/flatten.h"
#include "format/json_string.h"
#include "format/time_unit.h"
#include "format/tracks.h"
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

/* The rest of a thread's object. The parts' items are samples of `flat`. */
static void write_samples(const struct profile *flat, const struct track_part *parts, size_t count,
                          struct buffer *out) {
  const char *unit = profile_string(flat, flat->types[flat->default_type].unit);
  buffer_printf(out, ",\"unit\":\"%s\",\"samples\":[",
                time_unit_ns(unit) != 0 || strcmp(unit, "bytes") == 0 ? unit : "none");
  for (size_t i = 0; i < count; i++) {
    buffer_puts(out, i > 0 ? ",\n[" : "\n[");
    for (uint32_t depth = flat->samples.items[parts[i].item].depth; depth-- > 0;)
      buffer_printf(out, "%" PRIu32 "%c", profile_frames(flat, parts[i].item)[depth],
                    depth > 0 ? ',' : ']');
  }
  buffer_puts(out, "],\n\"weights\":[");
  int64_t total = 0;
  for (size_t i = 0; i < count; i++) {
    const int64_t weight = parts[i].values[flat->default_type];
    add_saturating(&total, weight);
    buffer_printf(out, "%s%" PRId64, i > 0 ? "," : "", weight);
  }
  buffer_printf(out, "],\"startValue\":0,\"endValue\":%" PRId64 "}", total);
}

static void begin_thread(bool is_first, struct buffer *out) {
  buffer_puts(out, is_first ? "" : ",");
  buffer_puts(out, "\n{\"type\":\"sampled\",\"name\":");
}

static const char *type_name(const struct profile *profile) {
  return profile_string(profile, profile->types[profile->default_type].type);
}

/* By thread and then by stack, so that the view in time order is a flame graph too. */
static int compare_samples(const void *first, const void *second, void *context) {
  const struct profile *flat = context;
  const uint32_t a = ((const struct track_part *)first)->item;
  const uint32_t b = ((const struct track_part *)second)->item;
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

static uint32_t labels_of(const struct profile *flat, const struct track_part *part) {
  return flat->samples.items[part->item].label_set;
}

static void write_by_stack(struct profile *flat, struct track_part *parts, struct buffer *out) {
  size_t count = 0;
  for (uint32_t i = 0; i < flat->samples.count; i++)
    if (profile_values(flat, i)[flat->default_type] != 0)
      parts[count++] = (struct track_part){.values = profile_values(flat, i), .item = i};
  array_sort(parts, count, sizeof *parts, compare_samples, flat);
  size_t end = 0;
  do {
    const size_t start = end;
    const uint32_t labels = count > 0 ? labels_of(flat, &parts[start]) : 0;
    while (end < count && labels_of(flat, &parts[end]) == labels)
      end++;
    begin_thread(start == 0, out);
    json_string_append(out,
                       profile_label_text(flat, labels, PROFILE_LABEL_THREAD) ?: type_name(flat));
    write_samples(flat, parts + start, end - start, out);
  } while (end < count);
}

/* Returns whether it wrote a thread. The key inTimeOrder is our own. */
static bool write_by_time(const struct profile *profile, const struct tracks *tracks,
                          const struct profile *flat, const uint32_t *moved,
                          struct track_part *parts, struct buffer *out) {
  bool is_first = true;
  for (size_t i = 0; i < tracks->list.count; i++) {
    const struct track *track = &tracks->list.items[i];
    size_t count = 0;
    for (size_t at = 0; at < track->part_count; at++)
      if (track->parts[at].values[flat->default_type] != 0)
        parts[count++] = (struct track_part){.values = track->parts[at].values,
                                             .item = moved[track->parts[at].item]};
    if (count == 0)
      continue;
    begin_thread(is_first, out);
    tracks_write_name(profile, tracks, track, type_name(profile), out);
    buffer_puts(out, track->has_times ? ",\"inTimeOrder\":true" : "");
    write_samples(flat, parts, count, out);
    is_first = false;
  }
  return !is_first;
}

/* The format has no counts. This key is our own, and lets cpuprof diff work out the noise. */
static void write_sample_weight(const struct profile *profile, struct buffer *out) {
  const double weight = sample_weight_of_noise(profile, profile->default_type);
  if (weight > 1 && weight < (double)INT64_MAX)
    buffer_printf(out, "\"sampleWeight\":%" PRId64 ",", (int64_t)weight);
}

int speedscope_write(const struct profile *profile, struct buffer *out, struct error *error) {
  struct profile *flat;
  uint32_t *moved;
  const int result = flatten(profile, &flat, &moved, error);
  if (result < 0)
    return result;
  struct tracks tracks;
  struct track_part *parts = tracks_make(profile, false, &tracks) == 0
                                 ? memory_alloc((tracks.parts.count + 1) * sizeof *parts)
                                 : NULL;
  if (parts != NULL) {
    buffer_puts(out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
                     "\"exporter\":\"cpuprof\",");
    write_sample_weight(profile, out);
    buffer_puts(out, "\"shared\":{\"frames\":[");
    write_frames(flat, out);
    buffer_puts(out, "]},\n\"profiles\":[");
    if (!tracks.has_times || !write_by_time(profile, &tracks, flat, moved, parts, out))
      write_by_stack(flat, parts, out);
    buffer_puts(out, "]}\n");
  }
  const bool ok = parts != NULL && !out->failed;
  memory_free(parts);
  memory_free(moved);
  tracks_free(&tracks);
  profile_free(flat);
  return ok ? 0 : error_no_memory(error);
}
