/* The page's source lines: those that were sampled and a few around them, never whole files. */
#include "report/flame_data.h"

#include "base/memory.h"

#include <sys/param.h>

enum { CONTEXT_LINES = 3, MOST_LINE_BYTES = 500 };

static const char *file_of(const struct profile *profile, const struct line *line) {
  return profile_string(profile, profile->functions.items[line->function].file);
}

/* Fills `places` with a file's string id and a line for each sampled line, in order. Returns their
 * number. */
static size_t gather_places(const struct flame_stacks *stacks, uint64_t *places) {
  const struct profile *profile = stacks->profiles[FLAME_NEW];
  for (size_t i = 0; i < stacks->lines.count; i++) {
    const uint32_t index = stacks->lines.items[i];
    const struct line *line = index != 0 ? &profile->lines.items[index - 1] : NULL;
    if (line != NULL && line->line != 0)
      places[index - 1] =
          (uint64_t)profile->functions.items[line->function].file << 32 | line->line;
  }
  size_t count = 0;
  for (size_t i = 0; i < profile->lines.count; i++)
    if (places[i] > UINT32_MAX)
      places[count++] = places[i];
  array_sort_by_key(places, count, sizeof *places);
  return count;
}

static void put_code(struct flame_data *data, const char *code) {
  struct buffer text = {0};
  for (; *code != '\0' && text.size < MOST_LINE_BYTES && !text.failed; code++)
    if (*code == '\t')
      buffer_puts(&text, "    ");
    else
      buffer_putc(&text, *code);
  buffer_puts(&text, *code != '\0' ? "..." : "");
  buffer_putc(&text, '\0');
  data->out->failed |= text.failed;
  flame_data_pack_string(data, text.failed ? NULL : (const char *)text.data);
  buffer_free(&text);
}

static void put_excerpts(struct flame_data *data, const struct flame_options *options,
                         const uint64_t *places, size_t count) {
  uint64_t next = 1; /* the file's first line that has not been written */
  for (size_t i = 0; i < count; i++) {
    const char *path =
        profile_string(data->stacks.profiles[FLAME_NEW], (string_id)(places[i] >> 32));
    const uint64_t sampled = places[i] & UINT32_MAX;
    if (i > 0 && places[i] >> 32 != places[i - 1] >> 32)
      next = 1;
    next = MAX(next + CONTEXT_LINES, sampled) - CONTEXT_LINES;
    for (; next <= MIN(sampled + CONTEXT_LINES, UINT32_MAX); next++) {
      const char *code = options->read_source(options->source_context, path, (uint32_t)next);
      if (code == NULL)
        continue;
      flame_data_pack_string(data, path);
      flame_data_pack(data->out, next);
      put_code(data, code);
    }
  }
}

void flame_data_source(struct flame_data *data, const struct flame_options *options) {
  if (options->read_source == NULL)
    return;
  const struct profile *profile = data->stacks.profiles[FLAME_NEW];
  buffer_puts(data->out, "\"source\":{\"places\":\"");
  for (size_t i = 0; i < profile->lines.count; i++) {
    flame_data_pack_string(data, file_of(profile, &profile->lines.items[i]));
    flame_data_pack(data->out, profile->lines.items[i].line);
  }
  buffer_puts(data->out, "\",\"code\":\"");
  uint64_t *places = memory_alloc((profile->lines.count + 1) * sizeof *places);
  if (places != NULL)
    put_excerpts(data, options, places, gather_places(&data->stacks, places));
  else
    data->out->failed = true;
  memory_free(places);
  buffer_puts(data->out, "\"},\n");
}
