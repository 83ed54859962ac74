#include "collect/counted.h"

#include "base/clock.h"

#include <errno.h>

/* The type and unit of the period, and then those of each sample type. */
static const char *const type_names[][2 * (1 + COUNTED_VALUES) + 1] = {
    [KIND_HEAP] = {"space", "bytes", "alloc_objects", "count", "alloc_space", "bytes",
                   "inuse_objects", "count", "inuse_space", "bytes", "peak_space", "bytes"},
    [KIND_BLOCK] = {"delay", "nanoseconds", "contentions", "count", "delay", "nanoseconds"},
    [KIND_HOLDERS] = {"delay", "nanoseconds", "contentions", "count", "delay", "nanoseconds"},
    [KIND_THREADCREATE] = {"threadcreate", "count", "threadcreate", "count"},
};

static const char *const wait_names[COUNTED_WAIT_KINDS] = {"mutex",     "rwlock",  "condition",
                                                           "semaphore", "barrier", "join"};

static const char *const holder_frames[HOLDER_SORTS] = {
    [HOLDER_UNKNOWN] = PROFILE_FRAME_UNKNOWN_HOLDER,
    [HOLDER_NOT_RELEASED] = PROFILE_FRAME_NOT_RELEASED,
    [HOLDER_ANY_PROCESS] = PROFILE_FRAME_ANY_PROCESS};

struct profile *counted_begin(enum kind kind, uint64_t period) {
  const char *const *names = type_names[kind];
  struct profile *profile = profile_create();
  bool is_made =
      profile != NULL && profile_set_period(profile, names[0], names[1],
                                            period < INT64_MAX ? (int64_t)period : INT64_MAX) >= 0;
  for (names += 2; is_made && names[0] != NULL; names += 2)
    is_made = profile_add_type(profile, names[0], names[1]) >= 0;
  if (!is_made) {
    profile_free(profile);
    return NULL;
  }
  if (kind == KIND_HEAP)
    profile->default_type = INUSE_SPACE;
  profile->time_ns = clock_read_ns(CLOCK_REALTIME);
  return profile;
}

static int64_t rounded(double value) {
  if (value >= 0x1p63)
    return INT64_MAX;
  return value > 0 ? (int64_t)(value + 0.5) : 0;
}

static int add_wait_label(struct profile *profile, uint8_t tag) {
  const int key = profile_add_string(profile, "kind");
  const int text = profile_add_string(profile, wait_names[tag]);
  if (key < 0 || text < 0)
    return -ENOMEM;
  return profile_add_label_set(profile,
                               &(struct label){.key = (string_id)key, .text = (string_id)text}, 1);
}

int counted_add(struct stack_table *table, enum kind kind, uint8_t tag,
                const struct walked_stack *stack, const char *stand_in,
                const double values[COUNTED_VALUES]) {
  int64_t whole[COUNTED_VALUES] = {0};
  bool has_value = false;
  for (size_t i = 0; i < COUNTED_VALUES && i < table->profile->type_count; i++)
    has_value |= (whole[i] = rounded(values[i])) != 0;
  if (!has_value)
    return 0;
  if (kind == KIND_HOLDERS) {
    stand_in = holder_frames[tag / HOLDER_LOCK_KINDS] ?: stand_in;
    tag %= HOLDER_LOCK_KINDS;
  }
  const int label_set =
      kind == KIND_BLOCK || kind == KIND_HOLDERS ? add_wait_label(table->profile, tag) : 0;
  int result = label_set;
  if (result >= 0 && stack->depth > 0)
    result = stack_table_add(table, stack, (uint32_t)label_set, whole);
  else if (result >= 0 && (result = profile_add_named_location(table->profile, stand_in)) >= 0)
    result = profile_add_sample(table->profile, &(uint32_t){(uint32_t)result}, 1,
                                (uint32_t)label_set, whole);
  return result < 0 ? result : 0;
}
