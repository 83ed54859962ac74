#include "signal/stack.h"

#include "signal/safe_read.h"

static bool load_probed(struct stack_view *view, uintptr_t address, uintptr_t *word) {
  const uintptr_t page = address & ~(MACHINE_PAGE - 1);
  if (!view->live || address % 8 != 0 || page == 0 ||
      (page != view->probed_page && !safe_read_probe(page)))
    return false;
  view->probed_page = page;
  *word = *(const uintptr_t *)address;
  return true;
}

bool stack_load(struct stack_view *view, uintptr_t address, uintptr_t *word) {
  const struct stack_range *range = &view->own;
  if (address % 8 != 0 || !stack_range_holds(range, address))
    return load_probed(view, address, word);
  *word = *(const uintptr_t *)(address + range->shift);
  return true;
}

bool stack_load_guess(struct stack_view *view, uintptr_t address, uintptr_t *word) {
  return view->live ? load_probed(view, address, word) : stack_load(view, address, word);
}

/* Lowers bounds->low towards sp, probing each page once in a thread's life. An unreadable page
 * means that the stack ends there, and that whatever lies below is someone else's memory. */
static void widen(struct stack_bounds *bounds, uintptr_t sp) {
  enum { PROBES_PER_SAMPLE = 512 };
  for (int i = 0; i < PROBES_PER_SAMPLE && sp < bounds->low && sp >= bounds->floor; i++) {
    if (safe_read_probe(bounds->low - 1))
      bounds->low = (bounds->low - 1) & ~(MACHINE_PAGE - 1);
    else
      bounds->floor = bounds->low;
  }
}

struct stack_view stack_view_live(struct stack_bounds *bounds, uintptr_t sp) {
  if (UNLIKELY(sp < bounds->low))
    widen(bounds, sp);
  return (struct stack_view){.own = {.low = bounds->low, .high = bounds->top}, .live = true};
}
