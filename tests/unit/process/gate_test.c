/* The gate that keeps threads out of our code during a fork. */
#include "base/clock.h"
#include "process/gate.h"
#include "support/unit.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#define BRIEF_NS (5 * NS_PER_MS)
#define AMPLE_NS (60 * NS_PER_S)

TEST(it_admits_nobody_until_every_closer_has_opened_it) {
  struct gate gate = {0};
  assert_true(gate_close(&gate, BRIEF_NS));
  assert_true(gate_close(&gate, BRIEF_NS));
  gate_open(&gate);
  assert_false(gate_try(&gate));
  assert_false(gate_enter_in_time(&gate));
  gate_open(&gate);
  assert_true(gate_try(&gate));
}

TEST(a_closer_gives_up_on_a_visitor_that_stays_but_leaves_it_closed) {
  struct gate gate = {0};
  assert_true(gate_try(&gate));
  assert_false(gate_close(&gate, BRIEF_NS));
  assert_false(gate_try(&gate));
}

TEST(a_child_finds_it_open_and_empty) {
  struct gate gate = {0};
  assert_true(gate_try(&gate));
  assert_false(gate_close(&gate, 0));
  gate_reset(&gate);
  assert_true(gate_enter_in_time(&gate));
  gate_leave(&gate);
  assert_true(gate_close(&gate, 0));
}

static struct gate shared;
static _Atomic int inside, visits;
static _Atomic bool is_over;

static void *visit(void *way) {
  while (!is_over) {
    if (way == NULL)
      gate_enter(&shared);
    else if (!gate_enter_in_time(&shared))
      continue;
    inside++;
    visits++;
    sched_yield();
    inside--;
    gate_leave(&shared);
  }
  return NULL;
}

TEST(nobody_is_inside_while_it_is_closed_and_waiters_go_on_when_it_opens) {
  pthread_t threads[4];
  int intrusions = 0;
  alarm(120);
  for (intptr_t i = 0; i < 4; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, visit, (void *)(i % 2)), 0);
  for (int round = 0; round < 200; round++) {
    intrusions += !gate_close(&shared, AMPLE_NS);
    const int visits_before = visits;
    intrusions += inside;
    usleep(50);
    intrusions += visits - visits_before;
    gate_open(&shared);
    while (visits == visits_before)
      sched_yield();
  }
  is_over = true;
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], NULL);
  assert_int_equal(intrusions, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(it_admits_nobody_until_every_closer_has_opened_it),
      cmocka_unit_test(a_closer_gives_up_on_a_visitor_that_stays_but_leaves_it_closed),
      cmocka_unit_test(a_child_finds_it_open_and_empty),
      cmocka_unit_test(nobody_is_inside_while_it_is_closed_and_waiters_go_on_when_it_opens),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
