/* Titled profiles, and what a profile says about itself. */
#include "api/support.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static BURNER(burn_first);
static BURNER(burn_second);
static BURNER(burn_third);

TEST(overlapping_profiles_hold_only_their_own_stretch) {
  assert_ok(start_titled("early", .freq = LIVE_FREQ));
  const int64_t first_ns = burn_first(100);
  assert_ok(start_titled("late", .freq = LIVE_FREQ, .merge_threads = 1));
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  const int64_t second_ns = burn_second(100);
  const cpuprof_profile *early = stop_titled("early");
  assert_weight(live_stop(), second_ns, .function = "burn_second");
  const int64_t third_ns = burn_third(100);
  const cpuprof_profile *late = stop_titled("late");
  assert_weight(early, first_ns, .function = "burn_first");
  assert_weight(early, second_ns, .function = "burn_second");
  assert_int_equal(sum_of(early, .function = "burn_third").stacks, 0);
  assert_int_equal(sum_of(late, .function = "burn_first").stacks, 0);
  assert_weight(late, third_ns, .function = "burn_third", .accepts = labelled("thread", ""));
  assert_int_equal(
      sum_of(early, .function = "burn_first", .accepts = labelled("thread", "")).stacks, 0);
}

TEST(each_profile_keeps_its_own_rate) {
  assert_ok(start_titled("slow", .freq = 50));
  assert_ok(start_titled("fast", .freq = LIVE_FREQ));
  const int64_t spent_ns = burn_first(600);
  const cpuprof_profile *slow = stop_titled("slow");
  const cpuprof_profile *fast = stop_titled("fast");
  assert_weight(slow, spent_ns, .function = "burn_first");
  assert_weight(fast, spent_ns, .function = "burn_first");
  assert_int_equal(info_of(slow)->freq_asked, 50);
  assert_in_range(info_of(slow)->freq_achieved, 20, 60);
  assert_int_equal(info_of(fast)->freq_asked, LIVE_FREQ);
  const bool has_perf = strcmp(info_of(fast)->clock, "perf") == 0;
  assert_in_range(info_of(fast)->freq_achieved, has_perf ? 800 : 61, 1300);
}

TEST(a_snapshot_stands_still_while_the_profile_runs_on) {
  assert_ok(start_titled("a", .freq = LIVE_FREQ));
  const int64_t first_ns = burn_first(100);
  const cpuprof_profile *snapshot = snapshot_titled("a");
  const int64_t more_ns = burn_first(100);
  const cpuprof_profile *whole = stop_titled("a");
  assert_weight(snapshot, first_ns, .function = "burn_first");
  assert_weight(whole, first_ns + more_ns, .function = "burn_first");
  assert_int_equal(info_of(snapshot)->start_ns, info_of(whole)->start_ns);
  assert_true(info_of(snapshot)->end_ns < info_of(whole)->end_ns);
}

TEST(starting_a_running_title_changes_nothing) {
  char title[] = "copied";
  assert_ok(start_titled(title, .freq = 500));
  title[0] = '?';
  const int64_t spent_ns = burn_first(60);
  assert_ok(start_titled("other", .freq = 0));
  assert_ok(start_titled("copied", .freq = 10));
  assert_string_equal(info_of(stop_titled(NULL))->title, "other");
  const cpuprof_profile *profile = stop_titled("copied");
  assert_int_equal(info_of(profile)->freq_asked, 500);
  assert_weight(profile, spent_ns, .function = "burn_first");
  assert_status(cpuprof_session_stop("copied", NULL), -ESRCH);
}

TEST(no_title_means_the_last_started_and_an_unknown_one_is_refused) {
  cpuprof_profile *untouched = NULL;
  assert_ok(cpuprof_start(0, 0));
  assert_status(cpuprof_session_stop(NULL, &untouched), -ESRCH);
  const char *const titles[] = {NULL, "a", "b", "c"};
  for (size_t i = 0; i < 4; i++)
    assert_ok(cpuprof_session_start(titles[i], NULL));
  assert_status(cpuprof_session_snapshot("nobody", &untouched), -ESRCH);
  assert_contains(cpuprof_last_error(), "nobody");
  assert_null(untouched);
  assert_status(cpuprof_session_snapshot("a", NULL), -EINVAL);
  assert_ok(cpuprof_session_stop("b", NULL));
  assert_string_equal(info_of(snapshot_titled(""))->title, "c");
  assert_string_equal(info_of(stop_titled(""))->title, "c");
  assert_string_equal(info_of(stop_titled(NULL))->title, "a");
  const struct cpuprof_info *info = info_of(stop_titled(NULL));
  assert_string_equal(info->title, "");
  assert_int_equal(info->freq_asked, CPUPROF_DEFAULT_FREQ);
  assert_ok(cpuprof_stop(NULL));
}

static int64_t freq_with(const struct cpuprof_options *options) {
  const int result = cpuprof_session_start("a", options);
  return result < 0 ? result : info_of(stop_titled("a"))->freq_asked;
}

TEST(options_may_be_shorter_or_longer_than_ours) {
  struct {
    struct cpuprof_options known;
    uint64_t later;
  } options = {{.size = sizeof options, .freq = 200}, 0};
  assert_int_equal(freq_with(&options.known), 200);
  options.later = 1;
  assert_int_equal(freq_with(&options.known), -E2BIG);
  options.known.size = 0;
  assert_int_equal(freq_with(&options.known), 200);
  options.known.clock = 99;
  assert_int_equal(freq_with(&options.known), -EINVAL);
  options.known.size = offsetof(struct cpuprof_options, clock);
  assert_int_equal(freq_with(&options.known), 200);
  options.known.size = sizeof(size_t);
  assert_int_equal(freq_with(&options.known), CPUPROF_DEFAULT_FREQ);
  options.known.size = 4;
  assert_int_equal(freq_with(&options.known), -EINVAL);
  options.known.size = SIZE_MAX - 3;
  assert_int_equal(freq_with(&options.known), -EINVAL);
  assert_status(start_titled("a", .freq = -1), -EINVAL);
  assert_status(start_titled("a", .freq = 1000001), -EINVAL);
  assert_status(start_titled("a", .reserved = 1), -E2BIG);
}

TEST(titles_are_bounded_in_length_and_number) {
  char title[CPUPROF_MAX_TITLE + 2] = "";
  memset(title, 'x', CPUPROF_MAX_TITLE + 1);
  assert_status(cpuprof_session_start(title, NULL), -EINVAL);
  assert_ok(cpuprof_session_start(title + 1, NULL));
  assert_string_equal(info_of(stop_titled(title + 1))->title, title + 1);
  for (int i = 0; i <= CPUPROF_MAX_SESSIONS; i++) {
    snprintf(title, sizeof title, "%d", i);
    assert_status(cpuprof_session_start(title, NULL), i < CPUPROF_MAX_SESSIONS ? 0 : -ENOSPC);
  }
  assert_ok(cpuprof_session_start("7", NULL));
}

TEST(the_description_agrees_with_the_clocks_the_stacks_and_the_tree) {
  const int64_t before_ns = cpu_clock_ns(CLOCK_REALTIME);
  assert_ok(start_titled("checked", .freq = LIVE_FREQ, .clock = CPUPROF_CLOCK_TIMER));
  const int64_t spent_ns = burn_first(300);
  const cpuprof_profile *profile = stop_titled(NULL);
  const struct cpuprof_info *info = info_of(profile);
  assert_string_equal(info->clock, "timer");
  assert_in_range(info->start_ns, before_ns, info->end_ns - spent_ns);
  assert_true(info->end_ns <= cpu_clock_ns(CLOCK_REALTIME) + NS_PER_MS);
  const struct sum all = sum_all(profile);
  const struct sum unsampled = sum_of(profile, .function = "[unsampled]");
  assert_int_equal(info->samples, all.samples - unsampled.samples);
  assert_int_equal(info->covered_ns, all.weight_ns - unsampled.weight_ns);
  assert_int_equal(info->lost_samples + info->truncated_samples, 0);
  assert_in_range(info->counted_ns, spent_ns * 95 / 100, spent_ns * 120 / 100);
  assert_weight(profile, info->counted_ns, .function = NULL);
  assert_true(info->profiler_ns > 0);
  const struct cpuprof_node *root = NULL;
  assert_ok(cpuprof_profile_tree(profile, CPUPROF_TREE_INVERTED, &root));
  assert_int_equal(root->total_weight, all.weight_ns);
  assert_string_equal(root->children[0]->function, "burn_first");
  assert_contains(root->children[0]->module, "titled_test");
  assert_status(cpuprof_profile_info(NULL, &info), -EINVAL);
}

static int profile_in_child(void) {
  cpuprof_profile *profile = NULL;
  const struct cpuprof_info *info = NULL;
  return cpuprof_session_stop(NULL, NULL) != -ESRCH || start_titled("a", .freq = 300) != 0 ||
         cpuprof_session_stop("a", &profile) != 0 || cpuprof_profile_info(profile, &info) != 0 ||
         info->freq_asked != 300;
}

TEST(a_child_starts_with_no_titled_profile) {
  assert_ok(start_titled("a", .freq = LIVE_FREQ));
  const pid_t child = fork();
  if (child == 0)
    _exit(profile_in_child());
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  const int64_t spent_ns = burn_first(60);
  assert_weight(stop_titled("a"), spent_ns, .function = "burn_first");
}

static atomic_int racer_count, race_faults;

/* Another thread may have stopped a shared title, but never a thread's own. */
static void race_once(const char *title, bool is_shared) {
  int (*const calls[])(const char *, cpuprof_profile **) = {cpuprof_session_snapshot,
                                                            cpuprof_session_stop};
  race_faults += start_titled(title, .freq = is_shared ? 200 : 500) != 0;
  for (size_t i = 0; i < 2; i++) {
    cpuprof_profile *profile = NULL;
    const struct cpuprof_info *info = NULL;
    const int result = calls[i](title, &profile);
    if (result == 0)
      race_faults += cpuprof_profile_info(profile, &info) != 0 || strcmp(info->title, title) != 0;
    else
      race_faults += !is_shared || result != -ESRCH;
    cpuprof_profile_free(profile);
  }
}

static void *race(void *unused) {
  char title[32];
  snprintf(title, sizeof title, "racer %d", racer_count++);
  for (int round = 0; round < 20; round++)
    race_once(round % 2 ? "shared" : title, round % 2);
  return unused;
}

TEST(racing_threads_each_get_the_profile_that_they_name) {
  enum { RACERS = 12 };
  pthread_t threads[RACERS];
  for (int i = 0; i < RACERS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, race, NULL), 0);
  for (int i = 0; i < RACERS; i++)
    pthread_join(threads[i], NULL);
  assert_int_equal(race_faults, 0);
  assert_status(cpuprof_session_stop(NULL, NULL), -ESRCH);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      api_test(overlapping_profiles_hold_only_their_own_stretch),
      api_test(each_profile_keeps_its_own_rate),
      api_test(a_snapshot_stands_still_while_the_profile_runs_on),
      api_test(starting_a_running_title_changes_nothing),
      api_test(no_title_means_the_last_started_and_an_unknown_one_is_refused),
      api_test(options_may_be_shorter_or_longer_than_ours),
      api_test(titles_are_bounded_in_length_and_number),
      api_test(the_description_agrees_with_the_clocks_the_stacks_and_the_tree),
      api_test(a_child_starts_with_no_titled_profile),
      api_test(racing_threads_each_get_the_profile_that_they_name),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
