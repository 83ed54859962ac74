/* What the tests of titled profiles, labels and wall time share. */
#ifndef CPUPROF_TESTS_API_SUPPORT_H
#define CPUPROF_TESTS_API_SUPPORT_H

#include "live/support/live.h"
#include "support/unit.h"

/* live_test that also stops titled profiles, and frees those that were taken below. */
#define api_test(test) cmocka_unit_test_setup_teardown(test, live_setup, api_teardown)
int api_teardown(void **state);

/* For example, start_titled("a", .freq = 500). */
#define start_titled(title, ...)                                                                   \
  cpuprof_session_start(                                                                           \
      title, &(struct cpuprof_options){.size = sizeof(struct cpuprof_options), __VA_ARGS__})

/* These must succeed. The profiles last until the end of the test. */
const cpuprof_profile *stop_titled(const char *title);
const cpuprof_profile *snapshot_titled(const char *title);
const struct cpuprof_info *info_of(const cpuprof_profile *profile);

/* The stack's value for the key, or "". */
const char *label_of(const struct cpuprof_stack *stack, const char *key);

/* Makes a filter's `accepts` for the stacks with this label; the value "" picks those without. It
 * lasts until the next call. */
typedef bool stack_predicate(const struct cpuprof_stack *stack);
stack_predicate *labelled(const char *key, const char *value);

#endif
