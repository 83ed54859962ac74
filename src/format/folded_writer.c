/* Writes folded stacks. */
#include "format/format.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "format/flatten.h"

#include <inttypes.h>
#include <string.h>

struct stack {
  size_t offset; /* of its terminated text */
  int64_t value;
};

struct folding {
  struct buffer frames;  /* each location's text, ending in ';' */
  size_t *frame_offsets; /* by location, and one more for the end */
  struct buffer texts;
  ARRAY(struct stack) stacks;
};

/* Replaces what the format cannot hold in the name that begins at `start`. */
static void clean_name(struct buffer *out, size_t start) {
  utf8_make_tail_harmless(out, start);
  for (size_t i = start; i < out->size; i++)
    if (out->data[i] == ';')
      out->data[i] = ':';
}

static void append_location(const struct profile *profile, const struct location *location,
                            struct buffer *out) {
  for (uint32_t i = location->line_count > 0 ? location->line_count : 1; i-- > 0;) {
    const char *name = i < location->line_count
                           ? profile_function_name(profile, profile_function(profile, location, i))
                           : "";
    const size_t start = out->size;
    if (name[0] != '\0')
      utf8_append(out, name);
    else
      flatten_append_unnamed(profile, location, out);
    clean_name(out, start);
    buffer_putc(out, ';');
  }
}

static bool name_locations(const struct profile *profile, struct folding *folding) {
  folding->frame_offsets = memory_alloc((profile->locations.count + 1) * sizeof(size_t));
  if (folding->frame_offsets == NULL)
    return false;
  for (size_t i = 0; i < profile->locations.count; i++) {
    append_location(profile, &profile->locations.items[i], &folding->frames);
    folding->frame_offsets[i + 1] = folding->frames.size;
  }
  return !folding->frames.failed;
}

static bool add_stack(const struct profile *profile, size_t sample, struct folding *folding) {
  struct buffer *texts = &folding->texts;
  const struct stack stack = {texts->size, profile_values(profile, sample)[profile->default_type]};
  const uint32_t depth = profile->samples.items[sample].depth;
  if (depth == 0)
    buffer_puts(texts, "[unknown];");
  for (uint32_t i = depth; i-- > 0;) {
    const size_t *offset = &folding->frame_offsets[profile_frames(profile, sample)[i]];
    buffer_append(texts, folding->frames.data + offset[0], offset[1] - offset[0]);
  }
  if (texts->failed)
    return false;
  texts->data[texts->size - 1] = '\0';
  return ARRAY_PUSH(&folding->stacks, stack);
}

static int compare_stacks(const void *a, const void *b, void *texts) {
  return strcmp((const char *)texts + ((const struct stack *)a)->offset,
                (const char *)texts + ((const struct stack *)b)->offset);
}

static void write_sums(const struct folding *folding, struct buffer *out) {
  const struct stack *stacks = folding->stacks.items;
  int64_t sum = 0;
  for (size_t i = 0; i < folding->stacks.count; i++) {
    add_saturating(&sum, stacks[i].value);
    if (i + 1 < folding->stacks.count &&
        compare_stacks(&stacks[i], &stacks[i + 1], folding->texts.data) == 0)
      continue;
    if (sum != 0) {
      buffer_puts(out, (const char *)folding->texts.data + stacks[i].offset);
      buffer_printf(out, " %" PRId64 "\n", sum);
    }
    sum = 0;
  }
}

int folded_write(const struct profile *profile, struct buffer *out, struct error *error) {
  if (profile->type_count == 0)
    return 0;
  struct folding folding = {0};
  bool ok = name_locations(profile, &folding);
  for (size_t i = 0; ok && i < profile->samples.count; i++)
    ok = add_stack(profile, i, &folding);
  if (ok) {
    array_sort(folding.stacks.items, folding.stacks.count, sizeof(struct stack), compare_stacks,
               folding.texts.data);
    write_sums(&folding, out);
  }
  buffer_free(&folding.frames);
  memory_free(folding.frame_offsets);
  buffer_free(&folding.texts);
  memory_free(folding.stacks.items);
  return ok && !out->failed ? 0 : error_no_memory(error);
}
