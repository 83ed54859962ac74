#include "sink/pyroscope/parts.h"

#include "base/clock.h"
#include "base/memory.h"
#include "format/compress.h"
#include "format/pprof_writer.h"
#include "profile/merge.h"
#include "sink/pyroscope/target.h"

#include <errno.h>
#include <string.h>

static bool name_clean(struct profile *piece, string_id *name) {
  struct buffer text = {0};
  target_clean_name(profile_string(piece, *name), &text);
  const int id = text.failed ? -ENOMEM : profile_add_string(piece, (const char *)text.data);
  buffer_free(&text);
  if (id >= 0)
    *name = (string_id)id;
  return id >= 0;
}

/* Rewrites the piece's names and deep stacks as the server wants them. That leaves its hash indexes
 * stale, so afterwards it may only be written out. */
static bool piece_conform(struct profile *piece) {
  bool is_done = piece->period_type.type == 0 || name_clean(piece, &piece->period_type.type);
  for (uint32_t i = 0; i < piece->type_count && is_done; i++)
    is_done = name_clean(piece, &piece->types[i].type);
  for (size_t i = 0; i < piece->labels.count && is_done; i++)
    is_done = name_clean(piece, &piece->labels.items[i].key);
  for (size_t i = 0; i < piece->samples.count && is_done; i++) {
    struct sample *sample = &piece->samples.items[i];
    if (sample->depth <= PART_MAX_FRAMES)
      continue;
    const int root = profile_add_named_location(piece, PROFILE_FRAME_TRUNCATED);
    is_done = root >= 0;
    sample->depth = PART_MAX_FRAMES;
    piece->frames.items[sample->first_frame + PART_MAX_FRAMES - 1] = (uint32_t)root;
  }
  return is_done;
}

static int piece_write(const struct profile *profile, size_t first, size_t count, int64_t time_ns,
                       struct buffer *plain, struct error *error) {
  bool *wanted = memory_alloc(profile->samples.count * sizeof *wanted);
  struct profile *piece = profile_create();
  int result = 0;
  if (wanted == NULL || piece == NULL) {
    result = error_no_memory(error);
    goto cleanup;
  }
  memset(wanted + first, true, count);
  result = profile_merge(piece, profile, &(struct merge_options){.wanted = wanted}, error);
  if (result == 0 && !piece_conform(piece))
    result = error_no_memory(error);
  if (result == 0) {
    piece->time_ns = time_ns;
    pprof_write(piece, plain);
  }
cleanup:
  profile_free(piece);
  memory_free(wanted);
  return result;
}

/* Adds a part with up to *count samples, halving that until they fit. Each part starts a
 * millisecond after the last, so that no server takes it for a copy. */
static int part_add(struct parts *parts, const struct profile *profile, size_t first, size_t *count,
                    struct error *error) {
  struct part part = {.from_ns = profile->time_ns + (int64_t)parts->list.count * NS_PER_MS};
  if (profile->duration_ns < 0 ||
      __builtin_add_overflow(part.from_ns, profile->duration_ns, &part.until_ns))
    part.until_ns = part.from_ns;
  struct buffer plain = {0};
  int result = piece_write(profile, first, *count, part.from_ns, &plain, error);
  while (result == 0 && plain.size >= PART_MAX_BYTES && *count > 1) {
    plain.size = 0;
    *count /= 2;
    result = piece_write(profile, first, *count, part.from_ns, &plain, error);
  }
  if (result == 0 && plain.size >= PART_MAX_BYTES)
    result = error_set(error, EFBIG, "one stack and its names pass the server's limit of 4 MiB");
  if (result == 0)
    result = compress_append(FORMAT_PPROF_GZIP, &plain, &part.gzip, error);
  if (result == 0 && !ARRAY_PUSH(&parts->list, part))
    result = error_no_memory(error);
  if (result < 0)
    buffer_free(&part.gzip);
  buffer_free(&plain);
  return result;
}

int parts_make(struct parts *parts, const struct profile *profile, struct error *error) {
  size_t count = PART_MAX_SAMPLES / 2;
  for (size_t first = 0; first < profile->samples.count; first += count) {
    const size_t left = profile->samples.count - first;
    count = 2 * count < PART_MAX_SAMPLES ? 2 * count : PART_MAX_SAMPLES;
    count = count < left ? count : left;
    const int result = part_add(parts, profile, first, &count, error);
    if (result < 0) {
      parts_free(parts);
      return result;
    }
  }
  return 0;
}

void parts_free(struct parts *parts) {
  for (size_t i = 0; i < parts->list.count; i++)
    buffer_free(&parts->list.items[i].gzip);
  memory_free(parts->list.items);
  *parts = (struct parts){0};
}
