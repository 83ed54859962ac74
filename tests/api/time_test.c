/* Times of samples, spans, the flight recorder, and profiles of slow spans alone. */
#include "api/support.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static BURNER(burn_early);
static BURNER(burn_late);

static int64_t now_ns(void) { return cpu_clock_ns(CLOCK_REALTIME); }

static const struct cpuprof_span *span_at(const cpuprof_profile *profile, size_t index) {
  const struct cpuprof_span *span = NULL;
  assert_ok(cpuprof_profile_span(profile, index, &span));
  assert_non_null(span);
  return span;
}

static int64_t count_spans(const cpuprof_profile *profile, const char *name) {
  int64_t count = 0;
  for (size_t i = 0; i < cpuprof_profile_span_count(profile); i++)
    count += strcmp(span_at(profile, i)->name, name) == 0 ? span_at(profile, i)->count : 0;
  return count;
}

static bool has_function(const cpuprof_profile *profile, size_t index, const char *function) {
  const struct cpuprof_stack *stack = NULL;
  assert_ok(cpuprof_profile_stack(profile, index, &stack));
  assert_non_null(stack);
  for (size_t i = 0; i < stack->depth; i++)
    if (strcmp(stack->functions[i], function) == 0)
      return true;
  return false;
}

/* Every event of the function lies in the range, on this thread, and together they are all of it.
 */
static void assert_events(const cpuprof_profile *profile, const char *function, int64_t since_ns,
                          int64_t until_ns) {
  int64_t weight_ns = 0, last_ns = 0;
  for (size_t i = 0; i < cpuprof_profile_event_count(profile); i++) {
    const struct cpuprof_event *event = NULL;
    assert_ok(cpuprof_profile_event(profile, i, &event));
    assert_non_null(event);
    assert_true(event->time_ns >= last_ns);
    last_ns = event->time_ns;
    if (!has_function(profile, event->stack, function))
      continue;
    assert_in_range(event->time_ns - event->spread_ns, since_ns - NS_PER_MS, until_ns + NS_PER_MS);
    assert_in_range(event->time_ns, since_ns - NS_PER_MS, until_ns + NS_PER_MS);
    assert_int_equal(event->thread_id, syscall(SYS_gettid));
    weight_ns += event->weight;
  }
  assert_true(weight_ns > 0);
  assert_int_equal(weight_ns, sum_of(profile, .function = function).weight_ns);
}

OWN_FRAME static int64_t nap(int ms) {
  const int64_t began_ns = now_ns();
  struct timespec left = {0, ms * NS_PER_MS};
  while (nanosleep(&left, &left) != 0)
    continue;
  return now_ns() - began_ns;
}

TEST(each_sample_has_its_time_and_thread_on_both_clocks_and_in_a_file) {
  assert_ok(start_titled("plain", .freq = LIVE_FREQ));
  assert_ok(start_titled("cpu", .freq = LIVE_FREQ, .keep_time = 1));
  assert_ok(start_titled("wall", .freq = 200, .clock = CPUPROF_CLOCK_WALL, .keep_time = 1));
  const int64_t began_ns = now_ns();
  burn_early(80);
  const int64_t napped_ns = now_ns();
  nap(250);
  const int64_t woke_ns = now_ns();
  burn_late(80);
  const int64_t ended_ns = now_ns();
  assert_events(stop_titled("wall"), "nap", napped_ns, woke_ns);
  assert_ok(cpuprof_profile_save(stop_titled("cpu"), "cpu.prof"));
  cpuprof_profile *loaded;
  assert_ok(cpuprof_profile_load("cpu.prof", &loaded));
  assert_events(loaded, "burn_early", began_ns, napped_ns);
  assert_events(loaded, "burn_late", woke_ns, ended_ns);
  cpuprof_profile_free(loaded);
  assert_status(cpuprof_profile_event(stop_titled("plain"), 0, &(const struct cpuprof_event *){0}),
                -ERANGE);
  assert_contains(cpuprof_last_error(), "keep_time");
}

TEST(spans_nest_and_misuse_is_an_error) {
  char name[200];
  memset(name, 'x', sizeof name - 1);
  name[sizeof name - 1] = '\0';
  assert_status(cpuprof_span_end(), -ESRCH);
  assert_ok(cpuprof_span_begin("before the start"));
  assert_ok(start_titled("a", .keep_time = 1));
  assert_status(cpuprof_span_begin(NULL), -EINVAL);
  assert_status(cpuprof_span_begin(""), -EINVAL);
  assert_ok(cpuprof_span_begin("outer"));
  assert_ok(cpuprof_span_begin(name));
  const int64_t napped_ns = nap(5);
  for (int i = 0; i < 3; i++)
    assert_ok(cpuprof_span_end());
  assert_status(cpuprof_span_end(), -ESRCH);
  const cpuprof_profile *profile = stop_titled("a");
  assert_int_equal(cpuprof_profile_span_count(profile), 2);
  const struct cpuprof_span *outer = span_at(profile, 0), *inner = span_at(profile, 1);
  assert_string_equal(outer->name, "outer");
  assert_int_equal(strlen(inner->name), CPUPROF_MAX_SPAN_NAME);
  assert_true(outer->begin_ns <= inner->begin_ns && inner->end_ns <= outer->end_ns);
  assert_true(inner->end_ns - inner->begin_ns >= napped_ns - NS_PER_MS / 10);
  assert_false(outer->is_unfinished);
}

TEST(spans_that_nest_too_deep_are_left_out_and_the_profile_says_so) {
  assert_ok(start_titled("a", .keep_time = 1));
  for (int i = 0; i < 1000; i++)
    assert_ok(cpuprof_span_begin("deep"));
  for (int i = 0; i < 1000; i++)
    assert_ok(cpuprof_span_end());
  assert_status(cpuprof_span_end(), -ESRCH);
  const cpuprof_profile *profile = stop_titled("a");
  assert_int_equal(count_spans(profile, "deep"), CPUPROF_MAX_SPAN_DEPTH);
  assert_ok(cpuprof_profile_save(profile, "table.txt"));
  assert_contains(command_output("cat table.txt"), "nested more than 32 deep");
}

enum { FLOOD = 200000 };

static int64_t flood_and_leave_one_open(int unused) {
  for (int i = 0; i < FLOOD; i++) {
    cpuprof_span_begin(i % 4 == 0 ? "get" : "put");
    cpuprof_span_end();
  }
  return cpuprof_span_begin("abandoned") + unused;
}

TEST(a_flood_of_spans_is_counted_exactly_and_open_ones_are_unfinished) {
  assert_ok(start_titled("a", .freq = LIVE_FREQ, .keep_time = 1));
  struct worker worker = {.name = "worker", .burner = flood_and_leave_one_open};
  worker_start(&worker);
  worker_release(&worker);
  flood_and_leave_one_open(0);
  worker_join(&worker);
  const cpuprof_profile *profile = snapshot_titled("a");
  assert_int_equal(count_spans(profile, "get"), FLOOD / 2);
  assert_int_equal(count_spans(profile, "put"), FLOOD / 2 * 3);
  assert_int_equal(count_spans(profile, "abandoned"), 2);
  assert_true(cpuprof_profile_span_count(profile) < FLOOD / 2);
  assert_int_equal(info_of(profile)->lost_samples, 0);
  for (size_t i = 0; i < cpuprof_profile_span_count(profile); i++)
    assert_int_equal(span_at(profile, i)->is_unfinished, span_at(profile, i)->name[0] == 'a');
  assert_ok(cpuprof_span_end());
  assert_int_equal(count_spans(stop_titled("a"), "abandoned"), 2);
}

/* A new thread sends this many singly, however brief they are. */
enum { COUNT = 1500, SLACK_NS = 50000 };
static int64_t before_ns[COUNT + 1];

static int64_t mark_closely(int unused) {
  for (int i = 0; i < COUNT; i++) {
    before_ns[i] = now_ns();
    cpuprof_span_begin("brief");
    while (now_ns() < before_ns[i] + 1500)
      continue;
    cpuprof_span_end();
  }
  return before_ns[COUNT] = now_ns() + unused;
}

TEST(spans_that_follow_closely_have_true_times) {
  assert_ok(start_titled("a", .keep_time = 1));
  struct worker worker = {.name = "worker", .burner = mark_closely};
  worker_start(&worker);
  worker_release(&worker);
  worker_join(&worker);
  const cpuprof_profile *profile = stop_titled("a");
  assert_int_equal(cpuprof_profile_span_count(profile), COUNT);
  int near_count = 0;
  for (int i = 0; i < COUNT; i++)
    near_count += llabs(span_at(profile, (size_t)i)->end_ns - before_ns[i + 1]) < SLACK_NS;
  assert_true(near_count > COUNT * 9 / 10);
}

static int end_inherited_span(int64_t forked_ns) {
  cpuprof_profile *profile;
  const struct cpuprof_span *span;
  return start_titled("child", .keep_time = 1) != 0 || cpuprof_span_end() != 0 ||
         cpuprof_span_end() != -ESRCH || cpuprof_session_stop("child", &profile) != 0 ||
         cpuprof_profile_span_count(profile) != 1 || cpuprof_profile_span(profile, 0, &span) != 0 ||
         span->thread_id != getpid() || span->begin_ns < forked_ns - NS_PER_MS;
}

TEST(a_forked_child_has_only_the_open_spans_and_they_begin_again) {
  assert_ok(start_titled("a", .keep_time = 1));
  flood_and_leave_one_open(0);
  nap(10);
  const int64_t forked_ns = now_ns();
  const pid_t child = fork();
  if (child == 0)
    _exit(end_inherited_span(forked_ns));
  assert_ok(cpuprof_span_end());
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

/* A busy machine may make any request slow, so the threshold is far above their work. */
TEST(a_profile_of_slow_spans_has_all_of_those_and_nothing_else) {
  assert_ok(start_titled("cpu", .freq = LIVE_FREQ, .slower_than_ms = 400));
  assert_ok(start_titled("wall", .freq = 200, .clock = CPUPROF_CLOCK_WALL, .slower_than_ms = 400));
  burn_early(30);
  for (int i = 0; i < 20; i++) {
    cpuprof_span_begin("request");
    burn_early(2);
    cpuprof_span_end();
  }
  cpuprof_span_begin("request");
  cpuprof_span_begin("part");
  const int64_t spent_ns = burn_late(100);
  cpuprof_span_end();
  const int64_t napped_ns = nap(420);
  assert_weight(snapshot_titled("cpu"), spent_ns, .function = "burn_late"); /* it is still open */
  cpuprof_span_end();
  burn_early(30);
  const cpuprof_profile *cpu = stop_titled("cpu"), *wall = stop_titled("wall");
  assert_weight(cpu, spent_ns, .function = "burn_late");
  assert_in_range(sum_of(wall, .function = "nap").weight_ns, napped_ns * 3 / 4, napped_ns * 5 / 4);
  assert_int_equal(sum_of(cpu, .function = "burn_early").stacks, 0);
  assert_int_equal(sum_of(wall, .function = "burn_early").stacks, 0);
  assert_int_equal(sum_of(cpu, .leaf = "[unsampled]").stacks, 0);
  assert_int_equal(count_spans(cpu, "request"), 21);
}

TEST(the_flight_recorder_has_the_last_stretch_and_nothing_older) {
  assert_status(start_titled("a", .last_ms = UINT32_MAX), -EINVAL);
  assert_ok(start_titled("a", .freq = 200, .clock = CPUPROF_CLOCK_WALL, .last_ms = 500));
  cpuprof_span_begin("old");
  burn_early(50);
  cpuprof_span_end();
  cpuprof_span_begin("long");
  nap(700);
  cpuprof_span_end();
  const cpuprof_profile *profile = snapshot_titled("a");
  const struct cpuprof_info *info = info_of(profile);
  assert_int_equal(info->end_ns - info->start_ns, 500 * NS_PER_MS);
  assert_int_equal(sum_of(profile, .function = "burn_early").stacks, 0);
  assert_in_range(sum_of(profile, .function = "nap").weight_ns, 350 * NS_PER_MS, 530 * NS_PER_MS);
  assert_true(info->covered_ns <= sum_all(profile).weight_ns);
  assert_int_equal(info->samples, sum_all(profile).samples);
  assert_int_equal(cpuprof_profile_span_count(profile), 1);
  assert_string_equal(span_at(profile, 0)->name, "long");
  assert_false(span_at(profile, 0)->is_unfinished);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      api_test(each_sample_has_its_time_and_thread_on_both_clocks_and_in_a_file),
      api_test(spans_nest_and_misuse_is_an_error),
      api_test(spans_that_nest_too_deep_are_left_out_and_the_profile_says_so),
      api_test(a_flood_of_spans_is_counted_exactly_and_open_ones_are_unfinished),
      api_test(spans_that_follow_closely_have_true_times),
      api_test(a_forked_child_has_only_the_open_spans_and_they_begin_again),
      api_test(a_profile_of_slow_spans_has_all_of_those_and_nothing_else),
      api_test(the_flight_recorder_has_the_last_stretch_and_nothing_older),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
