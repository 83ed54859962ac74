/* Puts a profile into the page as JSON. The type `Data` in flame_page/model.js describes it. */
#include "report/flame.h"

#include "report/flame_page.h"
#include "report/flame_stacks.h"
#include "report/flame_text.h"

#include <inttypes.h>
#include <stdio.h>

#define LABEL_PROCESS "process"

/* Ends a list in which a comma follows every item. */
static void end_list(struct buffer *out, const char *ending) {
  if (!out->failed && out->data[out->size - 1] == ',')
    out->size--;
  buffer_puts(out, ending);
}

static void put_text(struct buffer *out, const char *text) {
  flame_text_json(out, text);
  buffer_putc(out, ',');
}

/* Appends a number without printf, which would take most of the time for millions of them. */
static void put_number(struct buffer *out, uint64_t number) {
  char text[sizeof "18446744073709551615"];
  size_t start = sizeof text - 1;
  text[start] = ',';
  do
    text[--start] = (char)('0' + number % 10);
  while ((number /= 10) != 0);
  buffer_append(out, text + start, sizeof text - start);
}

/* `text` may be NULL. Running out of memory fails `out`. */
static void put_string_index(struct buffer *out, struct profile *strings, const char *text) {
  const int index = text != NULL ? profile_add_string(strings, text) : 0;
  if (index < 0)
    out->failed = true;
  else
    put_number(out, (uint64_t)index);
}

static uint64_t whole(double value) { return value < 1e18 ? (uint64_t)(value + 0.5) : INT64_MAX; }

static void put_losses(const struct flame_stacks *stacks, struct buffer *out) {
  buffer_puts(out, "\"losses\":[");
  for (enum flame_side side = 0; side < FLAME_SIDES; side++) {
    struct losses losses;
    const char *prefix = flame_stacks_losses(stacks, side, &losses);
    for (size_t i = 0; i < losses.count; i++) {
      char text[2 * LOSSES_TEXT_SIZE];
      (void)snprintf(text, sizeof text, "%s%s", prefix, losses.texts[i]);
      put_text(out, text);
    }
  }
  end_list(out, "],");
}

static void put_heading(const struct flame_stacks *stacks, struct buffer *out) {
  buffer_puts(out, "\"title\":");
  put_text(out, stacks->title);
  put_losses(stacks, out);
  buffer_puts(out, "\"comments\":[");
  for (size_t side = 0; side < FLAME_SIDES && stacks->profiles[side] != NULL; side++) {
    const struct profile *profile = stacks->profiles[side];
    buffer_putc(out, '[');
    for (size_t i = 0; i < profile->comments.count; i++)
      put_text(out, profile_string(profile, profile->comments.items[i]));
    end_list(out, "],");
  }
  end_list(out, "],\"remark\":");
  put_text(out, stacks->has_negatives ? FLAME_NEGATIVES_REMARK : "");
  buffer_printf(out, "\"defaultType\":%" PRIu32 ",\"types\":[", stacks->default_type);
  for (const struct flame_type *type = stacks->types; type < stacks->types + stacks->type_count;
       type++) {
    buffer_puts(out, "{\"name\":");
    put_text(out, type->name);
    buffer_puts(out, "\"unit\":");
    put_text(out, type->unit);
    buffer_printf(out, "\"perSample\":[%" PRIu64 ",%" PRIu64 "]},",
                  whole(type->per_sample[FLAME_NEW]), whole(type->per_sample[FLAME_OLD]));
  }
  end_list(out, "],\n");
}

static void put_functions(const struct flame_stacks *stacks, struct buffer *out) {
  buffer_puts(out, "\"places\":[");
  for (size_t i = 0; i < stacks->functions.count; i++) {
    const struct flame_function *function = &stacks->functions.items[i];
    put_string_index(out, stacks->names, function->file);
    put_number(out, function->line);
    put_string_index(out, stacks->names, function->module);
    put_number(out, function->in_other_files);
  }
  end_list(out, "],\n");
}

static void put_stacks(const struct flame_stacks *stacks, struct buffer *out) {
  buffer_printf(out, "\"stackCount\":%zu,\"frameCount\":%zu,\"stacks\":[", stacks->stacks.count,
                stacks->frames.count);
  for (size_t i = 0; i < stacks->stacks.count; i++) {
    const struct flame_stack *stack = &stacks->stacks.items[i];
    const uint32_t shared = i > 0 ? flame_stacks_shared(stacks, stack - 1, stack) : 0;
    put_number(out, shared);
    put_number(out, stack->depth - shared);
    for (uint32_t j = shared; j < stack->depth; j++)
      put_number(out, stacks->frames.items[stack->first_frame + j]);
    const struct profile *profile = stacks->profiles[stack->side];
    const uint32_t labels = profile->samples.items[stack->sample].label_set;
    put_number(out, stack->side);
    put_string_index(out, stacks->names, profile_label_text(profile, labels, LABEL_PROCESS));
    put_string_index(out, stacks->names, profile_label_text(profile, labels, PROFILE_LABEL_THREAD));
    for (uint32_t type = 0; type < stacks->type_count; type++)
      put_number(out, (uint64_t)flame_stacks_value(stacks, stack, type));
  }
  end_list(out, "],\n");
}

int flame_write_html(const struct profile *profile, const struct flame_options *options,
                     struct buffer *out, struct error *error) {
  struct flame_stacks stacks;
  const int result = flame_stacks_build(profile, options, false, &stacks, error);
  if (result != 0)
    return result;
  buffer_puts(out, flame_page_before_data);
  buffer_printf(out, "{\"inverted\":%s,", options != NULL && options->inverted ? "true" : "false");
  put_heading(&stacks, out);
  put_functions(&stacks, out);
  put_stacks(&stacks, out);
  buffer_puts(out, "\"strings\":[");
  for (string_id i = 0; i < stacks.names->strings.count; i++)
    put_text(out, profile_string(stacks.names, i));
  end_list(out, "]}\n");
  buffer_puts(out, flame_page_after_data);
  flame_stacks_free(&stacks);
  return out->failed ? error_no_memory(error) : 0;
}
