/* One of two plugins whose code lies alike but whose frames differ, so that the unwinding rules of
 * one are wrong for the other. */
#include "live/support/burn.h"

static BURNER(wide_burn);

int64_t wide_run(int ms) {
  volatile int64_t frame[3000];
  frame[0] = wide_burn(ms);
  return frame[0];
}
