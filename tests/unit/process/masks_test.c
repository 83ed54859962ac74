/* The signal mask that the host sees, against the one that the kernel has. No signal is sent. */
#include "process/actions.h"
#include "process/masks.h"
#include "process/profiler.h"
#include "process/self.h"
#include "signal/forward.h"
#include "signal/thread_slot.h"
#include "support/unit.h"

#include <errno.h>

static bool is_held;
static struct thread_slot slot;
static sigset_t none, all, only_sigprof;

bool profiler_is_held(void) { return is_held; }
bool profiler_owns_process(void) { return true; }
bool actions_reveal_ignored_sigprof(void) { return false; }
int actions_watch(int signal) { return signal == SIGPROF ? 0 : -EINVAL; }

static int reset(void **state) {
  (void)state;
  is_held = true;
  host_blocks_sigprof = false;
  forwarding.host_sigprofs = 0;
  slot.yielded = false;
  self.slot = &slot;
  return pthread_sigmask(SIG_SETMASK, &none, NULL);
}

static void change(int how, const sigset_t *set) {
  assert_int_equal(masks_change(pthread_sigmask, how, set, NULL), 0);
}

static bool kernel_blocks(int signal) {
  sigset_t mask;
  assert_int_equal(pthread_sigmask(SIG_BLOCK, NULL, &mask), 0);
  return sigismember(&mask, signal);
}

static bool host_sees_blocked(int signal) {
  sigset_t mask;
  assert_int_equal(masks_change(pthread_sigmask, SIG_BLOCK, NULL, &mask), 0);
  return sigismember(&mask, signal);
}

TEST(without_a_profile_masks_are_real) {
  is_held = false;
  change(SIG_SETMASK, &all);
  assert_true(kernel_blocks(SIGPROF) && host_sees_blocked(SIGPROF));
}

TEST(blocking_everything_leaves_sigprof_open_but_reports_it_blocked) {
  change(SIG_SETMASK, &all);
  assert_true(kernel_blocks(SIGUSR1) && host_sees_blocked(SIGPROF));
  assert_false(kernel_blocks(SIGPROF) || slot.yielded);
  change(SIG_UNBLOCK, &only_sigprof);
  assert_false(host_sees_blocked(SIGPROF));
  assert_true(kernel_blocks(SIGUSR1));
}

TEST(a_saved_mask_restores_what_the_host_saw) {
  sigset_t saved;
  change(SIG_BLOCK, &only_sigprof);
  assert_int_equal(masks_change(pthread_sigmask, SIG_SETMASK, &none, &saved), 0);
  assert_false(host_sees_blocked(SIGPROF));
  change(SIG_SETMASK, &saved);
  assert_true(host_sees_blocked(SIGPROF));
  assert_false(kernel_blocks(SIGPROF));
}

TEST(a_refused_change_changes_nothing) {
  assert_int_equal(masks_change(pthread_sigmask, 99, &all, NULL), EINVAL);
  assert_false(host_sees_blocked(SIGPROF) || kernel_blocks(SIGUSR1));
}

TEST(sigprof_stays_blocked_where_it_really_was_as_in_a_handler) {
  assert_int_equal(pthread_sigmask(SIG_BLOCK, &only_sigprof, NULL), 0);
  change(SIG_SETMASK, &all);
  assert_true(kernel_blocks(SIGPROF));
  assert_int_equal(pthread_sigmask(SIG_SETMASK, &none, NULL), 0); /* the handler returns */
  assert_false(host_sees_blocked(SIGPROF));
}

TEST(a_host_that_uses_sigprof_has_real_masks_and_the_timer_stops_meanwhile) {
  forwarding.host_sigprofs = 1;
  change(SIG_BLOCK, &only_sigprof);
  assert_true(kernel_blocks(SIGPROF) && slot.yielded);
  change(SIG_UNBLOCK, &only_sigprof);
  assert_false(kernel_blocks(SIGPROF) || slot.yielded);
}

TEST(exec_makes_the_mask_real_and_its_failure_undoes_that) {
  change(SIG_SETMASK, &all);
  const unsigned revealed = masks_reveal_for_exec();
  assert_true(kernel_blocks(SIGPROF) && slot.yielded);
  masks_conceal_again(revealed);
  assert_false(kernel_blocks(SIGPROF) || slot.yielded);
  assert_true(host_sees_blocked(SIGPROF));
}

/* The collector looks just between the stop of the timer and the change of the mask. */
static int change_under_review(int how, const sigset_t *set, sigset_t *before) {
  thread_slot_resume_from_outside(&slot, slot.mask_changes);
  return pthread_sigmask(how, set, before);
}

TEST(the_collector_cannot_restart_the_timer_of_a_thread_that_is_blocking_sigprof) {
  const uint32_t seen_earlier = slot.mask_changes;
  forwarding.host_sigprofs = 1;
  assert_int_equal(masks_change(change_under_review, SIG_BLOCK, &only_sigprof, NULL), 0);
  assert_true(slot.yielded);
  thread_slot_resume_from_outside(&slot, seen_earlier);
  assert_true(slot.yielded);
  thread_slot_resume_from_outside(&slot, slot.mask_changes);
  assert_false(slot.yielded);
}

int main(void) {
#define masks_test(test) cmocka_unit_test_setup(test, reset)
  const struct CMUnitTest tests[] = {
      masks_test(without_a_profile_masks_are_real),
      masks_test(blocking_everything_leaves_sigprof_open_but_reports_it_blocked),
      masks_test(a_saved_mask_restores_what_the_host_saw),
      masks_test(a_refused_change_changes_nothing),
      masks_test(sigprof_stays_blocked_where_it_really_was_as_in_a_handler),
      masks_test(a_host_that_uses_sigprof_has_real_masks_and_the_timer_stops_meanwhile),
      masks_test(exec_makes_the_mask_real_and_its_failure_undoes_that),
      masks_test(the_collector_cannot_restart_the_timer_of_a_thread_that_is_blocking_sigprof),
  };
  sigemptyset(&none);
  sigfillset(&all);
  sigemptyset(&only_sigprof);
  sigaddset(&only_sigprof, SIGPROF);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
