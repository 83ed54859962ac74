/* The profile of thread creation. Its counts last as long as the process, so each test has its own
 * creators. */
#include "live/support/live.h"

#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

static void *do_nothing(void *argument) { return argument; }

static int do_nothing_in_c11(void *argument) { return argument != NULL; }

__attribute__((noinline)) static void create_threads(int count, const pthread_attr_t *attributes) {
  pthread_t thread;
  for (int i = 0; i < count; i++)
    if (pthread_create(&thread, attributes, do_nothing, NULL) == 0)
      pthread_join(thread, NULL);
}

/* The threads made under this function, or in all for NULL. -1 on failure. */
static int64_t created_under(const char *function) {
  cpuprof_profile *profile;
  if (cpuprof_snapshot(CPUPROF_THREADCREATE, &profile) < 0)
    return -1;
  const int64_t count = sum_of(profile, .function = function).weight_ns;
  cpuprof_profile_free(profile);
  return count;
}

static void counts_only_while_it_is_on(void **state) {
  (void)state;
  create_threads(2, NULL);
  assert_int_equal(created_under(NULL), 0);
  assert_ok(cpuprof_set_rate(CPUPROF_THREADCREATE, 1));
  create_threads(3, NULL);
  assert_ok(cpuprof_set_rate(CPUPROF_THREADCREATE, 0));
  create_threads(4, NULL);
  assert_int_equal(created_under(__func__), 3);
  assert_int_equal(created_under(NULL), 3); /* not the profiler's own thread */
}

static void stacks_start_at_the_creator(void **state) {
  (void)state;
  thrd_t thread;
  cpuprof_profile *profile;
  const struct cpuprof_table *table;
  assert_ok(cpuprof_set_rate(CPUPROF_THREADCREATE, 1));
  create_threads(7, NULL);
  assert_int_equal(thrd_create(&thread, do_nothing_in_c11, NULL), thrd_success);
  assert_int_equal(thrd_join(thread, NULL), thrd_success);
  assert_ok(cpuprof_snapshot(CPUPROF_THREADCREATE, &profile));
  assert_ok(cpuprof_profile_table(profile, &table));
  assert_string_equal(table->type, "threadcreate");
  assert_string_equal(table->unit, "count");
  assert_int_equal(sum_of(profile, .leaf = "create_threads", .function = __func__).weight_ns, 7);
  assert_int_equal(sum_of(profile, .leaf = __func__).weight_ns, 1);
  assert_int_equal(sum_of(profile, .function = "[truncated]").stacks, 0);
  cpuprof_profile_free(profile);
}

static void failed_creation_is_not_counted(void **state) {
  (void)state;
  pthread_attr_t huge;
  pthread_attr_init(&huge);
  assert_int_equal(pthread_attr_setstacksize(&huge, (size_t)1 << 60), 0);
  assert_ok(cpuprof_set_rate(CPUPROF_THREADCREATE, 1));
  create_threads(1, &huge);
  pthread_attr_destroy(&huge);
  assert_int_equal(created_under(__func__), 0);
}

static void *create_fifty(void *argument) {
  create_threads(50, NULL);
  __asm__ volatile("" ::: "memory");
  return argument;
}

static void concurrent_creators_are_exact(void **state) {
  (void)state;
  pthread_t creators[4];
  assert_ok(cpuprof_set_rate(CPUPROF_THREADCREATE, 1));
  for (int i = 0; i < 4; i++)
    assert_int_equal(pthread_create(&creators[i], NULL, create_fifty, NULL), 0);
  for (int i = 0; i < 4; i++)
    pthread_join(creators[i], NULL);
  assert_int_equal(created_under("create_fifty"), 200);
}

static void forked_child_counts_from_zero(void **state) {
  (void)state;
#ifdef __SANITIZE_THREAD__
  SKIP("ThreadSanitizer ends a child that starts a thread");
#endif
  int status;
  assert_ok(cpuprof_set_rate(CPUPROF_THREADCREATE, 1));
  create_threads(2, NULL);
  const pid_t child = fork();
  if (child == 0) {
    create_threads(5, NULL);
    _exit((int)created_under(NULL));
  }
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_true(WIFEXITED(status));
  assert_int_equal(WEXITSTATUS(status), 5);
  assert_int_equal(created_under(__func__), 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      live_test(counts_only_while_it_is_on),     live_test(stacks_start_at_the_creator),
      live_test(failed_creation_is_not_counted), live_test(concurrent_creators_are_exact),
      live_test(forked_child_counts_from_zero),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
