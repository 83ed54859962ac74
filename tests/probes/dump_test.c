/* Stack dumps of threads in every kind of trouble. */
#include "live/support/live.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

enum { MOST_THREADS = 1000 };

static struct {
  pthread_t threads[MOST_THREADS];
  _Atomic int tids[MOST_THREADS];
  _Atomic int arrived, interruptions;
  int count, gate[2];
  _Atomic bool is_released;
} crowd;

static char text[1 << 20];

static void arrive(void) { crowd.tids[crowd.arrived++] = gettid(); }

FRAME static void *wait_at_gate(void *argument) {
  arrive();
  struct pollfd gate = {.fd = crowd.gate[0], .events = POLLIN};
  while (poll(&gate, 1, -1) < 0)
    crowd.interruptions++;
  return argument;
}

/* Its frame rests on the frame pointer, which /proc does not tell. */
FRAME static void *wait_with_frame_pointer(void *argument) {
  char *volatile room = __builtin_alloca(16 + (size_t)argument);
  room[0] = 0;
  wait_at_gate(NULL);
  KEEP_FRAME();
  return NULL;
}

FRAME static void *spin(void *argument) {
  arrive();
  while (!crowd.is_released)
    continue;
  return argument;
}

static void *block_signals_then(void *routine) {
  const uint64_t all = UINT64_MAX;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
  return ((void *(*)(void *))(uintptr_t)routine)(NULL);
}

/* Without malloc, which may be locked. */
static char state_of(int tid) {
  char line[256];
  snprintf(line, sizeof line, "/proc/self/task/%d/stat", tid);
  const int file = open(line, O_RDONLY | O_CLOEXEC);
  memset(line, 0, sizeof line);
  const bool is_read = file >= 0 && read(file, line, sizeof line - 1) > 0;
  if (file >= 0)
    close(file);
  return (is_read ? strrchr(line, ')') + 2 : "?")[0];
}

/* Returns the thread's id once it has arrived, and is in this state. */
static int crowd_add(void *(*routine)(void *), void *argument, char state) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  const int index = crowd.count++;
  assert_int_equal(pthread_create(&crowd.threads[index], &small, routine, argument), 0);
  pthread_attr_destroy(&small);
  while (crowd.tids[index] == 0 || state_of(crowd.tids[index]) != state)
    usleep(50);
  return crowd.tids[index];
}

static int setup(void **state) {
  memset(&crowd, 0, sizeof crowd);
  return pipe(crowd.gate) ?: live_setup(state);
}

static int teardown(void **state) {
  crowd.is_released = true;
  close(crowd.gate[1]);
  for (int i = 0; i < crowd.count; i++) {
    pthread_join(crowd.threads[i], NULL);
    while (state_of(crowd.tids[i]) != '?')
      usleep(50);
  }
  close(crowd.gate[0]);
  return live_teardown(state);
}

/* The thread's part of `text`. It lasts until the next call. */
static const char *paragraph_of(int tid) {
  static char paragraph[8192];
  snprintf(paragraph, sizeof paragraph, "\nthread %d \"", tid);
  const char *start = strstr(text, paragraph);
  if (start == NULL)
    return "";
  const char *end = strstr(start, "\n\n") ?: start + strlen(start);
  snprintf(paragraph, sizeof paragraph, "%.*s\n", (int)(end - start), start);
  return paragraph;
}

static int dump_all(unsigned limit_ms) {
  return cpuprof_dump_to_buffer(0, limit_ms, text, sizeof text, NULL);
}

static void assert_whole_in(int tid, const char *function) {
  assert_contains(paragraph_of(tid), function);
  if (strstr(paragraph_of(tid), "[truncated]") || strstr(paragraph_of(tid), "unreachable"))
    fail_msg("not whole: %s", paragraph_of(tid));
}

static void own_stack_starts_at_the_caller(void **state) {
  (void)state;
  char expected[64];
  crowd_add(wait_at_gate, NULL, 'S');
  assert_ok(cpuprof_label_set("job", "a\033b"));
  assert_ok(cpuprof_label_set("state", "mine"));
  snprintf(expected, sizeof expected, "dump_test.c:%d\n  #1 ", __LINE__ + 1);
  assert_ok(cpuprof_dump_to_buffer(CPUPROF_ONLY_THIS_THREAD, 0, text, sizeof text, NULL));
  assert_ok(cpuprof_label_set("job", NULL));
  assert_ok(cpuprof_label_set("state", NULL));
  assert_contains(text, "1 thread\n");
  assert_whole_in(gettid(), "#0   own_stack_starts_at_the_caller");
  assert_contains(text, "\" running\n");
  assert_contains(text, "  job: a?b\n");
  assert_contains(text, "  user.state: mine\n");
  if (access(build_path("cpuprof-dwarf"), X_OK) == 0)
    assert_contains(text, expected);
}

static void *label_then_wait(void *argument) {
  pthread_setname_np(pthread_self(), "waiter");
  cpuprof_label_set("job", "idle");
  return wait_at_gate(argument);
}

static void profile_counts_each_thread_once(void **state) {
  (void)state;
  cpuprof_profile *profile;
  const struct cpuprof_table *table;
  crowd_add(label_then_wait, NULL, 'S');
  crowd_add(label_then_wait, NULL, 'S');
  crowd_add(spin, NULL, 'R');
  assert_ok(cpuprof_snapshot(CPUPROF_THREADS, &profile));
  assert_ok(cpuprof_profile_table(profile, &table));
  assert_string_equal(table->type, "threads");
  assert_string_equal(table->unit, "count");
  assert_int_equal(table->total_weight, 4);
  assert_int_equal(sum_of(profile, .function = "wait_at_gate", .thread = "waiter").stacks, 2);
  assert_int_equal(sum_of(profile, .leaf = "spin").stacks, 1);
  assert_int_equal(sum_of(profile, .leaf = __func__).stacks, 1);
  cpuprof_profile_free(profile);
}

static void blocked_thread_is_not_interrupted(void **state) {
  (void)state;
  const int tid = crowd_add(label_then_wait, NULL, 'S');
  assert_ok(dump_all(0));
  assert_whole_in(tid, "wait_at_gate");
  assert_contains(paragraph_of(tid), "\"waiter\" waiting\n  job: idle\n");
  assert_int_equal(crowd.interruptions, 0);
}

static void thousand_threads_are_whole_even_if_half_need_a_signal(void **state) {
  (void)state;
  for (int i = 0; i < MOST_THREADS; i++)
    crowd_add(i % 2 ? wait_with_frame_pointer : wait_at_gate, NULL, 'S');
  assert_ok(dump_all(60000));
  assert_contains(text, "1001 threads\n");
  for (int i = 0; i < MOST_THREADS; i++) {
    assert_whole_in(crowd.tids[i], i % 2 ? "wait_with_frame_pointer" : "wait_at_gate");
    assert_contains(paragraph_of(crowd.tids[i]), "\" waiting\n");
  }
}

static void thread_that_blocks_signals_is_walked_or_says_why_not(void **state) {
  (void)state;
  const int waiter = crowd_add(block_signals_then, (void *)(uintptr_t)wait_at_gate, 'S');
  const int spinner = crowd_add(block_signals_then, (void *)(uintptr_t)spin, 'R');
  assert_ok(dump_all(0));
  assert_whole_in(waiter, "wait_at_gate");
  assert_contains(paragraph_of(spinner), "running\n  unreachable: it blocks signals");
  assert_contains(paragraph_of(spinner), "#0   [unreachable]\n");
}

static void small_buffer_gets_the_beginning_and_the_size(void **state) {
  (void)state;
  size_t needed[2];
  char small[8];
  for (int i = 0; i < 2; i++) {
    volatile int round = i; /* one call, so that both stacks are the same */
    assert_status(cpuprof_dump_to_buffer(0, 0, round ? text : small,
                                         round ? needed[0] : sizeof small, &needed[i]),
                  round ? 0 : -ERANGE);
  }
  assert_string_equal(small, "1 threa");
  assert_contains(cpuprof_last_error(), "the dump needs a buffer of");
  assert_int_equal(needed[0], strlen(text) + 1);
}

static void file_gets_the_text_and_bad_arguments_are_refused(void **state) {
  (void)state;
  assert_ok(cpuprof_dump_to_file(0, 0, "dump"));
  assert_contains(command_output("cat dump"), __func__);
  assert_status(cpuprof_dump_to_file(0, 0, "missing/dump"), -ENOENT);
  assert_status(cpuprof_dump_to_file(0, 0, NULL), -EINVAL);
  assert_status(cpuprof_dump_to_buffer(0, 0, NULL, 1, NULL), -EINVAL);
  assert_status(cpuprof_dump_to_buffer(CPUPROF_ONLY_IN_USE, 0, text, 1, NULL), -EINVAL);
  assert_status(cpuprof_dump(0, 0, NULL), -EINVAL);
}

static void dump_adds_nothing_to_running_profiles(void **state) {
  (void)state;
  const struct cpuprof_options wall = {.size = sizeof wall, .clock = CPUPROF_CLOCK_WALL};
  cpuprof_profile *walled;
  assert_ok(cpuprof_start(0, 0));
  assert_ok(cpuprof_session_start("wall", &wall));
  const int spinner = crowd_add(spin, NULL, 'R');
  const int waiter = crowd_add(wait_with_frame_pointer, NULL, 'S');
  for (int i = 0; i < 5; i++) {
    assert_ok(dump_all(0));
    assert_whole_in(spinner, "spin");
    assert_whole_in(waiter, "wait_with_frame_pointer");
    usleep(20000);
  }
  assert_ok(cpuprof_session_stop("wall", &walled));
  assert_true(sum_of(walled, .function = "wait_with_frame_pointer").weight_ns > 0);
  cpuprof_profile_free(walled);
  const cpuprof_profile *cpu = live_stop();
  assert_true(sum_of(cpu, .function = "spin").weight_ns > 0);
  assert_true(sum_of(cpu, .function = "wait_with_frame_pointer").samples < 5);
}

/* For scenes that leave a process unusable. The child's status is the scene's result. */
static void assert_scene(bool (*scene)(void)) {
  int status;
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool passed = scene();
    _exit(passed ? 0 : 1 + (write(STDERR_FILENO, text, strlen(text)) < 0));
  }
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

static bool shows(int tid, const char *part) { return strstr(paragraph_of(tid), part) != NULL; }

static ssize_t stall_in_write(void *cookie, const char *bytes, size_t size) {
  (void)bytes;
  wait_at_gate(cookie);
  return (ssize_t)size;
}

/* malloc_stats prints while it holds the lock of the first arena, which is the main thread's. */
static void *hold_libc_locks(void *argument) {
  flockfile(stdout);
  flockfile(stderr);
  stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = stall_in_write});
  setvbuf(stderr, NULL, _IONBF, 0);
  malloc_stats();
  return argument;
}

static bool start_stuck(void *(*routine)(void *), int arrivals) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, routine, NULL) != 0)
    return false;
  for (int i = 0; i < arrivals; i++)
    while (crowd.tids[i] == 0 || state_of(crowd.tids[i]) != 'S')
      usleep(1000);
  return true;
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock_mutex(void) { pthread_mutex_lock(&mutex); }

FRAME static void *deadlock(void *argument) {
  lock_mutex();
  arrive();
  lock_mutex();
  return argument;
}

static bool deadlocked_scene(void) {
  return cpuprof_dump_prepare() == 0 && start_stuck(deadlock, 1) &&
         start_stuck(hold_libc_locks, 2) && cpuprof_dump_to_file(0, 0, "dump") == 0 &&
         dump_all(0) == 0 && shows(crowd.tids[0], "deadlock") &&
         shows(crowd.tids[1], "malloc_stats");
}

static void works_while_malloc_and_stdio_are_locked(void **state) {
  (void)state;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  SKIP("under a sanitizer, malloc is not libc's");
#endif
  assert_scene(deadlocked_scene);
}

static void *fork_for_ever(void *argument) {
  while (crowd.arrived == 0) /* until malloc is locked */
    usleep(1000);
  arrive();
  if (fork() == 0)
    _exit(0);
  return argument;
}

static bool stuck_fork_scene(void) {
  if (cpuprof_dump_prepare() != 0 || !start_stuck(fork_for_ever, 0) ||
      !start_stuck(hold_libc_locks, 2))
    return false;
  usleep(100000); /* fork may have slept once before, while the collector finished a pass */
  return dump_all(50) == -ETIMEDOUT && strstr(cpuprof_last_error(), "ran out of time") != NULL;
}

static void time_limit_holds_when_fork_is_stuck(void **state) {
  (void)state;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  SKIP("under a sanitizer, malloc is not libc's");
#endif
  assert_scene(stuck_fork_scene);
}

static void dump_works_after_others_ran_out_of_time(void **state) {
  (void)state;
  const int spinner = crowd_add(spin, NULL, 'R');
  for (unsigned limit_ms = 1; limit_ms < 6; limit_ms++) {
    const int result = dump_all(limit_ms);
    assert_true(result == 0 || result == -ETIMEDOUT);
  }
  assert_ok(dump_all(0));
  assert_whole_in(spinner, "spin");
  assert_string_equal(command_output("ls /proc/$PPID/task | wc -l"), "2\n"); /* none of ours */
}

FRAME static void *outlive_main(void *argument) {
  (void)argument;
  while (state_of(getpid()) != 'Z')
    usleep(1000);
  const bool passed = dump_all(0) == 0 && shows(getpid(), "\" ended\n  #0   [ended]") &&
                      shows(gettid(), "#0   outlive_main");
  _exit(passed ? 0 : 1 + (write(STDERR_FILENO, text, strlen(text)) < 0));
}

static bool ended_main_scene(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, outlive_main, NULL) == 0)
    pthread_exit(NULL);
  return false;
}

static void main_thread_that_has_ended_is_listed(void **state) {
  (void)state;
  assert_scene(ended_main_scene);
}

#define dump_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void) {
  const struct CMUnitTest tests[] = {
      dump_test(main_thread_that_has_ended_is_listed),
      dump_test(works_while_malloc_and_stdio_are_locked),
      dump_test(time_limit_holds_when_fork_is_stuck),
      dump_test(own_stack_starts_at_the_caller),
      dump_test(profile_counts_each_thread_once),
      dump_test(blocked_thread_is_not_interrupted),
      dump_test(thousand_threads_are_whole_even_if_half_need_a_signal),
      dump_test(thread_that_blocks_signals_is_walked_or_says_why_not),
      dump_test(small_buffer_gets_the_beginning_and_the_size),
      dump_test(file_gets_the_text_and_bad_arguments_are_refused),
      dump_test(dump_adds_nothing_to_running_profiles),
      dump_test(dump_works_after_others_ran_out_of_time),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
