/* Reads the CPU profiles in a trace of Chrome. A Profile event begins one, and ProfileChunk
 * events with its id bring the nodes and samples. The pieces are joined into the document that a
 * .cpuprofile would hold. Older traces have that document whole, in a CpuProfile event. */
#include "format/json/formats.h"

#include <stdio.h>

enum { KEY_SIZE = 128 };

struct trace {
  struct reader *reader;
  json_t *profiles;     /* by process and id; each has its "thread", a key of the next */
  json_t *thread_names; /* by process and thread */
};

static const char *key_of(const json_t *event, const char *field, char key[KEY_SIZE]) {
  const json_t *id = json_object_get(event, field);
  (void)snprintf(key, KEY_SIZE, "%.17g %.17g ", json_number_value(json_object_get(event, "pid")),
                 json_number_value(id));
  (void)snprintf(key + strlen(key), KEY_SIZE - strlen(key), "%s", json_string_value(id) ?: "");
  return key;
}

/* The profile that an event belongs to, which the trace owns. NULL when memory runs out. */
static json_t *profile_of(struct trace *trace, const json_t *event, const char *field) {
  char key[KEY_SIZE], thread[KEY_SIZE];
  json_t *profile = json_object_get(trace->profiles, key_of(event, field, key));
  if (profile != NULL)
    return profile;
  profile =
      json_pack("{s[]s[]s[]si}", "nodes", "samples", "timeDeltas", "tid", document_tid(event));
  if (json_object_set_new_nocheck(trace->profiles, key, profile) < 0 ||
      json_object_set_new(profile, "thread", json_string_nocheck(key_of(event, "tid", thread))) < 0)
    return NULL;
  return profile;
}

static int append(struct trace *trace, json_t *profile, const json_t *chunk, const char *name,
                  size_t index) {
  json_t *items = json_object_get(chunk, name);
  if (items != NULL && !json_is_array(items))
    return reader_fail(trace->reader, "in event %zu, %s is not an array", index, name);
  return items == NULL || json_array_extend(json_object_get(profile, name), items) == 0
             ? 0
             : error_no_memory(trace->reader->error);
}

static int read_event(struct trace *trace, const json_t *event, size_t index) {
  const char *name = json_string_value(json_object_get(event, "name")) ?: "";
  const json_t *arguments = json_object_get(event, "args");
  const json_t *data = json_object_get(arguments, "data");
  const json_t *part = json_object_get(data, "cpuProfile");
  json_t *thread_name = json_object_get(arguments, "name");
  char key[KEY_SIZE];
  if (strcmp(name, "thread_name") == 0 && thread_name != NULL &&
      json_object_set_nocheck(trace->thread_names, key_of(event, "tid", key), thread_name) < 0)
    return error_no_memory(trace->reader->error);
  const bool is_whole = strcmp(name, "CpuProfile") == 0;
  if (data == NULL ||
      (!is_whole && strcmp(name, "Profile") != 0 && strcmp(name, "ProfileChunk") != 0))
    return 0;
  json_t *profile = profile_of(trace, event, is_whole ? "tid" : "id");
  const json_t *timing = is_whole ? part : data;
  static const char *const times[] = {"startTime", "endTime"};
  for (size_t i = 0; profile != NULL && i < COUNT_OF(times); i++) {
    json_t *time = json_object_get(timing, times[i]);
    if (time != NULL && json_object_set(profile, times[i], time) < 0)
      profile = NULL;
  }
  if (profile == NULL)
    return error_no_memory(trace->reader->error);
  return append(trace, profile, part, "nodes", index)
             ?: append(trace, profile, part, "samples", index)
             ?: append(trace, profile, timing, "timeDeltas", index);
}

static int read_profiles(struct trace *trace) {
  struct reader *reader = trace->reader;
  for (void *at = json_object_iter(trace->profiles); at != NULL;
       at = json_object_iter_next(trace->profiles, at)) {
    const json_t *profile = json_object_iter_value(at);
    if (json_array_size(json_object_get(profile, "samples")) == 0)
      continue;
    const json_t *name =
        json_object_get(trace->thread_names, json_string_value(json_object_get(profile, "thread")));
    int result = reader_add_thread(reader, text_of(json_string_value(name) ?: ""));
    if (result >= 0)
      result = cpuprofile_read(reader, profile, (uint32_t)result, document_tid(profile));
    if (result < 0)
      return result;
  }
  if (reader->profile->type_count == 0)
    return reader_fail(reader, "it is a Chrome trace that holds no CPU samples: record it in "
                               "Chrome's Performance panel, or run node with --cpu-prof");
  return 0;
}

int trace_read(struct reader *reader, const json_t *events) {
  if (!json_is_array(events))
    return reader_fail(reader, "traceEvents is not an array");
  struct trace trace = {reader, json_object(), json_object()};
  int result =
      trace.profiles != NULL && trace.thread_names != NULL ? 0 : error_no_memory(reader->error);
  for (size_t i = 0; result == 0 && i < json_array_size(events); i++)
    result = read_event(&trace, json_array_get(events, i), i);
  if (result == 0)
    result = read_profiles(&trace);
  json_decref(trace.profiles);
  json_decref(trace.thread_names);
  return result;
}
