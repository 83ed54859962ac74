/* One of two plugins whose code lies alike but whose frames differ, so that the unwinding rules of
 * one are wrong for the other. */
#include "live/support/burn.h"

static BURNER(narrow_burn);

int64_t narrow_run(int ms) {
  volatile int64_t frame[200];
  frame[0] = narrow_burn(ms);
  return frame[0];
}
