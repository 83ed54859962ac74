/* A library whose time goes to an exported function, a static one, or the choice of an IFUNC. */
#include "live/support/burn.h"

#ifndef HOT
#define HOT hot
#endif

BURNER(HOT);
static BURNER(hidden);
static BURNER(hidden_too);
static BURNER(copy_wide);
static BURNER(copy_narrow);

static volatile int is_wide = 1;

__attribute__((used)) static __typeof__(HOT) *choose_copy(void) {
  return is_wide ? copy_wide : copy_narrow;
}
int64_t copy(int ms) __attribute__((ifunc("choose_copy")));

OWN_FRAME int64_t call_exported(int ms) { return HOT(ms) + 1; }
OWN_FRAME int64_t call_static(int ms) { return hidden(ms / 2) + hidden_too(ms / 2); }
OWN_FRAME int64_t call_ifunc(int ms) { return copy(ms) + 1; }
