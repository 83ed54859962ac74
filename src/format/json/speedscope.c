/* Reads a speedscope file. Its profiles are merged, with a sample type for each kind of unit. */
#include "format/json/formats.h"

#include "base/memory.h"
#include "format/reader_times.h"
#include "format/time_unit.h"
#include "format/tracks.h"

enum quantity { QUANTITY_COUNT, QUANTITY_BYTES, QUANTITY_TIME, QUANTITIES };
enum { MILLION = 1000000 };

struct measure {
  const char *unit; /* of the first profile of this kind; NULL if there is none */
  bool is_refined;  /* to nanoseconds or millionths, for fractions or mixed units */
  size_t type;
};

struct speedscope {
  struct reader *reader;
  ARRAY(int) frames;  /* their locations */
  ARRAY(size_t) open; /* frames, outermost first */
  struct measure measures[QUANTITIES];
  bool is_ours; /* then the order of samples means nothing, unless the file says so */
  /* Of the profile being read: */
  int64_t value_ns; /* the time that a value of 1 takes, or 0 if there are no times */
  int64_t now_ns;   /* where the next stack begins */
  size_t index, type;
  long double scale;
  uint32_t labels;
};

static const char *unit_of(const json_t *profile) {
  return json_string_value(json_object_get(profile, "unit")) ?: "none";
}

static enum quantity quantity_of(const char *unit) {
  if (time_unit_ns(unit) != 0)
    return QUANTITY_TIME;
  return strcmp(unit, "bytes") == 0 ? QUANTITY_BYTES : QUANTITY_COUNT;
}

static bool has_fractions(const json_t *profile) {
  const json_t *items = json_object_get(profile, "weights") ?: json_object_get(profile, "events");
  for (size_t i = 0; i < json_array_size(items); i++) {
    const json_t *item = json_array_get(items, i);
    const long double number = document_number(json_object_get(item, "at") ?: item);
    int64_t whole;
    if (document_round(number, &whole) && (long double)whole != number)
      return true;
  }
  return false;
}

static int add_types(struct speedscope *file, const json_t *profiles) {
  static const char *const names[QUANTITIES] = {"samples", "space", "time"};
  static const char *const fine_units[QUANTITIES] = {"millionths", "bytes", "nanoseconds"};
  struct profile *profile = file->reader->profile;
  for (size_t i = 0; i < json_array_size(profiles); i++) {
    const char *unit = unit_of(json_array_get(profiles, i));
    struct measure *measure = &file->measures[quantity_of(unit)];
    measure->unit = measure->unit ?: unit;
    measure->is_refined |= time_unit_ns(unit) != time_unit_ns(measure->unit) ||
                           has_fractions(json_array_get(profiles, i));
  }
  for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++) {
    struct measure *measure = &file->measures[quantity];
    if (measure->unit == NULL)
      continue;
    const char *unit = quantity == QUANTITY_COUNT ? "count" : measure->unit;
    measure->type = profile->type_count;
    const int result = profile_add_type(profile, names[quantity],
                                        measure->is_refined ? fine_units[quantity] : unit);
    if (result < 0)
      return reader_check(file->reader, result);
  }
  profile->default_type =
      (uint32_t)file->measures[quantity_of(unit_of(json_array_get(profiles, 0)))].type;
  return 0;
}

static int fail_in(struct speedscope *file, const char *list, size_t item, const char *cause) {
  return reader_fail(file->reader, "profiles[%zu].%s[%zu] %s", file->index, list, item, cause);
}

static bool is_frame(const struct speedscope *file, const json_t *index) {
  int64_t number;
  return document_integer(index, &number) && (uint64_t)number < file->frames.count;
}

/* Moves the clock on by `value`, and returns by how much. A clock that cannot follow is given up.
 */
static int64_t advance(struct speedscope *file, int64_t value) {
  int64_t length_ns;
  if (value >= 0 && !__builtin_mul_overflow(value, file->value_ns, &length_ns) &&
      !__builtin_add_overflow(file->now_ns, length_ns, &file->now_ns))
    return length_ns;
  file->value_ns = 0;
  return 0;
}

/* Sets the clock to a time in the unit of the profile being read. */
static void set_clock(struct speedscope *file, long double time) {
  if (!document_round(time * file->scale * (long double)file->value_ns, &file->now_ns))
    file->value_ns = 0;
}

/* Adds the stack in file->open. */
static int add_stack(struct speedscope *file, int64_t value) {
  int64_t values[QUANTITIES] = {0};
  values[file->type] = value;
  int result = 0;
  if (file->open.count == 0)
    result =
        reader_push(file->reader, profile_add_named_location(file->reader->profile, "[unknown]"));
  for (size_t i = file->open.count; result == 0 && i-- > 0;)
    result = reader_push(file->reader, file->frames.items[file->open.items[i]]);
  result = result ?: reader_add_sample(file->reader, file->labels, values);
  const int64_t length_ns = advance(file, value);
  const struct event event = {file->now_ns, length_ns, file->reader->last_sample, 0};
  return result < 0 || length_ns == 0 ? result : reader_add_event(file->reader, event, values);
}

static int open_frame(struct speedscope *file, const json_t *index) {
  if (file->open.count == READER_MAX_DEPTH)
    return reader_check_depth(file->reader, READER_MAX_DEPTH + 1);
  return ARRAY_PUSH(&file->open, (size_t)json_number_value(index))
             ? 0
             : error_no_memory(file->reader->error);
}

static int read_sampled(struct speedscope *file, const json_t *samples, const json_t *weights) {
  if (!json_is_array(weights) || json_array_size(weights) != json_array_size(samples))
    return reader_fail(file->reader, "profiles[%zu] has %zu samples but %zu weights", file->index,
                       json_array_size(samples), json_array_size(weights));
  int result = 0;
  for (size_t i = 0; result == 0 && i < json_array_size(samples); i++) {
    const json_t *stack = json_array_get(samples, i), *weight = json_array_get(weights, i);
    int64_t value;
    if (!json_is_number(weight) || !document_round(document_number(weight) * file->scale, &value))
      return fail_in(file, "weights", i, "is not a number that fits in 64 bits");
    if (!json_is_array(stack))
      return fail_in(file, "samples", i, "is not an array");
    file->open.count = 0;
    for (size_t depth = 0; result == 0 && depth < json_array_size(stack); depth++) {
      const json_t *frame = json_array_get(stack, depth);
      result = is_frame(file, frame)
                   ? open_frame(file, frame)
                   : fail_in(file, "samples", i, "names a frame that is not in shared.frames");
    }
    result = result ?: add_stack(file, value);
  }
  return result;
}

static int apply_event(struct speedscope *file, const json_t *event, size_t index) {
  const char *type = json_string_value(json_object_get(event, "type")) ?: "";
  const json_t *frame = json_object_get(event, "frame");
  if (!is_frame(file, frame))
    return fail_in(file, "events", index, "names a frame that is not in shared.frames");
  if (strcmp(type, "O") == 0)
    return open_frame(file, frame);
  if (strcmp(type, "C") != 0)
    return fail_in(file, "events", index, "has a type other than O or C");
  if (file->open.count == 0 ||
      file->open.items[--file->open.count] != (size_t)json_number_value(frame))
    return fail_in(file, "events", index, "closes a frame that is not the innermost open one");
  return 0;
}

/* Times are rounded rather than their differences, so that the errors do not add up. */
static int read_evented(struct speedscope *file, const json_t *events) {
  const long double start = document_number(json_object_get(json_array_get(events, 0), "at"));
  int64_t previous = 0;
  set_clock(file, start);
  int result = 0;
  file->open.count = 0;
  for (size_t i = 0; result == 0 && i < json_array_size(events); i++) {
    const json_t *event = json_array_get(events, i), *at = json_object_get(event, "at");
    int64_t now;
    if (!json_is_number(at) || !document_round((document_number(at) - start) * file->scale, &now))
      return fail_in(file, "events", i, "has no time that fits in 64 bits");
    if (now < previous)
      return fail_in(file, "events", i, "is earlier than the event before it");
    if (now > previous && file->open.count > 0)
      result = add_stack(file, now - previous);
    else
      advance(file, now - previous);
    previous = now;
    result = result ?: apply_event(file, event, i);
  }
  if (result == 0 && file->open.count > 0)
    return reader_fail(file->reader, "profiles[%zu] ends with %zu frames open", file->index,
                       file->open.count);
  return result;
}

static struct text name_of(const struct speedscope *file, const json_t *profile) {
  struct text name = text_of(json_string_value(json_object_get(profile, "name")) ?: "");
  const size_t length = strlen(TRACK_UNTIMED_SUFFIX);
  if (file->is_ours && text_length(name) >= length &&
      strcmp(name.end - length, TRACK_UNTIMED_SUFFIX) == 0)
    name.end -= length;
  return name;
}

static void start_clock(struct speedscope *file, const json_t *profile) {
  const struct profile *out = file->reader->profile;
  file->value_ns = file->is_ours && !json_is_true(json_object_get(profile, "inTimeOrder"))
                       ? 0
                       : time_unit_ns(profile_string(out, out->types[file->type].unit));
  const json_t *start = json_object_get(profile, "startValue");
  set_clock(file, document_number(start));
  if (file->value_ns != 0 && start != NULL)
    reader_note_start(file->reader, file->now_ns);
}

static int read_profile(struct speedscope *file, const json_t *profile, bool is_alone) {
  const enum quantity quantity = quantity_of(unit_of(profile));
  const int labels = is_alone ? 0 : reader_add_thread(file->reader, name_of(file, profile));
  if (labels < 0)
    return labels;
  file->labels = (uint32_t)labels;
  file->type = file->measures[quantity].type;
  file->scale = 1;
  if (file->measures[quantity].is_refined && quantity != QUANTITY_BYTES)
    file->scale = (long double)(time_unit_ns(unit_of(profile)) ?: MILLION);
  start_clock(file, profile);
  const json_t *samples = json_object_get(profile, "samples");
  const json_t *events = json_object_get(profile, "events");
  if (json_is_array(samples))
    return read_sampled(file, samples, json_object_get(profile, "weights"));
  if (json_is_array(events))
    return read_evented(file, events);
  return reader_fail(file->reader, "profiles[%zu] has neither samples nor events", file->index);
}

static int read_frames(struct speedscope *file, const json_t *frames) {
  if (!json_is_array(frames))
    return reader_fail(file->reader, "shared.frames is not an array");
  for (size_t i = 0; i < json_array_size(frames); i++) {
    const json_t *frame = json_array_get(frames, i);
    if (!json_is_object(frame))
      return reader_fail(file->reader, "shared.frames[%zu] is not an object", i);
    const int location = document_add_frame(file->reader, json_object_get(frame, "name"),
                                            json_object_get(frame, "file"),
                                            json_number_value(json_object_get(frame, "line")));
    if (location < 0)
      return location;
    if (!ARRAY_PUSH(&file->frames, location))
      return error_no_memory(file->reader->error);
  }
  return 0;
}

int speedscope_read(struct reader *reader, const json_t *document) {
  const json_t *profiles = json_object_get(document, "profiles");
  if (json_array_size(profiles) == 0)
    return reader_fail(reader, "profiles is missing or empty");
  const char *exporter = json_string_value(json_object_get(document, "exporter")) ?: "";
  struct speedscope file = {.reader = reader, .is_ours = strcmp(exporter, "cpuprof") == 0};
  int result = read_frames(&file, json_object_get(json_object_get(document, "shared"), "frames"))
                   ?: add_types(&file, profiles);
  for (; result == 0 && file.index < json_array_size(profiles); file.index++)
    result =
        read_profile(&file, json_array_get(profiles, file.index), json_array_size(profiles) == 1);
  if (result == 0)
    document_read_sample_weight(reader->profile, document);
  memory_free(file.frames.items);
  memory_free(file.open.items);
  return result;
}
