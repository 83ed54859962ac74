/* Wall-clock profiles. Their totals are held between two readings of the clock that they measure,
 * so a busy machine moves the bounds with them. */
#include "api/support.h"

#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

enum { IDLE_THREADS = 500, IDLE_STACK_BYTES = 256 * 1024 };

static BURNER(burn);

static int gate[2];
static pthread_t idlers[IDLE_THREADS];
static pthread_barrier_t idlers_ready;
static atomic_int interruptions;

static OWN_FRAME void *wait_at_gate(void *unused) {
  pthread_barrier_wait(&idlers_ready);
  while (poll(&(struct pollfd){.fd = gate[0], .events = POLLIN}, 1, -1) < 0)
    interruptions++;
  return unused;
}

static void idlers_start(int count) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, IDLE_STACK_BYTES);
  assert_int_equal(pipe(gate), 0);
  pthread_barrier_init(&idlers_ready, NULL, count + 1);
  interruptions = 0;
  for (int i = 0; i < count; i++)
    assert_int_equal(pthread_create(&idlers[i], &attributes, wait_at_gate, NULL), 0);
  pthread_barrier_wait(&idlers_ready);
  pthread_attr_destroy(&attributes);
}

static void idlers_end(int count) {
  close(gate[1]);
  for (int i = 0; i < count; i++)
    pthread_join(idlers[i], NULL);
  close(gate[0]);
  pthread_barrier_destroy(&idlers_ready);
}

static int64_t now_ns(void) { return cpu_clock_ns(CLOCK_MONOTONIC); }

static OWN_FRAME void doze(int ms) {
  const int64_t end_ns = now_ns() + ms * NS_PER_MS;
  for (int64_t left_ns = ms * NS_PER_MS; left_ns > 0; left_ns = end_ns - now_ns())
    poll(NULL, 0, (int)(left_ns / NS_PER_MS) + 1);
}

static void expect_near(int64_t weight_ns, int64_t inner_ns, int64_t outer_ns) {
  assert_in_range(weight_ns, inner_ns * 75 / 100, outer_ns * 125 / 100);
}

TEST(running_and_waiting_are_both_weighed_and_told_apart) {
  idlers_start(1);
  const int64_t before_ns = now_ns();
  assert_ok(start_titled("wall", .freq = 200, .clock = CPUPROF_CLOCK_WALL));
  const int64_t started_ns = now_ns();
  burn(300);
  const int64_t burnt_ns = now_ns();
  doze(300);
  const int64_t dozed_ns = now_ns();
  const cpuprof_profile *profile = stop_titled("wall");
  const int64_t after_ns = now_ns();
  idlers_end(1);
  assert_string_equal(info_of(profile)->clock, "wall");
  expect_near(
      sum_of(profile, .function = "burn", .accepts = labelled("state", "running")).weight_ns,
      burnt_ns - started_ns, burnt_ns - before_ns);
  expect_near(
      sum_of(profile, .function = "doze", .accepts = labelled("state", "waiting")).weight_ns,
      dozed_ns - burnt_ns, after_ns - burnt_ns);
  expect_near(sum_of(profile, .function = "wait_at_gate", .accepts = labelled("state", "waiting"))
                  .weight_ns,
              dozed_ns - started_ns, after_ns - before_ns);
  expect_near(sum_all(profile).weight_ns, 2 * (dozed_ns - started_ns), 2 * (after_ns - before_ns));
}

TEST(a_cpu_profile_beside_a_wall_profile_holds_no_waiting) {
  assert_ok(start_titled("wall", .freq = 200, .clock = CPUPROF_CLOCK_WALL));
  assert_ok(start_titled("cpu", .freq = LIVE_FREQ));
  const int64_t spent_ns = burn(150);
  doze(200);
  const cpuprof_profile *cpu = stop_titled("cpu");
  assert_weight(cpu, spent_ns, .function = "burn");
  assert_in_range(sum_of(cpu, .function = "doze").weight_ns, 0, 20 * NS_PER_MS);
  assert_true(sum_of(stop_titled("wall"), .function = "doze").weight_ns > 100 * NS_PER_MS);
}

TEST(a_waiting_thread_keeps_its_labels) {
  assert_ok(cpuprof_label_set("tenant", "red"));
  assert_ok(start_titled("wall", .freq = 200, .clock = CPUPROF_CLOCK_WALL));
  doze(200);
  const cpuprof_profile *profile = stop_titled("wall");
  assert_ok(cpuprof_label_set("tenant", NULL));
  assert_true(sum_of(profile, .function = "doze", .accepts = labelled("tenant", "red")).weight_ns >
              100 * NS_PER_MS);
  assert_int_equal(sum_of(profile, .function = "doze", .accepts = labelled("tenant", "")).stacks,
                   0);
}

TEST(idle_threads_are_counted_without_being_signalled_again_and_again) {
  idlers_start(IDLE_THREADS);
  const int64_t before_ns = now_ns();
  assert_ok(start_titled("wall", .freq = 100, .merge_threads = 1, .clock = CPUPROF_CLOCK_WALL));
  const int64_t started_ns = now_ns();
  doze(1500);
  const int settled = interruptions;
  doze(500);
  const int later = interruptions - settled;
  const int64_t dozed_ns = now_ns();
  const cpuprof_profile *profile = stop_titled("wall");
  const int64_t after_ns = now_ns();
  idlers_end(IDLE_THREADS);
  assert_in_range(settled + later, 0, 3 * IDLE_THREADS);
  assert_in_range(later, 0, IDLE_THREADS / 5);
  expect_near(sum_of(profile, .function = "wait_at_gate").weight_ns / IDLE_THREADS,
              dozed_ns - started_ns, after_ns - before_ns);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      api_test(running_and_waiting_are_both_weighed_and_told_apart),
      api_test(a_cpu_profile_beside_a_wall_profile_holds_no_waiting),
      api_test(a_waiting_thread_keeps_its_labels),
      api_test(idle_threads_are_counted_without_being_signalled_again_and_again),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
