#include "signal/stack.h"

#include "signal/safe_read.h"

#include <signal.h>

static uintptr_t lesser(uintptr_t a, uintptr_t b) { return a < b ? a : b; }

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
  const struct stack_range *range =
      stack_range_holds(&view->own, address) ? &view->own : &view->other;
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

/* Returns the sp from which the thread entered its alternate stack, or 0. It searches from the top
 * for the kernel's signal frame, which it recognizes by a uc_stack that describes this stack. */
static uintptr_t sp_before_alternate_stack(const stack_t *alternate, uintptr_t sp) {
  const uintptr_t top = ((uintptr_t)alternate->ss_sp + alternate->ss_size) & ~(uintptr_t)15;
  const uintptr_t frame_size = machine_register_offset(MACHINE_PC) + 8;
  for (uintptr_t at = top - ((frame_size + 15) & ~(uintptr_t)15); at >= sp && top - at < 32 << 10;
       at -= 16) {
    const ucontext_t *entry = (const ucontext_t *)at;
    if (entry->uc_stack.ss_sp == alternate->ss_sp && entry->uc_stack.ss_size == alternate->ss_size)
      return machine_register(entry, MACHINE_SP);
  }
  return 0;
}

static struct stack_range range_above(uintptr_t sp, uintptr_t top, size_t most) {
  const uintptr_t low = (sp - MACHINE_RED_ZONE) & ~(uintptr_t)15;
  return (struct stack_range){.low = low, .high = low + (lesser(top - low, most) & ~(uintptr_t)15)};
}

struct stack_plan stack_copy_plan(const struct stack_bounds *bounds, const ucontext_t *context) {
  struct stack_plan plan = {{0, 0, 0}, {0, 0, 0}};
  uintptr_t sp = machine_register(context, MACHINE_SP);
  const stack_t *alternate = &context->uc_stack;
  if (sp - (uintptr_t)alternate->ss_sp < alternate->ss_size) {
    const uintptr_t top = (uintptr_t)alternate->ss_sp + alternate->ss_size;
    plan.other = range_above(sp, top, STACK_COPY_OTHER_MAX);
    sp = sp_before_alternate_stack(alternate, sp);
  } else if (sp < bounds->low || sp >= bounds->top) {
    plan.other = range_above(sp, UINTPTR_MAX, STACK_COPY_OTHER_MAX);
  }
  if (sp >= bounds->floor && sp < bounds->top)
    plan.own = range_above(sp, bounds->top + 15, STACK_COPY_MAX - STACK_COPY_OTHER_MAX);
  return plan;
}

void stack_copy_take(struct stack_copy *copy, size_t capacity, const struct stack_plan *plan,
                     const ucontext_t *context) {
  for (unsigned number = 0; number < MACHINE_REGISTERS; number++)
    copy->registers[number] = machine_register(context, number);

  size_t used = 0;
  for (size_t i = 0; i < 2; i++) {
    const struct stack_range *range = i == 0 ? &plan->other : &plan->own;
    uintptr_t low = range->low;
    if (range->high != low && !safe_read_probe(low)) /* the red zone reaches into a guard page */
      low = lesser((low | (MACHINE_PAGE - 1)) + 1, range->high);
    size_t size = lesser(range->high - low, capacity - sizeof *copy - used) & ~(size_t)7;
    if (size != 0)
      size = i == 0 ? safe_read(copy->bytes + used, low, size)
                    : safe_read_own(copy->bytes + used, low, size);
    copy->parts[i].low = low;
    copy->parts[i].size = size;
    used += size;
  }
}

static struct stack_range range_of_part(const struct stack_copy *copy, size_t part, size_t offset) {
  const uintptr_t low = copy->parts[part].low;
  return (struct stack_range){low, low + copy->parts[part].size,
                              (uintptr_t)copy->bytes + offset - low};
}

struct stack_view stack_view_of_copy(const struct stack_copy *copy) {
  return (struct stack_view){.other = range_of_part(copy, 0, 0),
                             .own = range_of_part(copy, 1, copy->parts[0].size)};
}
