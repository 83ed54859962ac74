#include "collect/taken_sample.h"

#include "base/memory.h"
#include "signal/record.h"

#include <string.h>

struct taken_sample *taken_sample_copy(const struct taken_sample *sample) {
  const size_t frames_size = sample->stack.depth * sizeof(uint64_t);
  const size_t name_size = strlen(sample->labels.thread_name) + 1;
  struct taken_sample *copy =
      memory_alloc(sizeof *copy + frames_size + name_size + sample->labels.text_size);
  if (copy == NULL)
    return NULL;
  char *name = (char *)(copy + 1) + frames_size;
  *copy = *sample;
  copy->stack.frames = memcpy(copy + 1, sample->stack.frames, frames_size);
  copy->labels.thread_name = memcpy(name, sample->labels.thread_name, name_size);
  copy->labels.text = memcpy(name + name_size, sample->labels.text, sample->labels.text_size);
  return copy;
}

struct taken_sample taken_sample_of(const struct record *record) {
  static const char *const states[] = {NULL, "running", "waiting", NULL};
  const char *mode =
      (record->flags & RECORD_IN_KERNEL) != 0 ? PROFILE_MODE_KERNEL : PROFILE_MODE_USER;
  const void *frames = (const uint8_t *)record + record_head_size(record->labels_size);
  return (struct taken_sample){
      .stack = {frames, record->depth, (record->flags & RECORD_IS_TRUNCATED) != 0},
      .labels = {record->thread_name, states[record->kind], (const char *)(record + 1),
                 record->labels_size, record->kind == RECORD_CPU ? mode : NULL},
      .count = 1,
      .weight_ns = record->weight_ns,
      .time_ns = record->time_ns,
      .spread_ns = record->spread_ns,
      .thread_index = record->thread_index,
      .tid = record->tid,
      .sp = record->sp,
      .near_depth = record->near_depth,
      .pool = record->pool,
      .has_passed_filter = (record->flags & RECORD_HAS_PASSED_FILTER) != 0,
      .is_own = (record->flags & RECORD_IS_OWN) != 0,
      .has_perf = (record->flags & RECORD_HAS_PERF) != 0,
      .is_wall = states[record->kind] != NULL,
      .is_answer = record->kind == RECORD_ANSWER};
}
