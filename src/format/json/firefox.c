/* Reads the Firefox Profiler's processed format, up to the last version in which each thread has
 * its own tables. Objects named "cpuprof" come from our writer, and take precedence. */
#include "format/json/formats.h"

#include "base/memory.h"
#include "format/reader_times.h"
#include "format/time_unit.h"

#include <errno.h>
#include <sys/param.h>

enum { LAST_VERSION = 55, MS_NS = 1000000, PHASE_INTERVAL = 1 };

struct firefox {
  struct reader *reader;
  const char *weight_type;
  long double scale; /* from a weight to a value */
  int64_t origin_ns;
  /* Of the thread being read: */
  size_t index;
  const json_t *thread, *strings;
  uint32_t labels;
  int32_t tid;
  bool has_times;
  uint32_t *samples; /* by stack: the sample plus one, or 0 */
};

static const json_t *column(const json_t *thread, const char *table, const char *name) {
  return json_object_get(json_object_get(thread, table), name);
}

/* NULL unless `index` is one of the array's. */
static const json_t *item_at(const json_t *array, const json_t *index) {
  int64_t number;
  return document_integer(index, &number) && (uint64_t)number < json_array_size(array)
             ? json_array_get(array, (size_t)number)
             : NULL;
}

static int fail_in(const struct firefox *file, const char *list, size_t item, const char *cause) {
  return reader_fail(file->reader, "threads[%zu].%s[%zu] %s", file->index, list, item, cause);
}

static bool time_of(const struct firefox *file, long double ms, int64_t *time_ns) {
  if (!document_round(ms * (int)MS_NS, time_ns) ||
      __builtin_add_overflow(*time_ns, file->origin_ns, time_ns) || *time_ns < 0)
    return false;
  *time_ns = MAX(*time_ns, 1); /* in a pprof file, 0 is no time */
  return true;
}

static int push_frame(struct firefox *file, size_t stack) {
  const json_t *thread = file->thread;
  const json_t *frame = json_array_get(column(thread, "stackTable", "frame"), stack);
  const json_t *function = item_at(column(thread, "frameTable", "func"), frame);
  const json_t *name =
      item_at(file->strings, item_at(column(thread, "funcTable", "name"), function));
  const json_t *path =
      item_at(file->strings, item_at(column(thread, "funcTable", "fileName"), function));
  if (!json_is_string(name))
    return fail_in(file, "stackTable.frame", stack, "does not lead to the name of a function");
  const json_t *line = item_at(column(thread, "frameTable", "line"), frame);
  const int location = document_add_frame(file->reader, name, path, json_number_value(line));
  return location < 0 ? location : reader_push(file->reader, location);
}

/* Returns the stack's sample, or a negative errno value. */
static int sample_of(struct firefox *file, size_t leaf) {
  if (file->samples[leaf] != 0)
    return (int)file->samples[leaf] - 1;
  const json_t *prefixes = column(file->thread, "stackTable", "prefix");
  for (size_t stack = leaf;;) {
    const int result = push_frame(file, stack);
    const json_t *prefix = json_array_get(prefixes, stack);
    int64_t caller;
    if (result < 0)
      return result;
    if (json_is_null(prefix))
      break;
    if (!document_integer(prefix, &caller) || (uint64_t)caller >= stack)
      return fail_in(file, "stackTable.prefix", stack, "is not an earlier stack");
    stack = (size_t)caller;
  }
  const int result = reader_add_sample(file->reader, file->labels, &(int64_t){0});
  file->samples[leaf] = file->reader->last_sample + 1;
  return result < 0 ? result : (int)file->reader->last_sample;
}

static int read_samples(struct firefox *file) {
  const json_t *stacks = column(file->thread, "samples", "stack");
  const json_t *weights = column(file->thread, "samples", "weight");
  const json_t *deltas = column(file->thread, "samples", "timeDeltas");
  const json_t *times = deltas ?: column(file->thread, "samples", "time");
  if (!json_is_array(stacks))
    return reader_fail(file->reader, "threads[%zu].samples.stack is not an array", file->index);
  long double ms = 0;
  int result = 0;
  for (size_t i = 0; result == 0 && i < json_array_size(stacks); i++) {
    const json_t *stack = json_array_get(stacks, i), *weight = json_array_get(weights, i);
    const json_t *time = json_array_get(times, i);
    ms = document_number(time) + (deltas != NULL ? ms : 0);
    if (json_is_null(stack))
      continue;
    if (item_at(column(file->thread, "stackTable", "frame"), stack) == NULL)
      return fail_in(file, "samples.stack", i, "is not in stackTable");
    int64_t value;
    if ((json_is_array(weights) && !json_is_number(weight)) ||
        !document_round((weight != NULL ? document_number(weight) : 1) * file->scale, &value))
      return fail_in(file, "samples.weight", i, "is not a number that fits in 64 bits");
    const int sample = sample_of(file, (size_t)json_number_value(stack));
    if (sample < 0)
      return sample;
    add_saturating(profile_values(file->reader->profile, (size_t)sample), value);
    struct event event = {.sample = (uint32_t)sample, .tid = file->tid};
    if (file->has_times && json_is_number(time) && time_of(file, ms, &event.end_ns))
      result = reader_add_event(file->reader, event, &value);
  }
  return result;
}

static int read_markers(struct firefox *file) {
  const json_t *thread = file->thread, *names = column(thread, "markers", "name");
  int result = 0;
  for (size_t i = 0; result == 0 && i < json_array_size(names); i++) {
    const char *name = json_string_value(item_at(file->strings, json_array_get(names, i))) ?: "";
    const json_t *begin = json_array_get(column(thread, "markers", "startTime"), i);
    const json_t *end = json_array_get(column(thread, "markers", "endTime"), i);
    const json_t *data = json_array_get(column(thread, "markers", "data"), i);
    const json_t *phase = json_array_get(column(thread, "markers", "phase"), i);
    struct timed_span span = {.label_set = file->labels, .tid = file->tid, .count = 1};
    if (name[0] == '\0' || json_integer_value(phase) != PHASE_INTERVAL ||
        !time_of(file, document_number(begin), &span.begin_ns) ||
        !time_of(file, document_number(end), &span.end_ns) || span.end_ns < span.begin_ns)
      continue;
    if (json_object_get(thread, "cpuprof") != NULL) {
      span.count = MAX(json_integer_value(json_object_get(data, "count")), 1);
      span.is_open = json_object_get(data, "open") != NULL;
    }
    const int id = reader_check(file->reader, profile_add_string(file->reader->profile, name));
    span.name = (string_id)id;
    result = id < 0 ? id : reader_add_span(file->reader, &span);
  }
  return result;
}

static int add_labels(struct profile *profile, const json_t *identity) {
  static const char *const keys[][2] = {{"name", PROFILE_LABEL_THREAD},
                                        {"processName", PROFILE_LABEL_PROCESS},
                                        {"pid", PROFILE_LABEL_PID}};
  struct label labels[COUNT_OF(keys)];
  size_t count = 0;
  for (size_t i = 0; i < COUNT_OF(keys); i++) {
    const int text =
        profile_add_string(profile, json_string_value(json_object_get(identity, keys[i][0])) ?: "");
    const int key = text > 0 ? profile_add_string(profile, keys[i][1]) : text;
    if (key < 0)
      return key;
    if (text > 0)
      labels[count++] = (struct label){.key = (string_id)key, .text = (string_id)text};
  }
  return profile_add_label_set(profile, labels, count);
}

static const char *weight_type_of(const json_t *thread) {
  return json_string_value(column(thread, "samples", "weightType")) ?: "samples";
}

static int read_thread(struct firefox *file, const json_t *thread) {
  struct reader *reader = file->reader;
  if (strcmp(weight_type_of(thread), file->weight_type) != 0)
    return reader_fail(reader, "threads[%zu] has another weightType than the first", file->index);
  const json_t *identity = json_object_get(thread, "cpuprof") ?: thread;
  const int labels = reader_check(reader, add_labels(reader->profile, identity));
  if (labels < 0)
    return labels;
  file->thread = thread;
  file->strings = json_object_get(thread, "stringArray");
  file->labels = (uint32_t)labels;
  file->tid = document_tid(identity);
  file->has_times = !json_is_false(json_object_get(identity, "hasTimes"));
  file->samples =
      memory_alloc(json_array_size(column(thread, "stackTable", "frame")) * sizeof(uint32_t));
  const int result = file->samples == NULL ? error_no_memory(reader->error)
                                           : read_samples(file) ?: read_markers(file);
  memory_free(file->samples);
  return result;
}

static int add_type(struct firefox *file, const json_t *own) {
  const bool is_time = strcmp(file->weight_type, "tracing-ms") == 0;
  const bool is_space = strcmp(file->weight_type, "bytes") == 0;
  const char *type = json_string_value(json_object_get(own, "type"));
  const char *unit = json_string_value(json_object_get(own, "unit"));
  if (type == NULL || unit == NULL || is_time != (time_unit_ns(unit) != 0)) {
    type = is_time ? "time" : is_space ? "space" : "samples";
    unit = is_time ? "nanoseconds" : is_space ? "bytes" : "count";
  }
  file->scale = is_time ? (long double)MS_NS / (long double)time_unit_ns(unit) : 1;
  return reader_check(file->reader, profile_add_type(file->reader->profile, type, unit));
}

static int read_meta(struct firefox *file, const json_t *meta) {
  struct profile *profile = file->reader->profile;
  const json_t *own = json_object_get(meta, "cpuprof");
  int result = add_type(file, own);
  if (result < 0)
    return result;
  document_read_sample_weight(profile, own);
  if (!document_round(document_number(json_object_get(meta, "startTime")) * (int)MS_NS,
                      &file->origin_ns) ||
      file->origin_ns < 0)
    file->origin_ns = 0;
  uint64_t time_ns;
  const char *start = json_string_value(json_object_get(own, "timeNs")) ?: "";
  profile->time_ns = text_is_decimal(text_of(start), &time_ns) && time_ns <= INT64_MAX
                         ? (int64_t)time_ns
                         : file->origin_ns;
  int64_t duration_ns;
  if (document_round(document_number(json_object_get(own, "duration")) * (int)MS_NS, &duration_ns))
    profile->duration_ns = MAX(duration_ns, 0);
  const json_t *notes =
      json_object_get(json_array_get(json_object_get(meta, "extra"), 0), "entries");
  for (size_t i = 0; own != NULL && result >= 0 && i < json_array_size(notes); i++) {
    const char *note = json_string_value(json_object_get(json_array_get(notes, i), "value"));
    if (note != NULL && i < UINT16_MAX)
      result = reader_check(file->reader, profile_add_comment(profile, "%s", note));
  }
  return MIN(result, 0);
}

int firefox_read(struct reader *reader, const json_t *document) {
  const json_t *meta = json_object_get(document, "meta");
  const json_t *threads = json_object_get(document, "threads");
  int64_t version;
  if (!document_integer(json_object_get(meta, "preprocessedProfileVersion"), &version) ||
      version > LAST_VERSION)
    return reader_fail(reader,
                       "of the Firefox Profiler's formats, only the processed one up to version %d "
                       "can be read",
                       LAST_VERSION);
  if (json_array_size(threads) == 0)
    return reader_fail(reader, "threads is empty, or not an array");
  struct firefox file = {.reader = reader,
                         .weight_type = weight_type_of(json_array_get(threads, 0))};
  int result = read_meta(&file, meta);
  for (; result == 0 && file.index < json_array_size(threads); file.index++)
    result = read_thread(&file, json_array_get(threads, file.index));
  struct profile *profile = reader->profile;
  if (json_object_get(meta, "cpuprof") == NULL)
    profile->duration_ns = MAX(reader->times.end_ns - profile->time_ns, 0);
  return result;
}
