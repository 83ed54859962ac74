#include "api/support.h"

#include <string.h>

enum { MAX_TAKEN = 32 };

static cpuprof_profile *taken[MAX_TAKEN];
static size_t taken_count;
static const char *wanted_key, *wanted_value;

int api_teardown(void **state) {
  while (cpuprof_session_stop(NULL, NULL) == 0) {
  }
  while (taken_count > 0)
    cpuprof_profile_free(taken[--taken_count]);
  return live_teardown(state);
}

static const cpuprof_profile *take(int (*call)(const char *, cpuprof_profile **),
                                   const char *title) {
  assert_true(taken_count < MAX_TAKEN);
  assert_ok(call(title, &taken[taken_count]));
  return taken[taken_count++];
}

const cpuprof_profile *stop_titled(const char *title) { return take(cpuprof_session_stop, title); }

const cpuprof_profile *snapshot_titled(const char *title) {
  return take(cpuprof_session_snapshot, title);
}

const struct cpuprof_info *info_of(const cpuprof_profile *profile) {
  const struct cpuprof_info *info = NULL;
  assert_ok(cpuprof_profile_info(profile, &info));
  return info;
}

const char *label_of(const struct cpuprof_stack *stack, const char *key) {
  for (size_t i = 0; i < stack->label_count; i++)
    if (strcmp(stack->label_keys[i], key) == 0)
      return stack->label_values[i];
  return "";
}

static bool has_wanted_label(const struct cpuprof_stack *stack) {
  return strcmp(label_of(stack, wanted_key), wanted_value) == 0;
}

stack_predicate *labelled(const char *key, const char *value) {
  wanted_key = key;
  wanted_value = value;
  return has_wanted_label;
}
