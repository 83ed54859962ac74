/* The mailboxes through which other threads call the collector. */
#include "base/clock.h"
#include "process/collector.h"
#include "process/lifecycle.h"
#include "process/own_thread.h"
#include "support/unit.h"

#include <errno.h>
#include <semaphore.h>
#include <unistd.h>

#define BRIEF_NS (100 * NS_PER_MS)

void lifecycle_run(enum lifecycle_event event) { (void)event; }

/* Longer than any test, so a call that fails to wake the collector hangs. */
int64_t lifecycle_pass(int64_t now_ns) {
  (void)now_ns;
  return 3600 * NS_PER_S;
}

static sem_t entered, released;

static int start(void **state) {
  (void)state;
  alarm(60);
  return sem_init(&entered, 0, 0) || sem_init(&released, 0, 0) || collector_start();
}

static int stop(void **state) {
  (void)state;
  collector_stop();
  return 0;
}

static void note_tid(void *tid) {
  *(int *)tid = gettid();
  errno = EDOM;
}

static void increment(void *count) { ++*(int *)count; }

static void stall(void *unused) {
  (void)unused;
  sem_post(&entered);
  sem_wait(&released);
}

static void *call_stall(void *unused) {
  collector_call(stall, NULL);
  return unused;
}

TEST(a_call_runs_on_the_collector_and_keeps_errno) {
  int tid = 0;
  errno = ERANGE;
  collector_call(note_tid, &tid);
  assert_int_equal(errno, ERANGE);
  assert_int_not_equal(tid, gettid());
  assert_true(own_threads_include(tid));
}

TEST(without_a_collector_the_caller_runs_its_own_call) {
  int tid = 0;
  const uint32_t table = collector_table_number();
  collector_stop();
  collector_call(note_tid, &tid);
  assert_int_equal(tid, gettid());
  assert_int_not_equal(collector_table_number(), table);
}

static void call_again(void *count) { collector_call(increment, count); }

TEST(a_call_may_make_another) {
  int count = 0;
  collector_call(call_again, &count);
  assert_int_equal(count, 1);
}

enum { CALLERS = 40, CALLS = 50 };

static void *call_often(void *count) {
  for (int i = 0; i < CALLS; i++)
    collector_call(increment, count);
  return NULL;
}

TEST(more_callers_than_mailboxes_each_run_once_through_stops_and_starts) {
  pthread_t threads[CALLERS];
  int count = 0;
  for (int i = 0; i < CALLERS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, call_often, &count), 0);
  for (int i = 0; i < CALLERS; i++) {
    collector_stop();
    assert_int_equal(collector_start(), 0);
    pthread_join(threads[i], NULL);
  }
  assert_int_equal(count, CALLERS * CALLS);
}

TEST(a_call_that_times_out_before_its_turn_never_runs) {
  pthread_t thread;
  int late = 0, next = 0;
  assert_int_equal(pthread_create(&thread, NULL, call_stall, NULL), 0);
  sem_wait(&entered);
  assert_false(collector_call_within(increment, &late, BRIEF_NS));
  sem_post(&released);
  pthread_join(thread, NULL);
  collector_call(increment, &next);
  assert_int_equal(late, 0);
  assert_int_equal(next, 1);
}

static _Atomic int discards;

static void count_discard(struct leftover *leftover) {
  (void)leftover;
  discards++;
}

/* On a busy machine the time may run out before the call has begun. It is then tried again. */
static void abandon_running_call(void) {
  do
    assert_false(collector_call_within(stall, NULL, 5 * NS_PER_MS));
  while (sem_clockwait(&entered, CLOCK_MONOTONIC,
                       &(struct timespec){clock_read_ns(CLOCK_MONOTONIC) / NS_PER_S + 3, 0}) != 0);
}

/* There are more rounds than mailboxes, so one that is not freed would end in a hang. */
TEST(a_call_that_times_out_while_running_frees_its_mailbox_and_memory_when_it_ends) {
  for (int round = 0; round < 20; round++) {
    struct leftover leftover = {.discard = count_discard};
    abandon_running_call();
    collector_abandon(&leftover);
    assert_int_equal(discards, round);
    sem_post(&released);
    while (discards == round)
      usleep(100);
  }
}

int main(void) {
#define collector_test(test) cmocka_unit_test_setup_teardown(test, start, stop)
  const struct CMUnitTest tests[] = {
      collector_test(a_call_runs_on_the_collector_and_keeps_errno),
      collector_test(without_a_collector_the_caller_runs_its_own_call),
      collector_test(a_call_may_make_another),
      collector_test(more_callers_than_mailboxes_each_run_once_through_stops_and_starts),
      collector_test(a_call_that_times_out_before_its_turn_never_runs),
      collector_test(a_call_that_times_out_while_running_frees_its_mailbox_and_memory_when_it_ends),
  };
  own_threads_init();
  return cmocka_run_group_tests(tests, NULL, NULL);
}
