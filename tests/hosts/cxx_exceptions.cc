// Eight threads throw through frames with destructors, and allocate all the while.
// A profiler must not disturb the C++ unwinder or the allocator, whose locks are often held.
// expect: exit=0 hot=hot_cxx_exceptions:640
#include "host.h"

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

static NOINLINE void descend(int depth, const std::shared_ptr<int> &token) {
  const std::vector<std::shared_ptr<int>> copies(depth * 8 + 1, token);
  if (depth == 0)
    throw std::runtime_error(std::string(200, 'x'));
  descend(depth - 1, copies.back());
}

HOT void *hot_cxx_exceptions(void *unused) {
  const auto token = std::make_shared<int>(0);
  FOR_CPU_MS(80) {
    try {
      descend(20, token);
      fail("nothing was thrown");
    } catch (const std::runtime_error &error) {
      CHECK(strlen(error.what()) == 200 && token.use_count() == 1, "a destructor was skipped");
    }
  }
  return unused;
}

int main() {
  run_threads(8, hot_cxx_exceptions);
  say("all caught");
}
