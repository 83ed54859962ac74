#include "source/threads/dump_profile.h"

#include "base/clock.h"
#include "collect/names.h"

#include <stdio.h>
#include <string.h>

#define LABEL_UNREACHABLE "unreachable"

static const char *const own_keys[] = {PROFILE_LABEL_THREAD, PROFILE_LABEL_THREAD_ID,
                                       PROFILE_LABEL_STATE, LABEL_UNREACHABLE};

struct label_list {
  struct label items[COUNT_OF(own_keys) + LABELS_MAX];
  size_t count;
  bool failed;
};

static const char *state_name(char state) {
  switch (state) {
  case 'R':
    return "running";
  case 'D':
    return "uninterruptible";
  case 'T':
  case 't':
    return "stopped";
  case 'Z':
    return "ended";
  case '\0':
    return "unknown";
  default:
    return "waiting";
  }
}

static void add_label(struct profile *profile, struct label_list *list, const char *key,
                      const char *text) {
  if (text == NULL || text[0] == '\0' || list->count == COUNT_OF(list->items))
    return;
  const int key_id = profile_add_string(profile, key);
  const int text_id = profile_add_string(profile, text);
  list->failed |= key_id < 0 || text_id < 0;
  list->items[list->count++] = (struct label){.key = (string_id)key_id, .text = (string_id)text_id};
}

static void add_users_labels(struct profile *profile, struct label_list *list,
                             const struct sample_labels *labels) {
  for (size_t at = 0; at < labels->text_size;) {
    const char *key = labels->text + at;
    const char *value = key + strlen(key) + 1;
    char renamed[32];
    for (size_t i = 0; i < COUNT_OF(own_keys); i++) {
      if (strcmp(key, own_keys[i]) == 0) {
        snprintf(renamed, sizeof renamed, "user.%s", own_keys[i]);
        key = renamed;
      }
    }
    add_label(profile, list, key, value);
    at = (size_t)(value - labels->text) + strlen(value) + 1;
  }
}

static bool add_thread(struct stack_table *stacks, const struct dumped_thread *dumped) {
  static const int64_t one = 1;
  struct profile *profile = stacks->profile;
  struct label_list list = {.count = 0};
  char id[16];
  snprintf(id, sizeof id, "%d", dumped->tid);
  add_label(profile, &list, PROFILE_LABEL_THREAD, dumped->name);
  add_label(profile, &list, PROFILE_LABEL_THREAD_ID, id);
  add_label(profile, &list, PROFILE_LABEL_STATE, state_name(dumped->state));
  add_label(profile, &list, LABEL_UNREACHABLE, dumped->obstacle);
  if (dumped->sample != NULL)
    add_users_labels(profile, &list, &dumped->sample->labels);
  const int set = list.failed ? -1 : profile_add_label_set(profile, list.items, list.count);
  if (set < 0)
    return false;
  if (dumped->sample != NULL)
    return stack_table_add(stacks, &dumped->sample->stack, (uint32_t)set, &one) >= 0;
  const int location = profile_add_named_location(
      profile, dumped->state == 'Z' ? PROFILE_FRAME_ENDED : PROFILE_FRAME_UNREACHABLE);
  return location >= 0 &&
         profile_add_sample(profile, &(uint32_t){(uint32_t)location}, 1, (uint32_t)set, &one) >= 0;
}

int dump_profile_make(const struct dump *dump, struct profile **out, struct error *error) {
  struct profile *profile = profile_create();
  struct stack_table stacks = {.profile = profile};
  bool is_made = profile != NULL && !dump->lacks_memory &&
                 profile_add_type(profile, "threads", "count") >= 0 &&
                 profile_set_period(profile, "threads", "count", 1) >= 0 &&
                 stack_table_begin(&stacks, names_own_modules()) == 0;
  for (size_t i = 0; is_made && i < dump->threads.count; i++)
    is_made = add_thread(&stacks, &dump->threads.items[i]);
  stack_table_free(&stacks);
  if (!is_made) {
    profile_free(profile);
    return error_no_memory(error);
  }
  profile->time_ns = clock_read_ns(CLOCK_REALTIME);
  *out = profile;
  return 0;
}
