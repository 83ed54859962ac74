#include "format/pprof_samples.h"

#include "base/memory.h"
#include "format/pprof_fields.h"
#include "format/protobuf.h"
#include "profile/timeline.h"

#include <string.h>

static void write_label(const struct label *label, struct buffer *out) {
  const size_t start = protobuf_begin(out, PPROF_SAMPLE_LABEL);
  protobuf_uint(out, PPROF_LABEL_KEY, label->key);
  if (label->text != 0) {
    protobuf_uint(out, PPROF_LABEL_TEXT, label->text);
  } else {
    protobuf_int(out, PPROF_LABEL_NUMBER, label->number);
    protobuf_uint(out, PPROF_LABEL_UNIT, label->unit);
  }
  protobuf_end(out, start);
}

static void write_number(const struct profile *profile, enum timeline_key key, int64_t number,
                         struct buffer *out) {
  if (number != 0)
    write_label(&(struct label){.key = profile->timeline.keys[key], .number = number}, out);
}

/* Stacks are most of a file, so room is found once for all the frames. */
static void write_stack(const uint32_t *locations, size_t depth, struct buffer *out) {
  const size_t start = protobuf_begin(out, PPROF_SAMPLE_LOCATION);
  uint8_t *at = buffer_reserve(out, depth * PROTOBUF_VARINT_MAX);
  if (at == NULL)
    return;
  for (size_t i = 0; i < depth; i++)
    at = protobuf_store_varint(at, (uint64_t)locations[i] + 1);
  out->size = (size_t)(at - out->data);
  protobuf_end(out, start);
}

static void write_head(const struct profile *profile, const uint32_t *locations, size_t depth,
                       uint32_t label_set, struct buffer *out) {
  if (depth > 0)
    write_stack(locations, depth, out);
  const struct label_set labels = profile->label_sets.items[label_set];
  for (uint32_t i = 0; i < labels.count; i++)
    write_label(&profile->labels.items[labels.first + i], out);
}

static void write_values(const struct profile *profile, const int64_t *values, struct buffer *out) {
  const size_t start = protobuf_begin(out, PPROF_SAMPLE_VALUE);
  for (uint32_t i = 0; i < profile->type_count; i++)
    protobuf_varint(out, (uint64_t)values[i]);
  protobuf_end(out, start);
}

void pprof_write_sample(const struct profile *profile, const uint32_t *locations, size_t depth,
                        uint32_t label_set, const int64_t *values, struct buffer *out) {
  const size_t start = protobuf_begin(out, PPROF_SAMPLE);
  write_head(profile, locations, depth, label_set, out);
  write_values(profile, values, out);
  protobuf_end(out, start);
}

/* `head` is what write_head gives for the event's sample. */
static void write_event(const struct profile *profile, size_t index, const struct buffer *head,
                        struct buffer *out) {
  const struct event *event = &profile->timeline.events.items[index];
  const size_t start = protobuf_begin(out, PPROF_SAMPLE);
  buffer_append(out, head->data, head->size);
  out->failed |= head->failed;
  write_values(profile, timeline_values(profile, index), out);
  write_number(profile, TIMELINE_TID, event->tid, out);
  write_number(profile, TIMELINE_SPREAD, event->spread_ns, out);
  write_number(profile, TIMELINE_END, event->end_ns, out);
  protobuf_end(out, start);
}

static void write_span(const struct profile *profile, const struct timed_span *span,
                       struct buffer *out) {
  static const int64_t zeros[PROFILE_MAX_TYPES];
  const size_t start = protobuf_begin(out, PPROF_SAMPLE);
  write_head(profile, NULL, 0, span->label_set, out);
  write_values(profile, zeros, out);
  write_label(&(struct label){.key = profile->timeline.keys[TIMELINE_SPAN], .text = span->name},
              out);
  write_number(profile, TIMELINE_TID, span->tid, out);
  write_number(profile, TIMELINE_SPAN_OPEN, span->is_open, out);
  write_number(profile, TIMELINE_SPAN_COUNT, span->count > 1 ? span->count : 0, out);
  write_number(profile, TIMELINE_SPAN_LENGTH, span_length_ns(span), out);
  write_number(profile, TIMELINE_END, span->end_ns, out);
  protobuf_end(out, start);
}

static bool has_event(const struct profile *profile, const struct pprof_samples *cursor) {
  return cursor->order != NULL &&
         cursor->first_event + cursor->place < profile->timeline.events.count &&
         profile->timeline.events.items[cursor->order[cursor->place]].sample == cursor->sample;
}

/* Sets `rest` to what the file still lacks of the cursor's sample, and says whether to write that.
 */
static bool find_rest(const struct profile *profile, const struct pprof_samples *cursor,
                      int64_t *rest) {
  const size_t first = cursor->sample * profile->type_count;
  bool has_rest = false, is_in_file = first < cursor->known_count;
  for (uint32_t type = 0; type < profile->type_count; type++) {
    rest[type] = profile->values.items[first + type];
    subtract_saturating(&rest[type], first < cursor->known_count ? cursor->known[first + type] : 0);
    subtract_saturating(&rest[type], cursor->timed[type]);
    has_rest |= rest[type] != 0;
    is_in_file |= cursor->timed[type] != 0;
  }
  return has_rest || !is_in_file;
}

/* Moves the cursor to the next sample, unless `out` fills first. */
static void write_parts(const struct profile *profile, struct pprof_samples *cursor,
                        const uint32_t *locations, size_t most_bytes, struct buffer *out) {
  const struct sample *sample = &profile->samples.items[cursor->sample];
  cursor->head.size = 0;
  if (has_event(profile, cursor))
    write_head(profile, locations, sample->depth, sample->label_set, &cursor->head);
  for (; has_event(profile, cursor); cursor->place++) {
    if (out->size >= most_bytes)
      return;
    const uint32_t event = cursor->order[cursor->place];
    write_event(profile, event, &cursor->head, out);
    for (uint32_t type = 0; type < profile->type_count; type++)
      add_saturating(&cursor->timed[type], timeline_values(profile, event)[type]);
  }
  int64_t rest[PROFILE_MAX_TYPES];
  if (find_rest(profile, cursor, rest))
    pprof_write_sample(profile, locations, sample->depth, sample->label_set, rest, out);
  memset(cursor->timed, 0, sizeof cursor->timed);
  cursor->sample++;
}

/* Not inlined, so that only a thread that gathers samples needs the stack for this. */
__attribute__((noinline)) static void write_shared_parts(const struct profile *profile,
                                                         struct pprof_samples *cursor,
                                                         size_t most_bytes, struct buffer *out) {
  uint32_t room[PROFILE_MAX_SHARED_DEPTH];
  write_parts(profile, cursor, profile_stack(profile, cursor->sample, room), most_bytes, out);
}

bool pprof_samples_write(const struct profile *profile, struct pprof_samples *cursor,
                         size_t most_bytes, struct buffer *out) {
  const struct timeline *timeline = &profile->timeline;
  if (cursor->order == NULL && cursor->first_event < timeline->events.count &&
      (cursor->order = timeline_by_sample(profile, cursor->first_event)) == NULL) {
    out->failed = true;
    return false;
  }
  while (cursor->sample < profile->samples.count && out->size < most_bytes) {
    int64_t rest[PROFILE_MAX_TYPES];
    /* Most samples of a checkpoint have nothing new, and their stacks are not put together. */
    if (profile->samples.items[cursor->sample].shared_depth > 0 &&
        (has_event(profile, cursor) || find_rest(profile, cursor, rest)))
      write_shared_parts(profile, cursor, most_bytes, out);
    else
      write_parts(profile, cursor, profile_frames(profile, cursor->sample), most_bytes, out);
  }
  while (cursor->span < timeline->spans.count && out->size < most_bytes)
    write_span(profile, &timeline->spans.items[cursor->span++], out);
  return cursor->sample < profile->samples.count || cursor->span < timeline->spans.count;
}

void pprof_samples_end(struct pprof_samples *cursor) {
  memory_free(cursor->order);
  buffer_free(&cursor->head);
  cursor->order = NULL;
}
