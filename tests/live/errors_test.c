/* Each misuse and each failure gives its documented error, and loses nothing. */
#include "live/support/live.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static BURNER(burn);

static bool disk_is_full;

/* Takes the place of libc's for the library, as filling a real disk needs privileges. */
ssize_t write(int fd, const void *buf, size_t n) {
  struct stat file;
  if (disk_is_full && fd > STDERR_FILENO && fstat(fd, &file) == 0 && S_ISREG(file.st_mode)) {
    errno = ENOSPC;
    return -1;
  }
  return syscall(SYS_write, fd, buf, n);
}

/* Sets a soft limit and returns the old one. */
static rlim_t limit_set(int resource, rlim_t value) {
  struct rlimit limit;
  assert_int_equal(getrlimit(resource, &limit), 0);
  assert_int_equal(setrlimit(resource, &(struct rlimit){value, limit.rlim_max}), 0);
  return limit.rlim_cur;
}

static void a_rate_out_of_range_is_refused(void **state) {
  (void)state;
  const int rates[] = {-1, INT_MIN, 1000001, INT_MAX};
  for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
    cpuprof_profile *profile = NULL;
    assert_status(cpuprof_start(rates[i], 0), -EINVAL);
    assert_status(cpuprof_profile_for(1, rates[i], 0, &profile), -EINVAL);
    assert_null(profile);
  }
  assert_contains(cpuprof_last_error(), "2147483647");
  assert_status(cpuprof_stop(NULL), -ESRCH);
}

static void a_second_start_is_refused_and_the_first_runs_on(void **state) {
  (void)state;
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  int64_t spent_ns = burn(80);
  assert_status(cpuprof_start(LIVE_FREQ, 1), -EBUSY);
  assert_contains(cpuprof_last_error(), "already");
  spent_ns += burn(80);
  assert_weight(live_stop(), spent_ns, .function = "burn");
}

static void a_stop_with_no_start_is_refused_and_writes_nothing(void **state) {
  (void)state;
  cpuprof_profile *profile = NULL;
  assert_status(cpuprof_stop(&profile), -ESRCH);
  assert_null(profile);
  assert_status(cpuprof_stop_to_file("out.prof"), -ESRCH);
  assert_contains(cpuprof_last_error(), "start");
  assert_string_equal(command_output("ls -A"), "");
}

static void an_unwritable_path_is_named_and_sampling_stops_with_the_data_kept(void **state) {
  (void)state;
  command_output("touch file && mkdir folder");
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  int64_t spent_ns = burn(150);
  assert_status(cpuprof_stop_to_file("missing/out.prof"), -ENOENT);
  assert_contains(cpuprof_last_error(), "missing/out.prof");
  burn(100);
  assert_status(cpuprof_stop_to_file("file/out.prof"), -ENOTDIR);
  assert_status(cpuprof_stop_to_file("folder"), -EISDIR);
  assert_weight(live_stop(), spent_ns, .function = "burn");
  assert_string_equal(command_output("ls -A"), "file\nfolder\n");
}

static void a_full_disk_spares_the_old_file_and_a_second_call_saves_everything(void **state) {
  (void)state;
  command_output("echo old >out.folded");
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  burn(100);
  disk_is_full = true;
  int status = cpuprof_stop_to_file("out.folded");
  disk_is_full = false;
  assert_status(status, -ENOSPC);
  assert_contains(cpuprof_last_error(), "No space left");
  assert_string_equal(command_output("ls -A && cat out.folded"), "out.folded\nold\n");
  assert_ok(cpuprof_stop_to_file("out.folded"));
  assert_contains(command_output("cat out.folded"), ";burn ");
  assert_status(cpuprof_stop(NULL), -ESRCH);
}

static void a_write_cut_short_by_the_size_limit_raises_no_signal_and_loses_nothing(void **state) {
  (void)state;
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  int64_t spent_ns = burn(150);
  rlim_t old_limit = limit_set(RLIMIT_FSIZE, 16);
  int status = cpuprof_stop_to_file("out.prof");
  limit_set(RLIMIT_FSIZE, old_limit);
  assert_status(status, -EFBIG);
  assert_weight(live_stop(), spent_ns, .function = "burn");
  assert_string_equal(command_output("ls -A"), "");
}

static void a_start_discards_what_a_failed_write_kept(void **state) {
  (void)state;
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  burn(50);
  assert_status(cpuprof_stop_to_file("missing/out.prof"), -ENOENT);
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  assert_int_equal(sum_of(live_stop(), .function = "burn").stacks, 0);
}

static void a_start_with_no_timer_to_be_had_fails_and_a_later_one_works(void **state) {
  (void)state;
  rlim_t old_limit = limit_set(RLIMIT_SIGPENDING, 0);
  int status = cpuprof_start(LIVE_FREQ, 0);
  limit_set(RLIMIT_SIGPENDING, old_limit);
  assert_status(status, -EAGAIN);
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  int64_t spent_ns = burn(100);
  assert_weight(live_stop(), spent_ns, .function = "burn");
}

static void null_arguments_and_an_index_out_of_range_are_refused(void **state) {
  (void)state;
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  burn(50);
  assert_status(cpuprof_stop_to_file(NULL), -EINVAL);
  const cpuprof_profile *profile = live_stop();
  const struct cpuprof_stack *stack;
  assert_status(cpuprof_profile_stack(profile, cpuprof_profile_stack_count(profile), &stack),
                -ERANGE);
  assert_status(cpuprof_profile_stack(profile, 0, NULL), -EINVAL);
  assert_status(cpuprof_profile_save(profile, NULL), -EINVAL);
  assert_status(cpuprof_profile_save(NULL, "out.prof"), -EINVAL);
  assert_int_equal(cpuprof_profile_stack_count(NULL), 0);
}

static int64_t last_error_length(int ms) {
  (void)ms;
  return (int64_t)strlen(cpuprof_last_error());
}

static void the_last_error_belongs_to_its_thread(void **state) {
  (void)state;
  assert_status(cpuprof_stop(NULL), -ESRCH);
  struct worker other = {.name = "other", .burner = last_error_length};
  worker_start(&other);
  worker_release(&other);
  worker_join(&other);
  assert_int_equal(other.spent_ns, 0);
  assert_true(last_error_length(0) > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      live_test(a_rate_out_of_range_is_refused),
      live_test(a_second_start_is_refused_and_the_first_runs_on),
      live_test(a_stop_with_no_start_is_refused_and_writes_nothing),
      live_test(an_unwritable_path_is_named_and_sampling_stops_with_the_data_kept),
      live_test(a_full_disk_spares_the_old_file_and_a_second_call_saves_everything),
      live_test(a_write_cut_short_by_the_size_limit_raises_no_signal_and_loses_nothing),
      live_test(a_start_discards_what_a_failed_write_kept),
      live_test(a_start_with_no_timer_to_be_had_fails_and_a_later_one_works),
      live_test(null_arguments_and_an_index_out_of_range_are_refused),
      live_test(the_last_error_belongs_to_its_thread),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
