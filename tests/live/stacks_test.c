/* Stacks are whole through every kind of code. */
#include "live/support/live.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>

static BURNER(burn);

static OWN_FRAME int64_t descend(int levels) {
  volatile int64_t spent_ns = levels > 1 ? descend(levels - 1) : burn(150);
  return spent_ns;
}

/* Profiles a stack that has `levels` frames of descend. */
static OWN_FRAME const cpuprof_profile *profile_descent(int levels, int64_t *spent_ns) {
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  *spent_ns = descend(levels);
  return live_stop();
}

static void the_deepest_stack_is_whole_and_a_deeper_one_keeps_its_innermost_frames(void **state) {
  (void)state;
  int64_t spent_ns;
  const cpuprof_profile *profile = profile_descent(1, &spent_ns);
  int levels = 1 + CPUPROF_MAX_DEPTH - (int)sum_of(profile, .leaf = "burn").max_depth;

  profile = profile_descent(levels, &spent_ns);
  assert_weight(profile, spent_ns, .function = "burn", .under = "descend");
  struct sum sum = sum_of(profile, .leaf = "burn", .root = "_start");
  assert_int_equal(sum.weight_ns, sum_of(profile, .leaf = "burn").weight_ns);
  assert_int_equal(sum.min_depth, CPUPROF_MAX_DEPTH);

  const int deeper[] = {levels + 1, 10 * levels};
  for (size_t i = 0; i < 2; i++) {
    profile = profile_descent(deeper[i], &spent_ns);
    assert_weight(profile, spent_ns, .function = "burn", .under = "descend", .root = "[truncated]");
    sum = sum_of(profile, .leaf = "burn");
    assert_int_equal(sum.min_depth, 1 + CPUPROF_MAX_DEPTH);
    assert_int_equal(sum.max_depth, 1 + CPUPROF_MAX_DEPTH);
  }
}

static uintptr_t module_base(uint64_t address) {
  Dl_info info;
  return dladdr((void *)(uintptr_t)address, &info) ? (uintptr_t)info.dli_fbase : 0;
}

/* Where a sample lands is chance, so this tries until one has landed where `accepts` says. */
static void assert_whole_through(int64_t (*burner)(int), const char *name,
                                 bool (*accepts)(const struct cpuprof_stack *)) {
  for (int round = 0; round < 25; round++) {
    assert_ok(cpuprof_start(LIVE_FREQ, 0));
    int64_t spent_ns = burner(200);
    const cpuprof_profile *profile = live_stop();
    assert_whole(profile);
    assert_weight(profile, spent_ns, .function = name, .under = "main");
    if (sum_of(profile, .function = name, .under = "main", .accepts = accepts).stacks > 0)
      return;
  }
  fail_msg("no sample of %s landed in the code under test", name);
}

static BURNER_OF(burn_through_plt, gnu_get_libc_version);

/* All that burn_through_plt calls in its own module is a PLT entry, and perhaps the clock. */
static bool ends_in_plt(const struct cpuprof_stack *stack) {
  size_t leaf = stack->depth - 1;
  return strcmp(stack->functions[leaf - 1], "burn_through_plt") == 0 &&
         strcmp(stack->functions[leaf], "cpu_clock_ns") != 0 &&
         module_base(stack->addresses[leaf]) == module_base((uintptr_t)burn_through_plt);
}

static void a_stack_is_whole_from_the_plt(void **state) {
  (void)state;
  assert_whole_through(burn_through_plt, "burn_through_plt", ends_in_plt);
}

static void read_clock(void) { cpu_clock_ns(CLOCK_MONOTONIC); }

static BURNER_OF(burn_in_vdso, read_clock);

static bool ends_in_vdso(const struct cpuprof_stack *stack) {
  return module_base(stack->addresses[stack->depth - 1]) == getauxval(AT_SYSINFO_EHDR);
}

static void a_stack_is_whole_from_the_vdso(void **state) {
  (void)state;
  if (getauxval(AT_SYSINFO_EHDR) == 0)
    SKIP("the process has no vDSO");
  assert_whole_through(burn_in_vdso, "burn_in_vdso", ends_in_vdso);
}

static volatile int64_t handler_ns;

static OWN_FRAME void on_signal(int signal) {
  (void)signal;
  handler_ns = burn(200);
}

static OWN_FRAME void assert_whole_through_handler(int flags) {
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = flags};
  assert_int_equal(sigaction(SIGUSR1, &action, NULL), 0);
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  raise(SIGUSR1);
  const cpuprof_profile *profile = live_stop();
  assert_weight(profile, handler_ns, .function = "on_signal",
                .under = "assert_whole_through_handler", .root = "_start");
  assert_whole(profile);
}

static void a_stack_is_whole_through_a_signal_handler(void **state) {
  (void)state;
  assert_whole_through_handler(0);
}

static void a_stack_is_whole_through_a_handler_on_an_alternate_stack(void **state) {
  (void)state;
  static char memory[128 * 1024];
  stack_t alternate = {.ss_sp = memory, .ss_size = sizeof memory}, previous;
  assert_int_equal(sigaltstack(&alternate, &previous), 0);
  assert_whole_through_handler(SA_ONSTACK);
  assert_int_equal(sigaltstack(&previous, NULL), 0);
}

static OWN_FRAME int64_t run_plugin(const char *path, const char *function) {
  void *plugin = dlopen(build_path(path), RTLD_NOW);
  assert_non_null(plugin);
  int64_t (*burner)(int) = (int64_t (*)(int))dlsym(plugin, function);
  int64_t spent_ns = burner ? burner(200) : 0;
  assert_int_equal(dlclose(plugin), 0);
  return spent_ns;
}

/* The loader usually gives the second plugin the addresses of the first. */
static void libraries_loaded_and_unloaded_during_the_run_keep_their_stacks_and_names(void **state) {
  (void)state;
  assert_ok(cpuprof_start(LIVE_FREQ, 0));
  int64_t narrow_ns = run_plugin("tests/live/.libs/plugin_narrow.so", "narrow_run");
  int64_t wide_ns = run_plugin("tests/live/.libs/plugin_wide.so", "wide_run");
  const cpuprof_profile *profile = live_stop();
  assert_weight(profile, narrow_ns, .function = "narrow_burn", .under = "run_plugin",
                .root = "_start");
  assert_weight(profile, wide_ns, .function = "wide_burn", .under = "run_plugin", .root = "_start");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      live_test(the_deepest_stack_is_whole_and_a_deeper_one_keeps_its_innermost_frames),
      live_test(a_stack_is_whole_from_the_plt),
      live_test(a_stack_is_whole_from_the_vdso),
      live_test(a_stack_is_whole_through_a_signal_handler),
      live_test(a_stack_is_whole_through_a_handler_on_an_alternate_stack),
      live_test(libraries_loaded_and_unloaded_during_the_run_keep_their_stacks_and_names),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
