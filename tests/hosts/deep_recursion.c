// Does its work at the bottom of a recursion 5000 calls deep.
// A profiler may cut the stack short, but must keep the sample and its innermost frames, and
// must not take so long over each sample that the program stops making progress.
// expect: exit=0 hot=hot_deep_recursion:800
#include "host.h"

enum { DEPTH = 5000 };

// Returns the number of steps done. Time spent in a signal handler counts but does no steps.
HOT long hot_deep_recursion(long ms) {
  long steps = 0;
  FOR_CPU_MS(ms) {
    spin(1000000);
    steps += 1000000;
  }
  return steps;
}

static NOINLINE long descend(int depth) {
  volatile int marker = depth;
  long steps = depth == 0 ? hot_deep_recursion(700) : descend(depth - 1);
  CHECK(marker == depth, "frame %d was overwritten", depth);
  return steps;
}

int main(void) {
  long shallow_rate = hot_deep_recursion(100) / 100;
  long deep_rate = descend(DEPTH) / 700;
  CHECK(3 * deep_rate > shallow_rate, "work is over three times slower on a deep stack");
  say("returned from depth 5000");
  return 0;
}
