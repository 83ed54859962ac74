/* Which threads are sampled, and under what names. */
#include "live/support/live.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>

static BURNER(burn_first);
static BURNER(burn_second);

static void run_both(struct worker *first, struct worker *second) {
  worker_release(first);
  worker_release(second);
  worker_join(first);
  worker_join(second);
}

static void threads_begun_before_and_after_the_start_are_sampled(void **state) {
  (void)state;
  struct worker before = {.name = "before", .burner = burn_first, .ms = 300};
  struct worker after = {.name = "after", .burner = burn_second, .ms = 150};
  worker_start(&before);
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  worker_start(&after);
  run_both(&before, &after);
  const cpuprof_profile *profile = live_stop();
  assert_weight(profile, before.spent_ns, .function = "burn_first", .under = "worker_main",
                .thread = "before");
  assert_weight(profile, after.spent_ns, .function = "burn_second", .under = "worker_main",
                .thread = "after");
  assert_whole(profile);
}

static const cpuprof_profile *profile_twins(int merge_threads, struct worker twins[2]) {
  twins[0] = (struct worker){.name = "left", .burner = burn_first, .ms = 150};
  twins[1] = (struct worker){.name = "right", .burner = burn_first, .ms = 250};
  assert_ok(cpuprof_start(LIVE_FREQ, merge_threads));
  worker_start(&twins[0]);
  worker_start(&twins[1]);
  run_both(&twins[0], &twins[1]);
  return live_stop();
}

static void equal_stacks_are_kept_apart_by_thread_name(void **state) {
  (void)state;
  struct worker twins[2];
  const cpuprof_profile *profile = profile_twins(0, twins);
  assert_weight(profile, twins[0].spent_ns, .function = "burn_first", .thread = "left");
  assert_weight(profile, twins[1].spent_ns, .function = "burn_first", .thread = "right");
}

static const char *mode_of(const struct cpuprof_stack *stack) {
  for (size_t i = 0; i < stack->label_count; i++)
    if (strcmp(stack->label_keys[i], "mode") == 0)
      return stack->label_values[i];
  return "";
}

static bool stacks_equal(const struct cpuprof_stack *a, const struct cpuprof_stack *b) {
  return a->depth == b->depth && strcmp(mode_of(a), mode_of(b)) == 0 &&
         memcmp(a->addresses, b->addresses, a->depth * sizeof *a->addresses) == 0;
}

static void merged_stacks_have_no_name_and_appear_once(void **state) {
  (void)state;
  struct worker twins[2];
  const cpuprof_profile *profile = profile_twins(1, twins);
  assert_weight(profile, twins[0].spent_ns + twins[1].spent_ns, .function = "burn_first");
  for (size_t i = 0; i < cpuprof_profile_stack_count(profile); i++) {
    const struct cpuprof_stack *stack, *earlier;
    assert_ok(cpuprof_profile_stack(profile, i, &stack));
    assert_null(stack->thread_name);
    for (size_t j = 0; j < i; j++) {
      assert_ok(cpuprof_profile_stack(profile, j, &earlier));
      assert_false(stack->addresses[0] != 0 && stacks_equal(stack, earlier));
    }
  }
}

static int64_t burn_under_two_names(int ms) {
  burn_first(ms);
  pthread_setname_np(pthread_self(), "renamed");
  return burn_second(ms);
}

static void a_renamed_thread_goes_by_its_new_name(void **state) {
  (void)state;
  struct worker worker = {.name = "original", .burner = burn_under_two_names, .ms = 200};
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  worker_start(&worker);
  worker_release(&worker);
  worker_join(&worker);
  assert_weight(live_stop(), worker.spent_ns, .function = "burn_second", .thread = "renamed");
}

static void a_waiting_thread_has_no_weight(void **state) {
  (void)state;
  struct worker idle = {.name = "idle", .burner = burn_second};
  worker_start(&idle);
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  int64_t spent_ns = burn_first(150);
  const cpuprof_profile *profile = live_stop();
  worker_release(&idle);
  worker_join(&idle);
  assert_weight(profile, spent_ns, .function = "burn_first");
  assert_in_range(sum_of(profile, .thread = "idle").weight_ns, 0, NS_PER_MS);
}

static void more_threads_than_cores_each_get_their_time(void **state) {
  (void)state;
  enum { COUNT = 6 };
  struct worker workers[COUNT];
  char names[COUNT][16];
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  for (int i = 0; i < COUNT; i++) {
    snprintf(names[i], sizeof names[i], "worker-%c", 'a' + i);
    workers[i] = (struct worker){.name = names[i], .burner = burn_first, .ms = 150};
    worker_start(&workers[i]);
  }
  for (int i = 0; i < COUNT; i++)
    worker_release(&workers[i]);
  for (int i = 0; i < COUNT; i++)
    worker_join(&workers[i]);
  const cpuprof_profile *profile = live_stop();
  for (int i = 0; i < COUNT; i++)
    assert_weight(profile, workers[i].spent_ns, .thread = names[i]);
}

/* On one core the collector, woken by a full ring, runs while the thread is still in our handler
 * with every signal blocked. A thread found from outside must not lose its timer for that. */
static void an_older_thread_that_shares_a_core_with_the_collector_keeps_its_timer(void **state) {
  (void)state;
  cpu_set_t all, one;
  assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  struct worker worker = {.name = "older", .burner = burn_first, .ms = 1500};
  worker_start(&worker);
  assert_ok(cpuprof_start(CPUPROF_MAX_FREQ, 0));
  worker_release(&worker);
  worker_join(&worker);
  assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
  assert_weight(live_stop(), worker.spent_ns, .function = "burn_first");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      live_test(threads_begun_before_and_after_the_start_are_sampled),
      live_test(equal_stacks_are_kept_apart_by_thread_name),
      live_test(merged_stacks_have_no_name_and_appear_once),
      live_test(a_renamed_thread_goes_by_its_new_name),
      live_test(a_waiting_thread_has_no_weight),
      live_test(more_threads_than_cores_each_get_their_time),
      live_test(an_older_thread_that_shares_a_core_with_the_collector_keeps_its_timer),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
