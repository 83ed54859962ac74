/* Labels on threads, and on their samples. */
#include "api/support.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static BURNER(burn);
static BURNER(burn_in_worker);

TEST(time_goes_to_the_value_of_the_moment_even_one_set_before_the_start) {
  char value[] = "red";
  assert_ok(cpuprof_label_set("tenant", value));
  value[0] = '?';
  assert_ok(cpuprof_start(LIVE_FREQ, 1));
  const int64_t red_ns = burn(100);
  assert_ok(cpuprof_label_set("tenant", "blue"));
  const int64_t blue_ns = burn(200);
  assert_ok(cpuprof_label_set("tenant", NULL));
  const int64_t plain_ns = burn(60);
  const cpuprof_profile *profile = live_stop();
  assert_weight(profile, red_ns, .accepts = labelled("tenant", "red"));
  assert_weight(profile, blue_ns, .accepts = labelled("tenant", "blue"));
  assert_weight(profile, plain_ns, .function = "burn", .accepts = labelled("tenant", ""));
}

static int64_t label_and_burn(int ms) {
  cpuprof_label_set("job", "index");
  return burn_in_worker(ms);
}

TEST(a_label_stays_on_its_thread_and_on_its_samples_after_it_ends) {
  assert_ok(cpuprof_label_set("tenant", "red"));
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  struct worker worker = {.name = "worker", .burner = label_and_burn, .ms = 100};
  worker_start(&worker);
  worker_release(&worker);
  worker_join(&worker);
  const cpuprof_profile *profile = live_stop();
  assert_null(cpuprof_label_get("job"));
  assert_weight(profile, worker.spent_ns, .thread = "worker", .accepts = labelled("job", "index"));
  assert_int_equal(sum_of(profile, .thread = "worker", .accepts = labelled("tenant", "red")).stacks,
                   0);
  assert_ok(cpuprof_label_set("tenant", ""));
  assert_null(cpuprof_label_get("tenant"));
}

TEST(bad_keys_and_labels_past_the_limits_are_refused) {
  assert_status(cpuprof_label_set(NULL, "x"), -EINVAL);
  assert_status(cpuprof_label_set("", "x"), -EINVAL);
  assert_status(cpuprof_label_set("thread", "x"), -EINVAL);
  assert_null(cpuprof_label_get(NULL));
  char value[CPUPROF_MAX_LABEL_BYTES] = "";
  memset(value, 'v', CPUPROF_MAX_LABEL_BYTES - sizeof "k");
  assert_ok(cpuprof_label_set("k", value + 1));
  assert_string_equal(cpuprof_label_get("k"), value + 1);
  assert_status(cpuprof_label_set("k", value), -ENOSPC);
  assert_null(cpuprof_label_get("k"));
  for (int i = 0; i <= CPUPROF_MAX_LABELS; i++) {
    const char key[] = {(char)('a' + i), '\0'};
    assert_status(cpuprof_label_set(key, key), i < CPUPROF_MAX_LABELS ? 0 : -ENOSPC);
  }
  assert_ok(cpuprof_label_set("b", "longer than before"));
  assert_ok(cpuprof_label_set("a", cpuprof_label_get("b")));
  assert_string_equal(cpuprof_label_get("a"), "longer than before");
  assert_string_equal(cpuprof_label_get("c"), "c");
  for (int i = 0; i < CPUPROF_MAX_LABELS; i++)
    assert_ok(cpuprof_label_set((const char[]){(char)('a' + i), '\0'}, NULL));
}

static bool shows_overflow(const struct cpuprof_stack *stack) {
  for (size_t i = 0; i < stack->label_count; i++)
    if (strcmp(stack->label_keys[i], "[overflow]") == 0 ||
        strcmp(stack->label_values[i], "[overflow]") == 0)
      return true;
  return false;
}

TEST(keys_past_the_bound_show_as_overflow_and_lose_no_time) {
  assert_ok(cpuprof_start(LIVE_FREQ, 1));
  int64_t spent_ns = 0;
  for (int i = 0; i < 10 * 10; i++) {
    char key[32];
    snprintf(key, sizeof key, "key%d", i - 10);
    assert_ok(cpuprof_label_set(key, NULL));
    snprintf(key, sizeof key, "key%d", i);
    assert_ok(cpuprof_label_set(key, "x"));
    spent_ns += burn(3);
  }
  const cpuprof_profile *profile = live_stop();
  for (int i = 90; i < 100; i++) {
    char key[32];
    snprintf(key, sizeof key, "key%d", i);
    assert_ok(cpuprof_label_set(key, NULL));
  }
  assert_weight(profile, spent_ns, .function = "burn");
  assert_true(sum_of(profile, .accepts = shows_overflow).stacks > 0);
}

static bool is_torn(const struct cpuprof_stack *stack) {
  const char *value = label_of(stack, "request");
  return strcmp(value, "short") != 0 && strcmp(value, "a much longer value than that") != 0;
}

static OWN_FRAME void flip_label(void) {
  cpuprof_label_set("request", "a much longer value than that");
  cpuprof_label_set("request", "short");
}

static BURNER_OF(burn_flipping, flip_label);

TEST(a_sample_inside_a_change_sees_the_old_value_or_the_new) {
  flip_label();
  assert_ok(cpuprof_start(LIVE_FREQ, 1));
  const int64_t spent_ns = burn_flipping(300);
  const cpuprof_profile *profile = live_stop();
  assert_ok(cpuprof_label_set("request", NULL));
  assert_weight(profile, spent_ns, .function = "burn_flipping");
  assert_int_equal(sum_of(profile, .function = "burn_flipping", .accepts = is_torn).stacks, 0);
}

static int profile_in_child(void) {
  cpuprof_profile *profile = NULL;
  if (cpuprof_start(LIVE_FREQ, 1) != 0 || burn(100) <= 0 || cpuprof_stop(&profile) != 0)
    return 1;
  return sum_of(profile, .accepts = labelled("tenant", "red")).weight_ns < 70 * NS_PER_MS;
}

TEST(a_child_keeps_the_labels_of_the_thread_that_forked) {
  assert_ok(cpuprof_start(LIVE_FREQ, 1));
  assert_ok(cpuprof_label_set("tenant", "red"));
  const pid_t child = fork();
  if (child == 0)
    _exit(profile_in_child());
  assert_ok(cpuprof_label_set("tenant", NULL));
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      api_test(time_goes_to_the_value_of_the_moment_even_one_set_before_the_start),
      api_test(a_label_stays_on_its_thread_and_on_its_samples_after_it_ends),
      api_test(bad_keys_and_labels_past_the_limits_are_refused),
      api_test(keys_past_the_bound_show_as_overflow_and_lose_no_time),
      api_test(a_sample_inside_a_change_sees_the_old_value_or_the_new),
      api_test(a_child_keeps_the_labels_of_the_thread_that_forked),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
