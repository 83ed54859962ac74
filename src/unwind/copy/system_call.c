#include "unwind/copy/system_call.h"

#include "unwind/copy/call_site.h"

#include <string.h>

enum { MOST_FRAME_WORDS = 2048, MOST_WALKS = 64 };

struct search {
  struct copy_walk *walk;
  const struct still_stack *stack;
  struct code_finder code;
  int walks;
};

/* A function as it is mapped. */
struct function_place {
  struct code_place place;
  uintptr_t start, limit;
};

static bool find_function(const struct search *search, uintptr_t address,
                          struct function_place *function) {
  struct code_place *place = &function->place;
  const struct cfi *cfi = &search->walk->cfi;
  if (!search->code.find(search->code.context, address, place) || place->rules == NULL ||
      !file_rules_find_row(place->rules, place->link_address, &search->walk->cfi))
    return false;
  function->start = address - (place->link_address - cfi->function_start);
  function->limit = function->start + cfi->function_size;
  return true;
}

/* Sets *target to the function that the call before this address names, or else to 0. */
static bool follows_call(const struct search *search, uintptr_t return_address, uintptr_t *target) {
  struct code_place place;
  *target = 0;
  if (!search->code.find(search->code.context, return_address - 1, &place) || place.rules == NULL)
    return false;
  const struct call_site site = call_site_before(place.rules, place.link_address + 1);
  const uintptr_t address = return_address - 1 - place.link_address + site.target;
  if (site.kind == CALL_DIRECT)
    *target = address;
  else if (site.kind == CALL_BY_SLOT)
    search->stack->read_word(search->stack->context, address, target);
  return site.kind != CALL_NONE;
}

/* Whether the function at `from` can have ended with a jump to `to`. */
static bool may_jump_to(const struct search *search, uintptr_t from, uintptr_t to) {
  struct function_place function;
  if (!find_function(search, from, &function))
    return false;
  const uint64_t bias = from - function.place.link_address;
  return call_site_jumps_to(function.place.rules, function.start - bias, function.limit - bias,
                            to - bias);
}

static bool calls_agree(const struct search *search) {
  const struct copy_walk *walk = search->walk;
  for (size_t i = 1; i < walk->depth; i++) {
    struct function_place callee;
    uintptr_t target;
    if (!follows_call(search, frame_address(walk->frames[i]) + 1, &target))
      return false;
    if (target != 0 && find_function(search, frame_address(walk->frames[i - 1]), &callee) &&
        target != callee.start && !may_jump_to(search, target, callee.start))
      return false;
  }
  return true;
}

/* From the return address in words[slot]. `record` is the index that fp points to, or 0. */
static bool walks_from(struct search *search, size_t slot, size_t record) {
  const struct still_stack *stack = search->stack;
  struct stack_copy copy = {.bytes = (const uint8_t *)(stack->words + slot + 1),
                            .size = stack->size - 8 * (slot + 1),
                            .reaches_end = stack->reaches_end};
  all_registers_set(&copy.registers, MACHINE_PC, stack->words[slot] - 1);
  all_registers_set(&copy.registers, MACHINE_SP, stack->low + 8 * (slot + 1));
  if (record != 0)
    all_registers_set(&copy.registers, MACHINE_FP, stack->low + 8 * record);
  search->walks++;
  copy_walk(search->walk, &copy, search->code);
  return search->walk->end == COPY_WHOLE && search->walk->depth < WALK_MAX_DEPTH &&
         calls_agree(search);
}

/* If fp is still in its register, any frame record above the frame that needs it may be the one. */
static bool is_live(struct search *search, size_t slot) {
  const struct still_stack *stack = search->stack;
  if (walks_from(search, slot, 0))
    return true;
  if (search->walk->end != COPY_NEEDS_FP)
    return false;
  const size_t first = (search->walk->sps[search->walk->depth - 1] - stack->low) / 8;
  uintptr_t target;
  for (size_t record = first; record < first + MOST_FRAME_WORDS && record + 1 < stack->size / 8 &&
                              search->walks < MOST_WALKS;
       record++)
    if (follows_call(search, stack->words[record + 1], &target) && walks_from(search, slot, record))
      return true;
  return false;
}

static bool enters_kernel(const struct search *search, uintptr_t start,
                          struct function_place *function) {
  return find_function(search, start, function) &&
         call_site_enters_kernel(function->place.rules, function->place.link_address,
                                 function->place.link_address + (function->limit - start));
}

/* On aarch64 the innermost return address is in a register, so there is nothing to find. */
bool system_call_find(struct copy_walk *walk, const struct still_stack *stack,
                      struct code_finder code) {
  struct search search = {walk, stack, code, 0};
  for (size_t slot = 0; !MACHINE_HAS_LR && slot < stack->size / 8 && search.walks < MOST_WALKS;
       slot++) {
    struct function_place wrapper;
    uintptr_t target;
    if (!follows_call(&search, stack->words[slot], &target) || target == 0 ||
        !enters_kernel(&search, target, &wrapper) || !is_live(&search, slot))
      continue;
    memmove(walk->frames + 1, walk->frames, walk->depth++ * sizeof *walk->frames);
    walk->frames[0] = target | (uint64_t)wrapper.place.module_id << FRAME_MODULE_SHIFT;
    return true;
  }
  return false;
}
