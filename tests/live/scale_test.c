/* Ten times the usual number of threads and libraries, and stacks that hardly ever repeat. */
#include "live/support/live.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { THREAD_COUNT = 2000, BUSY_EVERY = 50, LIBRARY_COUNT = 500, MAZE_DEPTH = 20 };

static BURNER(burn_in_crowd);
static BURNER(burn_in_maze);

static pthread_barrier_t all_alive;
static _Atomic int64_t crowd_ns;

static void *crowd_main(void *is_busy) {
  pthread_barrier_wait(&all_alive);
  if (is_busy != NULL)
    crowd_ns += burn_in_crowd(40);
  pthread_barrier_wait(&all_alive);
  return NULL;
}

static void the_busy_among_two_thousand_threads_are_sampled(void **state) {
  static pthread_t threads[THREAD_COUNT];
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  pthread_barrier_init(&all_alive, NULL, THREAD_COUNT);
  assert_ok(cpuprof_start(LIVE_FREQ, 1));
  for (int i = 0; i < THREAD_COUNT; i++)
    assert_ok(pthread_create(&threads[i], &small, crowd_main, i % BUSY_EVERY ? NULL : state));
  for (int i = 0; i < THREAD_COUNT; i++)
    assert_ok(pthread_join(threads[i], NULL));
  const cpuprof_profile *profile = live_stop();
  pthread_attr_destroy(&small);
  /* Each thread's last stretch, of up to a tick, may go unseen or to its next function. */
  assert_in_range(sum_of(profile, .function = "burn_in_crowd", .under = "crowd_main").weight_ns,
                  crowd_ns * 80 / 100, crowd_ns * 110 / 100);
  assert_int_equal(sum_of(profile, .function = "[lost]").stacks, 0);
}

static void five_hundred_libraries_are_unwound_and_named(void **state) {
  (void)state;
  static void *libraries[LIBRARY_COUNT];
  char text[256];
  snprintf(text, sizeof text, "tee $(seq -f %%g.so %d) <\"$BUILDDIR\"/%s >/dev/null", LIBRARY_COUNT,
           "tests/live/.libs/plugin_wide.so");
  command_output(text);
  for (int i = 0; i < LIBRARY_COUNT; i++) {
    snprintf(text, sizeof text, "./%d.so", i + 1);
    libraries[i] = dlopen(text, RTLD_NOW);
    assert_non_null(libraries[i]);
  }
  int64_t spent_ns = 0;
  assert_ok(cpuprof_start(LIVE_FREQ, 1));
  for (int i = 0; i < LIBRARY_COUNT; i++)
    spent_ns += ((int64_t (*)(int))dlsym(libraries[i], "wide_run"))(4);
  const cpuprof_profile *profile = live_stop();
  assert_weight(profile, spent_ns, .function = "wide_burn", .under = "main");
  assert_true(sum_of(profile, .function = "wide_burn").stacks >= LIBRARY_COUNT / 4);
  for (int i = 0; i < LIBRARY_COUNT; i++)
    dlclose(libraries[i]);
}

/* The bits of `route` choose between two call sites at each level: a million stacks. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static OWN_FRAME int64_t maze_walk(unsigned route, int depth) {
  static int64_t (*volatile const turn)(unsigned, int) = maze_walk;
  if (depth == 0)
    return burn_in_maze(1);
  return route & 1 ? turn(route / 2, depth - 1) + 1 : maze_walk(route / 2, depth - 1) - 1;
}

static void stacks_that_never_repeat_add_up(void **state) {
  (void)state;
  int64_t spent_ns = 0;
  assert_ok(cpuprof_start(CPUPROF_MAX_FREQ, 1));
  for (unsigned route = 0; spent_ns < 800 * NS_PER_MS; route += 2654435761U)
    spent_ns += maze_walk(route, MAZE_DEPTH);
  const cpuprof_profile *profile = live_stop();
  assert_weight(profile, spent_ns, .function = "maze_walk", .under = "main");
  assert_true(sum_of(profile, .function = "maze_walk").stacks >= 60);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      live_test(the_busy_among_two_thousand_threads_are_sampled),
      live_test(five_hundred_libraries_are_unwound_and_named),
      live_test(stacks_that_never_repeat_add_up),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
