#include "format/flatten.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "format/reader.h"

#include <errno.h>
#include <inttypes.h>

struct flattening {
  const struct profile *original;
  struct reader builder;
  ARRAY(uint32_t) frames; /* of each location of the original, innermost first */
  size_t *first_frames;   /* by location, and one more for the end */
  struct buffer name;
};

void flatten_append_unnamed(const struct profile *profile, const struct location *location,
                            struct buffer *out) {
  const char *path = profile_module(profile, location);
  if (path[0] == '\0') {
    buffer_printf(out, "0x%" PRIx64, location->address);
    return;
  }
  const char *module = basename(path);
  const bool bracketed = module[0] == '[';
  buffer_puts(out, bracketed ? "" : "[");
  utf8_append(out, module);
  buffer_puts(out, bracketed ? "" : "]");
}

static int add_frame(struct flattening *flattening, const struct location *location,
                     uint32_t line) {
  const struct profile *original = flattening->original;
  struct profile *flat = flattening->builder.profile;
  struct function function = {0};
  if (line < location->line_count)
    function = *profile_function(original, location, line);
  flattening->name.size = 0;
  buffer_puts(&flattening->name, profile_function_name(original, &function));
  if (flattening->name.size == 0)
    flatten_append_unnamed(original, location, &flattening->name);
  if (flattening->name.failed)
    return -ENOMEM;
  const int name =
      profile_add_text(flat, (const char *)flattening->name.data, flattening->name.size);
  const int file =
      name < 0 ? name : profile_add_string(flat, profile_string(original, function.file));
  if (file < 0)
    return file;
  function = (struct function){
      .name = (string_id)name, .file = (string_id)file, .start_line = function.start_line};
  int result = profile_add_function(flat, &function);
  if (result >= 0)
    result = profile_add_location(flat, PROFILE_NO_MAPPING, 0,
                                  &(struct line){.function = (uint32_t)result}, 1);
  return result < 0 || ARRAY_PUSH(&flattening->frames, (uint32_t)result) ? result : -ENOMEM;
}

static int add_tables(struct flattening *flattening) {
  const struct profile *original = flattening->original;
  int result = 0;
  for (uint32_t i = 0; result >= 0 && i < original->type_count; i++)
    result = profile_add_type(flattening->builder.profile,
                              profile_string(original, original->types[i].type),
                              profile_string(original, original->types[i].unit));
  flattening->builder.profile->default_type = original->default_type;
  for (size_t i = 0; result >= 0 && i < original->locations.count; i++) {
    const struct location *location = &original->locations.items[i];
    for (uint32_t line = 0; result >= 0 && line < (location->line_count ?: 1); line++)
      result = add_frame(flattening, location, line);
    flattening->first_frames[i + 1] = flattening->frames.count;
  }
  return result;
}

static int add_sample(struct flattening *flattening, size_t index) {
  const struct profile *original = flattening->original;
  struct reader *builder = &flattening->builder;
  const struct sample *sample = &original->samples.items[index];
  int result = 0;
  for (size_t i = 0; i < sample->depth; i++) {
    const size_t *first = &flattening->first_frames[profile_frames(original, index)[i]];
    for (size_t frame = first[0]; result == 0 && frame < first[1]; frame++)
      result = reader_push(builder, (int)flattening->frames.items[frame]);
  }
  if (sample->depth == 0)
    result = reader_push(builder, profile_add_named_location(builder->profile, "[unknown]"));
  const char *thread = profile_label_text(original, sample->label_set, PROFILE_LABEL_THREAD);
  if (result == 0)
    result = reader_add_thread(builder, text_of(thread ?: ""));
  return result < 0 ? result
                    : reader_add_sample(builder, (uint32_t)result, profile_values(original, index));
}

int flatten(const struct profile *profile, struct profile **out, uint32_t **moved,
            struct error *error) {
  if (profile->type_count == 0)
    return error_set(error, EINVAL, "the profile has no sample type");
  struct profile *flat = profile_create();
  struct flattening flattening = {.original = profile,
                                  .builder = {.profile = flat, .error = error}};
  flattening.first_frames = memory_alloc((profile->locations.count + 1) * sizeof(size_t));
  uint32_t *samples = memory_alloc(profile->samples.count * sizeof *samples);
  const bool allocated = flat != NULL && samples != NULL && flattening.first_frames != NULL;
  int result = allocated ? add_tables(&flattening) : -ENOMEM;
  reader_check(&flattening.builder, result);
  for (size_t i = 0; result >= 0 && i < profile->samples.count; i++) {
    result = add_sample(&flattening, i);
    samples[i] = flattening.builder.last_sample;
  }
  for (size_t i = 0; result >= 0 && i < flat->samples.count; i++)
    if (profile_values(flat, i)[flat->default_type] < 0)
      result = error_set(error, EINVAL,
                         "the format cannot hold negative values: write pprof or .folded");
  memory_free(flattening.builder.stack.items);
  memory_free(flattening.frames.items);
  memory_free(flattening.first_frames);
  buffer_free(&flattening.name);
  if (result < 0) {
    memory_free(samples);
    profile_free(flat);
    return result;
  }
  *out = flat;
  *moved = samples;
  return 0;
}
