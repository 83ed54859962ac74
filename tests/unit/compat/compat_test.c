/* The stand-ins, on any system: they are called directly, or the newer call is refused. */
#include "compat/find_object.h"
#include "support/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

static void *open_plugin(const char *name) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/tests/live/.libs/plugin_%s.so", getenv("BUILDDIR"), name);
  return dlopen(path, RTLD_NOW);
}

static const struct link_map *by_loader(const void *address) {
  const struct link_map *map = NULL;
  return dladdr1(address, &(Dl_info){0}, (void **)&map, RTLD_DL_LINKMAP) != 0 ? map : NULL;
}

static const struct link_map *by_stand_in(const void *address) {
  struct dl_find_object object;
  return stand_in_find_object((void *)address, &object) == 0 ? object.dlfo_link_map : NULL;
}

/* Twice, as the second answer comes from a cache. */
static void expect_agreement(const void *address, bool is_in_module) {
  assert_int_equal(by_loader(address) != NULL, is_in_module);
  assert_ptr_equal(by_stand_in(address), by_loader(address));
  assert_ptr_equal(by_stand_in(address), by_loader(address));
}

TEST(modules_of_the_program_are_found) {
  expect_agreement((const void *)open_plugin, true);
  expect_agreement(gnu_get_libc_version(), true);
  expect_agreement((const void *)getauxval(AT_BASE), true);
  expect_agreement(&(int){0}, false);
  expect_agreement(NULL, false);
  struct dl_find_object object;
  Dl_info info;
  assert_int_equal(stand_in_find_object((void *)gnu_get_libc_version(), &object), 0);
  dladdr(gnu_get_libc_version(), &info);
  assert_ptr_equal(object.dlfo_map_start, info.dli_fbase);
}

TEST(dlopen_and_dlclose_are_followed) {
  for (int i = 0; i < 20; i++) {
    void *narrow = open_plugin("narrow");
    void *wide = open_plugin("wide");
    const void *in_narrow = dlsym(narrow, "narrow_run");
    const void *in_wide = dlsym(wide, "wide_run");
    expect_agreement(in_narrow, true);
    expect_agreement(in_wide, true);
    dlclose(i % 2 ? narrow : wide);
    expect_agreement(in_narrow, i % 2 == 0);
    expect_agreement(in_wide, i % 2 == 1);
    dlclose(i % 2 ? wide : narrow);
    expect_agreement(in_narrow, false);
    expect_agreement(in_wide, false);
  }
}

static _Atomic int rounds_left;

static void *load_and_unload(void *unused) {
  while (atomic_fetch_sub(&rounds_left, 1) > 0)
    dlclose(open_plugin("narrow"));
  return unused;
}

TEST(a_module_stays_found_while_others_come_and_go) {
  void *wide = open_plugin("wide");
  const void *in_wide = dlsym(wide, "wide_run");
  const struct link_map *map = by_loader(in_wide);
  pthread_t thread;
  long wrong = 0;
  rounds_left = 2000;
  pthread_create(&thread, NULL, load_and_unload, NULL);
  for (uintptr_t nowhere = 1; rounds_left > 0; nowhere = nowhere % 5000 + 1)
    wrong += by_stand_in(in_wide) != map || by_stand_in((const void *)(nowhere << 32)) != NULL;
  pthread_join(thread, NULL);
  dlclose(wide);
  assert_int_equal(wrong, 0);
}

/* For the calling thread alone. */
static bool refuse(unsigned call) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) == 0;
}

static struct {
  bool refuses_unshare, could_refuse, has_left;
  int open_count;
} leaving;

static void *leave(void *unused) {
  leaving.could_refuse =
      refuse(SYS_close_range) && (!leaving.refuses_unshare || refuse(SYS_unshare));
  leaving.has_left = compat_leave_descriptors(3);
  leaving.open_count = 0;
  for (int fd = 0; fd < 1000; fd++)
    leaving.open_count += fcntl(fd, F_GETFD) >= 0;
  return unused;
}

TEST(a_thread_gets_its_own_descriptors_without_close_range) {
  pthread_t thread;
  for (int fd = 500; fd < 900; fd++)
    assert_int_equal(dup2(STDERR_FILENO, fd), fd);
  for (int refusals = 0; refusals < 2; refusals++) {
    leaving.refuses_unshare = refusals;
    pthread_create(&thread, NULL, leave, NULL);
    pthread_join(thread, NULL);
    if (!leaving.could_refuse)
      SKIP("no seccomp filter can be installed");
    assert_int_equal(leaving.has_left, !leaving.refuses_unshare);
    assert_true(leaving.has_left ? leaving.open_count == 3 : leaving.open_count >= 403);
    assert_true(fcntl(700, F_GETFD) >= 0);
  }
}

static void *read_count(void *count) { return (void *)(uintptr_t)*(_Atomic unsigned *)count; }

TEST(the_count_of_threads_is_glibcs) {
  _Atomic unsigned *count = compat_find_thread_count();
  pthread_t thread;
  void *meanwhile;
  assert_non_null(count);
  const unsigned before = *count;
  pthread_create(&thread, NULL, read_count, (void *)count);
  pthread_join(thread, &meanwhile);
  assert_int_equal((uintptr_t)meanwhile, before + 1);
}

int main(void) {
  Dl_info libc;
  dladdr(gnu_get_libc_version(), &libc);
  stand_in_prepare(by_loader(gnu_get_libc_version()), libc.dli_fbase);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(modules_of_the_program_are_found),
      cmocka_unit_test(dlopen_and_dlclose_are_followed),
      cmocka_unit_test(a_module_stays_found_while_others_come_and_go),
      cmocka_unit_test(a_thread_gets_its_own_descriptors_without_close_range),
      cmocka_unit_test(the_count_of_threads_is_glibcs)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
