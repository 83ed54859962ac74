/* The C++ wrapper, built as C++11 without exceptions. */
#include <cpuprof/cpuprof.hpp>

#include "live/support/burn.h"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <unistd.h>
#include <utility>

extern "C" {
#include "support/unit.h"
}

static void burn(int ms) {
  const int64_t end_ns = cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * NS_PER_MS;
  while (cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
    for (int i = 0; i < 50000; i++)
      burn_step();
}

TEST(a_scope_hands_over_its_profile_once) {
  cpuprof::scoped_profile scope(std::string("a temporary that is copied").c_str());
  assert_int_equal(scope.status(), 0);
  burn(100);
  cpuprof::profile profile = scope.snapshot();
  assert_true(profile.stack_count() > 0);
  cpuprof::profile stopped = scope.stop();
  const cpuprof_profile *handle = stopped.get();
  profile = std::move(stopped);
  assert_ptr_equal(profile.get(), handle);
  assert_string_equal(profile.info()->title, "a temporary that is copied");
  assert_true(profile.tree()->total_weight > 50 * NS_PER_MS);
  assert_int_equal(profile.with_type("samples").tree()->total_weight, profile.info()->samples);
  assert_non_null(profile.stack(0));
  assert_null(profile.stack(profile.stack_count()));
  assert_null(scope.stop().get());
  assert_null(cpuprof::profile().info());
}

TEST(the_end_of_a_scope_stops_its_own_profile_and_saves_it) {
  char path[] = "cxx_test-XXXXXX";
  close(mkstemp(path));
  unlink(path);
  {
    std::string changing(path);
    const cpuprof::scoped_profile saved("saved", changing.c_str());
    changing.assign(changing.size(), '/');
    const cpuprof::scoped_profile nameless(nullptr);
    assert_int_equal(cpuprof_session_start("other", nullptr), 0);
  }
  assert_int_equal(unlink(path), 0);
  assert_int_equal(cpuprof_session_stop("other", nullptr), 0);
  assert_int_equal(cpuprof_session_stop(nullptr, nullptr), -ESRCH);
}

TEST(a_scope_that_failed_to_start_stops_nothing) {
  cpuprof_options options = {};
  options.freq = -1;
  assert_int_equal(cpuprof_session_start("a", nullptr), 0);
  assert_int_equal(cpuprof::scoped_profile("a", nullptr, &options).status(), -EINVAL);
  assert_int_equal(cpuprof::scoped_profile("a", std::string(5000, 'x').c_str()).status(),
                   -ENAMETOOLONG);
  assert_int_equal(cpuprof_session_stop("a", nullptr), 0);
}

TEST(a_scoped_label_restores_the_earlier_value) {
  const std::string huge(CPUPROF_MAX_LABEL_BYTES, 'x');
  {
    const cpuprof::scoped_label outer("tenant", "red");
    {
      const cpuprof::scoped_label inner(std::string("tenant").c_str(), "blue");
      assert_string_equal(cpuprof_label_get("tenant"), "blue");
    }
    assert_string_equal(cpuprof_label_get("tenant"), "red");
    assert_int_equal(cpuprof::scoped_label("tenant", huge.c_str()).status(), -ENOSPC);
    assert_int_equal(cpuprof::scoped_label(huge.c_str(), "x").status(), -ENOSPC);
    assert_int_equal(cpuprof::scoped_label(nullptr, "x").status(), -EINVAL);
    assert_string_equal(cpuprof_label_get("tenant"), "red");
  }
  assert_null(cpuprof_label_get("tenant"));
}

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(a_scope_hands_over_its_profile_once),
      cmocka_unit_test(the_end_of_a_scope_stops_its_own_profile_and_saves_it),
      cmocka_unit_test(a_scope_that_failed_to_start_stops_nothing),
      cmocka_unit_test(a_scoped_label_restores_the_earlier_value),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
