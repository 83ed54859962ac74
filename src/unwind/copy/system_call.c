#include "unwind/copy/system_call.h"

#include "unwind/copy/patterns.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_PUSHES = 5, MOST_WALKS = 128 };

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
  const struct cfi *cfi = &search->walk->space.cfi;
  if (!search->code.find(search->code.context, address, place) || place->rules == NULL ||
      !file_rules_find_entry(place->rules, place->link_address, &search->walk->space.cfi))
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
  const struct call_site site =
      file_rules_call_before(place.rules, place.link_address + 1, &search->walk->space);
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
  return pattern_jumps_to(function.place.rules, function.start - bias, function.limit - bias,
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
                            .has_returned = true,
                            .reaches_end = stack->reaches_end};
  all_registers_set(&copy.registers, MACHINE_PC, stack->words[slot]);
  all_registers_set(&copy.registers, MACHINE_SP, stack->low + 8 * (slot + 1));
  if (record != 0)
    all_registers_set(&copy.registers, MACHINE_FP, stack->low + 8 * record);
  search->walks++;
  copy_walk(search->walk, &copy, search->code);
  const struct copy_walk *walk = search->walk;
  return walk->end == COPY_WHOLE && walk->depth < WALK_MAX_DEPTH &&
         walk->frames[walk->depth - 1] == stack->outer[stack->outer_depth - 1] &&
         walk->sps[walk->depth - 1] == stack->root_sp && calls_agree(search);
}

/* If fp is still in its register, it lies above sp by what the function's prologue has subtracted,
 * and by the few registers that it has pushed. */
static bool is_live(struct search *search, size_t slot) {
  const struct copy_walk *walk = search->walk;
  struct function_place function;
  if (walks_from(search, slot, 0))
    return true;
  if (walk->end != COPY_NEEDS_FP ||
      !find_function(search, frame_address(walk->frames[walk->depth - 1]), &function))
    return false;
  const size_t first = (walk->sps[walk->depth - 1] - search->stack->low +
                        pattern_local_bytes(function.place.rules, walk->space.cfi.function_start)) /
                       8;
  for (size_t record = first; record <= first + MOST_PUSHES; record++)
    if (walks_from(search, slot, record))
      return true;
  return false;
}

/* A function that has been seen far out in the stack is always there, and proves nothing. */
static bool enters_kernel(const struct search *search, uintptr_t start,
                          struct function_place *function) {
  if (!find_function(search, start, function))
    return false;
  for (size_t i = 0; i < search->stack->outer_depth; i++)
    if (frame_address(search->stack->outer[i]) - start < function->limit - start)
      return false;
  return pattern_enters_kernel(function->place.rules, function->place.link_address,
                               function->place.link_address + (function->limit - start));
}

/* Sets *frame to the function that words[slot] would return from. */
static bool is_candidate(struct search *search, size_t slot, uint64_t *frame) {
  struct function_place wrapper;
  uintptr_t target;
  if (!follows_call(search, search->stack->words[slot], &target) || target == 0 ||
      !enters_kernel(search, target, &wrapper) || !is_live(search, slot))
    return false;
  *frame = target | (uint64_t)wrapper.place.module_id << FRAME_MODULE_SHIFT;
  return true;
}

/* A function that enters the kernel may also call another that does. The slot of such a caller is
 * part of the stack that was found first, and no rival to it. */
static bool is_a_caller(const uintptr_t *sps, size_t depth, uintptr_t sp) {
  for (size_t i = 0; i < depth; i++)
    if (sps[i] == sp)
      return true;
  return false;
}

/* On aarch64 the innermost return address is in a register, so there is nothing to find. */
bool system_call_find(struct copy_walk *walk, const struct still_stack *stack,
                      struct code_finder code) {
  struct search search = {walk, stack, code, 0};
  const size_t count = MIN(stack->size, stack->root_sp - stack->low) / 8;
  uintptr_t sps[WALK_MAX_DEPTH];
  size_t found = 0, depth = 0;
  uint64_t frame;
  for (size_t slot = 0; !MACHINE_HAS_LR && slot < count; slot++) {
    if (is_a_caller(sps, depth, stack->low + 8 * (slot + 1)) ||
        !is_candidate(&search, slot, &frame)) {
      if (search.walks > MOST_WALKS)
        return false;
      continue;
    }
    if (depth > 0)
      return false;
    found = slot;
    depth = walk->depth;
    memcpy(sps, walk->sps, depth * sizeof *sps);
  }
  if (depth == 0 || !is_candidate(&search, found, &frame))
    return false;
  memmove(walk->frames + 1, walk->frames, walk->depth++ * sizeof *walk->frames);
  walk->frames[0] = frame;
  return true;
}
