#include "sink/pyroscope/parts.h"

#include "base/clock.h"
#include "base/memory.h"
#include "format/compress.h"
#include "format/pprof_writer.h"
#include "profile/merge.h"
#include "sink/pyroscope/conform.h"
#include "sink/pyroscope/server_limits.h"

#include <errno.h>
#include <string.h>

enum {
  /* A part near the limit would pass only while nobody else of the tenant is pushing. */
  PART_MAX_BYTES = SERVER_MAX_BYTES / 2,
  /* A single stack may take more. The rest is room for the labels of the series. */
  STACK_MAX_BYTES = SERVER_MAX_BYTES - (16 << 10),
  COMMENTS_MAX_BYTES = 16 << 10,
};

/* A run of a profile's samples, and its date. */
struct piece {
  size_t first, count;
  int64_t time_ns;
};

/* A merge carries over every mapping, and a long run can have megabytes of them. So this returns a
 * table for the caller to free, or NULL, in which each mapping that the piece does not use is a
 * copy of the main program's. A merge makes one mapping of those. */
static struct mapping *mappings_choose(const struct profile *profile, const struct piece *piece) {
  struct mapping *chosen = memory_alloc((profile->mappings.count + 1) * sizeof *chosen);
  if (chosen == NULL)
    return NULL;
  for (size_t i = 0; i < profile->mappings.count; i++)
    chosen[i] = profile->mappings.items[0];
  for (size_t sample = piece->first; sample < piece->first + piece->count; sample++) {
    for (uint32_t i = 0; i < profile->samples.items[sample].depth; i++) {
      const uint32_t mapping = profile->locations.items[profile_frames(profile, sample)[i]].mapping;
      if (mapping != PROFILE_NO_MAPPING)
        chosen[mapping] = profile->mappings.items[mapping];
    }
  }
  return chosen;
}

/* Every part repeats the comments, so only the first few kilobytes of them are kept. */
static void comments_trim(struct profile *profile) {
  size_t count = 0;
  for (size_t bytes = 0; count < profile->comments.count; count++) {
    bytes += strlen(profile_string(profile, profile->comments.items[count])) + 1;
    if (bytes > COMMENTS_MAX_BYTES)
      break;
  }
  profile->comments.count = count;
}

/* Replaces the content of `plain`. */
static int piece_write(const struct profile *profile, const struct piece *piece,
                       struct buffer *plain, struct error *error) {
  bool *wanted = memory_alloc(profile->samples.count * sizeof *wanted);
  struct profile *merged = profile_create();
  struct profile view = *profile;
  view.mappings.items = mappings_choose(profile, piece);
  int result = 0;
  if (wanted == NULL || merged == NULL || view.mappings.items == NULL) {
    result = error_no_memory(error);
    goto cleanup;
  }
  memset(wanted + piece->first, true, piece->count);
  result = profile_merge(merged, &view,
                         &(struct merge_options){.wanted = wanted, .drops_times = true}, error);
  if (result == 0) {
    merged->time_ns = piece->time_ns;
    plain->size = 0;
    pprof_write(merged, plain);
  }
cleanup:
  memory_free(view.mappings.items);
  profile_free(merged);
  memory_free(wanted);
  return result;
}

/* Writes the piece, halving its samples until it fits, and then the depth of its only stack. */
static int piece_fit(struct profile *profile, struct piece *piece, struct buffer *plain,
                     struct error *notice, struct error *error) {
  for (bool is_bare = false;;) {
    const int result = piece_write(profile, piece, plain, error);
    if (result < 0 || plain->size < (piece->count > 1 ? PART_MAX_BYTES : STACK_MAX_BYTES))
      return result;
    if (piece->count > 1) {
      piece->count /= 2;
      continue;
    }
    const uint32_t depth = profile->samples.items[piece->first].depth;
    if (depth == 0 || is_bare)
      return error_set(error, EFBIG, "even without a stack, it passes the server's limit of 2 MiB");
    is_bare = depth / 2 <= 1;
    if (!conform_cut_stack(profile, piece->first, is_bare ? 1 : depth / 2))
      return error_no_memory(error);
    error_set(notice, 0, "a stack is pushed truncated: its names pass the server's limit of 2 MiB");
  }
}

static int64_t date_choose(struct splitter *splitter, int64_t time_ns) {
  const int64_t time_ms = time_ns / NS_PER_MS;
  if (time_ms < splitter->first_used_ms || time_ms >= splitter->next_free_ms)
    splitter->first_used_ms = splitter->next_free_ms = time_ms;
  return time_ns + (splitter->next_free_ms++ - time_ms) * NS_PER_MS;
}

/* Adds a part with as many of the piece's samples as fit, and leaves their number in the piece. */
static int part_add(struct parts *parts, struct splitter *splitter, struct profile *profile,
                    struct piece *piece, struct error *error) {
  piece->time_ns = date_choose(splitter, profile->time_ns);
  struct part part = {.from_ns = piece->time_ns, .identity = splitter->identity};
  if (profile->duration_ns < 0 ||
      __builtin_add_overflow(part.from_ns, profile->duration_ns, &part.until_ns))
    part.until_ns = part.from_ns;
  struct buffer plain = {0};
  int result = piece_fit(profile, piece, &plain, &splitter->notice, error);
  if (result == 0)
    result = compress_append(FORMAT_PPROF_GZIP, &plain, &part.gzip, error);
  if (result == 0 && !ARRAY_PUSH(&parts->list, part))
    result = error_no_memory(error);
  if (result < 0)
    buffer_free(&part.gzip);
  buffer_free(&plain);
  return result;
}

int parts_make(struct parts *parts, struct splitter *splitter, struct profile *profile,
               struct error *error) {
  splitter->notice.text[0] = '\0';
  if (!conform_profile(profile, splitter->target, &splitter->notice))
    return error_no_memory(error);
  comments_trim(profile);
  struct piece piece = {.count = SERVER_MAX_SAMPLES};
  for (; piece.first < profile->samples.count; piece.first += piece.count) {
    const size_t left = profile->samples.count - piece.first;
    piece.count = 2 * piece.count < SERVER_MAX_SAMPLES ? 2 * piece.count : SERVER_MAX_SAMPLES;
    piece.count = piece.count < left ? piece.count : left;
    const int result = part_add(parts, splitter, profile, &piece, error);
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
