/* Puts a profile into the page. The type `Data` in flame_page/data.js describes the result. */
#include "report/flame.h"

#include "report/flame_data.h"
#include "report/flame_page.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { WEIGHT_FRACTIONS = 1024 };

static void put_losses(const struct flame_stacks *stacks, struct buffer *out) {
  buffer_puts(out, "\"losses\":[");
  for (enum flame_side side = 0; side < FLAME_SIDES; side++) {
    struct losses losses;
    const char *prefix = flame_stacks_losses(stacks, side, &losses);
    for (size_t i = 0; i < losses.count; i++) {
      char text[2 * LOSSES_TEXT_SIZE];
      (void)snprintf(text, sizeof text, "%s%s", prefix, losses.texts[i]);
      flame_data_text(out, text);
    }
  }
  flame_data_end_list(out, "],");
}

static void put_sides(const struct flame_stacks *stacks, const struct flame_options *options,
                      struct buffer *out) {
  buffer_puts(out, "\"sides\":[");
  for (size_t side = 0; side < FLAME_SIDES && stacks->profiles[side] != NULL; side++) {
    const struct profile *profile = stacks->profiles[side];
    buffer_puts(out, "{\"name\":");
    flame_data_text(out, options->names[side] ?: "");
    buffer_puts(out, "\"comments\":[");
    for (size_t i = 0; i < profile->comments.count; i++)
      flame_data_text(out, profile_string(profile, profile->comments.items[i]));
    flame_data_end_list(out, "]},");
  }
  flame_data_end_list(out, "],");
}

static void put_heading(const struct flame_stacks *stacks, struct buffer *out) {
  buffer_puts(out, "\"title\":");
  flame_data_text(out, stacks->title);
  put_losses(stacks, out);
  buffer_puts(out, "\"remark\":");
  flame_data_text(out, stacks->has_negatives ? FLAME_NEGATIVES_REMARK : "");
  buffer_printf(out, "\"defaultType\":%" PRIu32 ",\"types\":[", stacks->default_type);
  for (uint32_t i = 0; i < stacks->type_count; i++) {
    buffer_puts(out, "{\"name\":");
    flame_data_text(out, stacks->types[i].name);
    buffer_puts(out, "\"unit\":");
    flame_data_text(out, stacks->types[i].unit);
    flame_data_end_list(out, "},");
  }
  flame_data_end_list(out, "],\n");
}

static void put_functions(struct flame_data *data) {
  buffer_printf(data->out, "\"functionCount\":%zu,\"functions\":\"", data->stacks.functions.count);
  for (size_t i = 0; i < data->stacks.functions.count; i++) {
    const struct flame_function *function = &data->stacks.functions.items[i];
    flame_data_pack_string(data, function->name);
    flame_data_pack_string(data, function->full_name);
    flame_data_pack_string(data, function->file);
    flame_data_pack(data->out, function->line);
    flame_data_pack_string(data, function->module);
    flame_data_pack(data->out, function->in_other_files);
    flame_data_pack(data->out, function->origin);
  }
  buffer_puts(data->out, "\",\n");
}

static void put_stack_values(struct flame_data *data, const struct flame_stack *stack) {
  const struct flame_stacks *stacks = &data->stacks;
  const struct profile *profile = stacks->profiles[stack->side];
  const uint32_t labels = profile->samples.items[stack->sample].label_set;
  const char *state = profile_label_text(profile, labels, PROFILE_LABEL_STATE);
  flame_data_pack(data->out, stack->side);
  flame_data_pack(data->out, state != NULL && strcmp(state, "running") != 0);
  flame_data_pack_string(data, profile_label_text(profile, labels, PROFILE_LABEL_PROCESS));
  flame_data_pack_string(data, profile_label_text(profile, labels, PROFILE_LABEL_THREAD));
  for (uint32_t type = 0; type < stacks->type_count; type++) {
    flame_data_pack(data->out, (uint64_t)flame_stacks_value(stacks, stack, type));
    if (stacks->profiles[FLAME_OLD] == NULL)
      continue;
    const double weight = flame_stacks_sample_weight(stacks, stack, type) * WEIGHT_FRACTIONS;
    flame_data_pack(data->out, weight < 1e18 ? (uint64_t)(weight + 0.5) : INT64_MAX);
  }
}

static void put_stacks(struct flame_data *data) {
  const struct flame_stacks *stacks = &data->stacks;
  buffer_printf(data->out, "\"stackCount\":%zu,\"frameCount\":%zu,\"stacks\":\"",
                stacks->stacks.count, stacks->frames.count);
  struct flame_stack before = {0};
  for (size_t i = 0; i < stacks->stacks.count; i++) {
    const struct flame_stack *stack = &stacks->stacks.items[i];
    flame_data_pack_list(data->out, stacks->frames.items + stack->first_frame, stack->depth,
                         stacks->frames.items + before.first_frame, before.depth);
    if (stacks->keeps_lines)
      flame_data_pack_list(data->out, stacks->lines.items + stack->first_frame, stack->depth,
                           stacks->lines.items + before.first_frame, before.depth);
    put_stack_values(data, stack);
    before = *stack;
  }
  buffer_puts(data->out, "\",\n");
}

static void put_page(struct flame_data *data, const struct flame_options *options) {
  struct buffer *out = data->out;
  buffer_puts(out, flame_page_before_data);
  buffer_printf(out, "{\"inverted\":%s,", options->inverted ? "true" : "false");
  put_heading(&data->stacks, out);
  put_sides(&data->stacks, options, out);
  put_functions(data);
  put_stacks(data);
  flame_data_timeline(data);
  flame_data_source(data, options);
  buffer_puts(out, "\"strings\":[");
  for (string_id i = 0; i < data->strings->strings.count; i++)
    flame_data_text(out, profile_string(data->strings, i));
  flame_data_end_list(out, "]}\n");
  buffer_puts(out, flame_page_after_data);
}

int flame_write_html(const struct profile *profile, const struct flame_options *options,
                     struct buffer *out, struct error *error) {
  options = options ?: &flame_no_options;
  struct flame_data data = {.out = out};
  const int result = flame_stacks_build(profile, options, false, &data.stacks, error);
  if (result != 0)
    return result;
  data.strings = profile_create();
  if (data.strings != NULL)
    put_page(&data, options);
  else
    out->failed = true;
  profile_free(data.strings);
  flame_stacks_free(&data.stacks);
  return out->failed ? error_no_memory(error) : 0;
}

void flame_write_html_shell(struct buffer *out) {
  buffer_puts(out, flame_page_before_data);
  buffer_puts(out, flame_page_after_data);
}
