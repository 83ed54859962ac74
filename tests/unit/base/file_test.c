#include "base/file.h"
#include "support/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[32];
static struct error error;

static int folder_enter(void **state) {
  (void)state;
  (void)snprintf(folder, sizeof(folder), "file_test.XXXXXX");
  return mkdtemp(folder) != NULL ? chdir(folder) : -1;
}

static int entry_remove(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  return remove(path);
}

/* Fails the test if it left a temporary file. */
static int folder_leave(void **state) {
  (void)state;
  glob_t found;
  const int leftovers = glob(".*.tmp", 0, NULL, &found) != GLOB_NOMATCH;
  globfree(&found);
  return chdir("..") != 0 || nftw(folder, entry_remove, 8, FTW_DEPTH | FTW_PHYS) != 0 || leftovers;
}

static int text_write(const char *path, const char *text) {
  return file_write(path, text, strlen(text), &error);
}

static void assert_holds(const char *path, const char *expected) {
  char text[64];
  assert_int_equal(file_read_small(AT_FDCWD, path, text, sizeof(text)), strlen(expected));
  assert_string_equal(text, expected);
}

static mode_t mode_of(const char *path) {
  struct stat status;
  assert_int_equal(lstat(path, &status), 0);
  return status.st_mode;
}

TEST(a_new_file_obeys_the_umask_and_a_replaced_one_keeps_its_mode) {
  const mode_t old_mask = umask(027);
  assert_int_equal(text_write("out", "the first"), 0);
  umask(old_mask);
  assert_int_equal(mode_of("out") & 0777, 0640);
  assert_int_equal(text_write("out", "second"), 0);
  assert_int_equal(mode_of("out") & 0777, 0640);
  assert_holds("out", "second");
}

TEST(the_longest_name_works_and_a_longer_one_keeps_its_cause) {
  char name[2000] = {0};
  memset(name, 'n', NAME_MAX);
  assert_int_equal(text_write(name, "text"), 0);
  assert_holds(name, "text");
  memset(name, 'n', sizeof(name) - 1);
  assert_int_equal(text_write(name, "text"), -ENAMETOOLONG);
  assert_non_null(strstr(error.text, "n...: File name too long"));
}

TEST(a_bad_path_is_named_with_its_cause_on_one_line) {
  assert_int_equal(text_write("missing/o\nut", "text"), -ENOENT);
  assert_string_equal(error.text, "cannot write missing/o?ut: No such file or directory");
  assert_int_equal(mkdir("folder", 0700), 0);
  assert_int_equal(text_write("folder", "text"), -EISDIR);
  assert_int_equal(text_write("folder/", "text"), -EISDIR);
  assert_int_equal(file_write("", "", 0, NULL), -ENOENT);
}

TEST(a_full_device_is_reported) {
  if (access("/dev/full", W_OK) != 0)
    skip();
  assert_int_equal(text_write("/dev/full", "text"), -ENOSPC);
  assert_string_equal(error.text, "cannot write /dev/full: No space left on device");
}

TEST(a_size_limit_raises_no_signal_and_keeps_the_old_file) {
  assert_int_equal(text_write("out", "old"), 0);
  assert_true(signal(SIGXFSZ, SIG_DFL) != SIG_ERR);
  struct rlimit limit;
  getrlimit(RLIMIT_FSIZE, &limit);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, limit.rlim_max});
  const int result = text_write("out", "more than four bytes");
  setrlimit(RLIMIT_FSIZE, &limit);
  assert_int_equal(result, -EFBIG);
  assert_holds("out", "old");
}

TEST(a_pipe_without_a_reader_neither_hangs_nor_raises_a_signal) {
  assert_int_equal(mkfifo("fifo", 0600), 0);
  assert_int_equal(text_write("fifo", "text"), -ENXIO);
  assert_true(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  close(ends[0]);
  assert_int_equal(file_write_all(ends[1], "text", 4), -EPIPE);
  close(ends[1]);
}

TEST(links_are_followed_even_to_a_file_that_is_not_there_yet) {
  assert_int_equal(mkdir("folder", 0700), 0);
  assert_int_equal(symlink("folder/next", "link"), 0);
  assert_int_equal(symlink("real", "folder/next"), 0);
  assert_int_equal(text_write("link", "text"), 0);
  assert_true(S_ISLNK(mode_of("link")));
  assert_holds("folder/real", "text");
  assert_int_equal(symlink("loop", "loop"), 0);
  assert_int_equal(text_write("loop", "text"), -ELOOP);
}

TEST(an_open_descriptor_is_written_in_its_place) {
  const int fd = open("log", O_WRONLY | O_CREAT, 0600);
  char path[32];
  (void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
  assert_int_equal(file_write_all(fd, "one ", 4), 0);
  assert_int_equal(text_write(path, "two "), 0);
  assert_int_equal(file_write_all(fd, "three", 5), 0);
  close(fd);
  assert_holds("log", "one two three");
}

static char versions[][8] = {"a", "bbb", "ccccccc"};

/* Returns its argument if every write worked and every read saw one whole version. */
static void *version_write(void *version) {
  for (int round = 0; round < 50; round++) {
    char text[32];
    if (file_write("out", version, strlen(version), NULL) != 0 ||
        file_read_small(AT_FDCWD, "out", text, sizeof(text)) <= 0 ||
        strcmp(text, versions[(text[0] - 'a') % 3]) != 0)
      return NULL;
  }
  return version;
}

TEST(concurrent_writers_each_leave_a_whole_file) {
  pthread_t threads[3];
  void *results[3];
  for (int i = 0; i < 3; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, version_write, versions[i]), 0);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], &results[i]);
  assert_true(results[0] != NULL && results[1] != NULL && results[2] != NULL);
}

TEST(a_small_read_stops_at_its_capacity) {
  char text[4];
  assert_int_equal(text_write("out", "abcdef"), 0);
  assert_int_equal(file_read_small(AT_FDCWD, "out", text, sizeof(text)), 3);
  assert_string_equal(text, "abc");
  assert_int_equal(file_read_small(AT_FDCWD, "missing", text, sizeof(text)), -ENOENT);
}

#define folder_test(name) cmocka_unit_test_setup_teardown(name, folder_enter, folder_leave)

int main(void) {
  const struct CMUnitTest tests[] = {
      folder_test(a_new_file_obeys_the_umask_and_a_replaced_one_keeps_its_mode),
      folder_test(the_longest_name_works_and_a_longer_one_keeps_its_cause),
      folder_test(a_bad_path_is_named_with_its_cause_on_one_line),
      folder_test(a_full_device_is_reported),
      folder_test(a_size_limit_raises_no_signal_and_keeps_the_old_file),
      folder_test(a_pipe_without_a_reader_neither_hangs_nor_raises_a_signal),
      folder_test(links_are_followed_even_to_a_file_that_is_not_there_yet),
      folder_test(an_open_descriptor_is_written_in_its_place),
      folder_test(concurrent_writers_each_leave_a_whole_file),
      folder_test(a_small_read_stops_at_its_capacity),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
