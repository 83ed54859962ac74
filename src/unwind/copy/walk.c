#include "unwind/copy/walk.h"

#define FP_BIT (UINT64_C(1) << MACHINE_FP)

struct cursor {
  struct copy_walk *walk;
  const struct stack_copy *copy;
  struct code_finder code;
  struct stack_view view;
  struct all_registers all;
  bool is_interrupted;
  /* A rule follows only pc, sp and fp. A walk that turns out to need more is done over by rows. */
  bool goes_by_rows, needs_rows;
  /* Of the current frame. */
  struct code_place place;
  struct rule rule;
};

static uintptr_t sp_of(const struct cursor *cursor) { return cursor->all.values[MACHINE_SP]; }

/* As in code_map.c, only JIT code with a native callee, or none, is read. */
static struct rule rule_of_jit_code(struct cursor *cursor, uintptr_t address) {
  struct rule_space *space = &cursor->walk->space;
  const size_t depth = cursor->walk->depth;
  if (cursor->code.fetch == NULL ||
      (depth > 0 && frame_module_id(cursor->walk->frames[depth - 1]) == 0))
    return (struct rule){.kind = RULE_GUESS};
  space->cfi.span = (struct span){
      .buffer = space->buffer, .fetch = cursor->code.fetch, .context = cursor->code.context};
  space->epilogue.is_jit = true;
  const bool has_row = epilogue_find_row(&space->epilogue, &space->cfi, address);
  return has_row && cfi_rule(&space->cfi).kind != RULE_COMPLEX ? cfi_rule(&space->cfi)
                                                               : (struct rule){.kind = RULE_GUESS};
}

/* Adds a frame, and finds its rule. False if the address is not one of code. */
static bool enter(struct cursor *cursor, uintptr_t address, uintptr_t sp) {
  struct copy_walk *walk = cursor->walk;
  struct code_place *place = &cursor->place;
  if (!cursor->code.find(cursor->code.context, address, place))
    return false;
  walk->space.epilogue.is_exact = cursor->is_interrupted;
  cursor->rule = place->rules != NULL
                     ? file_rules_find(place->rules, place->link_address, &walk->space)
                     : rule_of_jit_code(cursor, address);
  walk->sps[walk->depth] = sp;
  walk->frames[walk->depth++] = address | (uint64_t)place->module_id << FRAME_MODULE_SHIFT;
  return true;
}

/* Code without a file, as from a JIT, cannot be read, and passes. */
static bool may_return_to(const struct cursor *cursor, uintptr_t word) {
  struct code_place place;
  return cursor->code.find(cursor->code.context, machine_strip_signature(word) - 1, &place) &&
         (place.rules == NULL ||
          file_rules_call_before(place.rules, place.link_address + 1, &cursor->walk->space).kind !=
              CALL_NONE);
}

/* As code_map_believes: a call of a function that has rules is that of an outer frame. */
static bool is_own_call(const struct cursor *cursor, uintptr_t word) {
  struct rule_space *space = &cursor->walk->space;
  struct code_place place;
  if (!may_return_to(cursor, word) ||
      !cursor->code.find(cursor->code.context, machine_strip_signature(word) - 1, &place))
    return false;
  if (place.rules == NULL || place.rules != cursor->place.rules)
    return true;
  const struct call_site call = file_rules_call_before(place.rules, place.link_address + 1, space);
  return call.kind != CALL_DIRECT || !file_rules_find_entry(place.rules, call.target, &space->cfi);
}

/* A leaf that has pushed nothing would lose its caller to the frame pointer. A dead call may have
 * left its return address on top of the stack too, so the call must have led here. */
static bool has_no_frame(struct cursor *cursor) {
  struct code_place place;
  uintptr_t word;
  if (MACHINE_HAS_LR || !cursor->is_interrupted || cursor->place.rules == NULL ||
      !stack_load(&cursor->view, sp_of(cursor), &word) ||
      !cursor->code.find(cursor->code.context, word - 1, &place) ||
      place.rules != cursor->place.rules)
    return false;
  const struct call_site call =
      file_rules_call_before(place.rules, place.link_address + 1, &cursor->walk->space);
  return call.kind == CALL_DIRECT &&
         cursor->place.link_address - call.target < CALL_MOST_LEAF_BYTES;
}

static enum step_result step_by_rule(struct cursor *cursor, struct rule rule) {
  struct all_registers *all = &cursor->all;
  const bool has_lr = MACHINE_HAS_LR && (all->known >> MACHINE_LR & 1) != 0;
  struct registers registers = {all->values[MACHINE_PC], all->values[MACHINE_SP],
                                all->values[MACHINE_FP], has_lr ? all->values[MACHINE_LR] : 0};
  /* The copy lacks what is below sp. A slot there has been popped already. */
  if (rule.kind == RULE_SP && 8 * rule.fp_slot > rule.cfa_offset)
    rule.fp_slot = 0;
  const enum step_result result = step_apply(rule, false, &registers, &cursor->view);
  if (result != STEP_RETURNED)
    return result;
  if (rule.kind == RULE_GUESS && !is_own_call(cursor, registers.pc))
    return STEP_FAILED;
  const bool has_fp = rule.kind == RULE_GUESS || rule.fp_slot != 0 || (all->known & FP_BIT) != 0;
  all->known = 0;
  all_registers_set(all, MACHINE_PC, registers.pc);
  all_registers_set(all, MACHINE_SP, registers.sp);
  if (has_fp)
    all_registers_set(all, MACHINE_FP, registers.fp);
  return result;
}

static enum step_result step_by_row(struct cursor *cursor) {
  const struct all_registers before = cursor->all;
  const enum step_result result = cfi_step(&cursor->walk->space.cfi, &cursor->all, &cursor->view);
  if (result == STEP_RETURNED && cursor->all.values[MACHINE_PC] == 0)
    return STEP_OUTERMOST;
  if (result == STEP_FAILED || (cursor->all.known & FP_BIT) == 0)
    cursor->needs_rows = true;
  if (cursor->walk->depth == 1 && (before.known & ~cursor->all.known & FP_BIT) != 0)
    all_registers_set(&cursor->all, MACHINE_FP, before.values[MACHINE_FP]); /* popped already */
  return result;
}

static bool lacks_fp(const struct cursor *cursor) {
  return cursor->rule.kind != RULE_SP && (cursor->all.known & FP_BIT) == 0;
}

static enum step_result step(struct cursor *cursor) {
  const struct rule rule = cursor->rule;
  struct code_place *place = &cursor->place;
  if (rule.kind == RULE_END)
    return STEP_OUTERMOST;
  if ((rule.kind == RULE_COMPLEX || (cursor->goes_by_rows && rule.kind != RULE_GUESS)) &&
      place->rules != NULL &&
      file_rules_find_row(place->rules, place->link_address, &cursor->walk->space))
    return step_by_row(cursor);
  if (rule.kind == RULE_GUESS && has_no_frame(cursor))
    return step_by_rule(cursor, (struct rule){.kind = RULE_SP, .cfa_offset = 8, .ra_slot = 1});
  if (lacks_fp(cursor))
    return STEP_FAILED;
  const enum step_result result = step_by_rule(cursor, rule);
  /* The end that a guess sees is judged by ends_here. */
  return rule.kind == RULE_GUESS && result == STEP_OUTERMOST ? STEP_FAILED : result;
}

static bool keeps_frame_record(const struct cursor *cursor) {
  const struct code_place *place = &cursor->place;
  return cursor->rule.kind == RULE_GUESS || cursor->rule.kind == RULE_FP ||
         (cursor->rule.fp_slot != 0 && place->rules != NULL &&
          file_rules_is_go(place->rules, place->link_address));
}

/* The place in the kernel's chain of the record that fp points to, or SIZE_MAX. The chain counts
 * only if it runs through that very record, as the copy shows. */
static size_t place_in_chain(struct cursor *cursor) {
  uintptr_t record = cursor->copy->registers.values[MACHINE_FP];
  for (size_t i = 0; i < cursor->copy->chain_depth; i++) {
    if (record == cursor->all.values[MACHINE_FP])
      return i;
    if (!stack_load(&cursor->view, record, &record))
      break;
  }
  return SIZE_MAX;
}

/* Goes on where the copy ends, or on another stack. True if it reaches the thread's entry. */
static bool follow_chain(struct cursor *cursor) {
  const struct stack_copy *copy = cursor->copy;
  cursor->is_interrupted = false;
  for (size_t i = place_in_chain(cursor);
       i < copy->chain_depth && keeps_frame_record(cursor) && cursor->walk->depth < WALK_MAX_DEPTH;
       i++)
    if ((cursor->rule.kind == RULE_GUESS && !may_return_to(cursor, copy->chain[i])) ||
        !enter(cursor, machine_strip_signature(copy->chain[i]) - 1, 0))
      return false;
  return cursor->rule.kind == RULE_END;
}

/* A pointer to a function can pass for a return address, if the one before it ends with a call. */
static bool returns_to_known_code(struct cursor *cursor, uintptr_t word) {
  struct code_place place;
  struct cfi *cfi = &cursor->walk->space.cfi;
  if (!cursor->code.find(cursor->code.context, machine_strip_signature(word) - 1, &place))
    return false;
  return place.rules == NULL ||
         (file_rules_find_entry(place.rules, place.link_address, cfi) &&
          may_return_to(cursor, word) &&
          !(file_rules_find_entry(place.rules, place.link_address + 1, cfi) &&
            cfi->function_start == place.link_address + 1));
}

/* Entry code may have no rules, as in musl. It is the end if no code that has them is a caller. */
static bool ends_here(struct cursor *cursor) {
  const struct copy_walk *walk = cursor->walk;
  uintptr_t word, at = sp_of(cursor);
  if (cursor->rule.kind != RULE_GUESS || cursor->place.rules == NULL || walk->depth < 2 ||
      walk->sps[walk->depth - 1] == 0 || !cursor->copy->reaches_end)
    return false;
  /* The first thread's stack also holds the program's entry point, after its tag. */
  for (uintptr_t tag = 0; stack_load(&cursor->view, at, &word); at += sizeof word, tag = word)
    if (tag != AT_ENTRY && returns_to_known_code(cursor, word))
      return false;
  return at != sp_of(cursor);
}

static enum copy_end explain_failure(struct cursor *cursor) {
  const struct rule rule = cursor->rule;
  const uintptr_t base = cursor->all.values[rule.kind == RULE_SP ? MACHINE_SP : MACHINE_FP];
  const bool has_fp = !lacks_fp(cursor);
  const bool is_beyond = (rule.kind == RULE_SP || rule.kind == RULE_FP) &&
                         base + (uintptr_t)rule.cfa_offset > cursor->view.own.high;
  if (((cursor->all.known & FP_BIT) != 0 && follow_chain(cursor)) || ends_here(cursor))
    return COPY_WHOLE;
  if (!has_fp)
    return COPY_NEEDS_FP;
  return is_beyond && !cursor->copy->reaches_end ? COPY_TOO_SHORT : COPY_STUCK;
}

/* A signal handler returns to code that has not called it. */
static bool is_called_from(const struct cursor *cursor, uintptr_t return_address) {
  struct cfi *cfi = &cursor->walk->space.cfi;
  struct code_place place;
  return may_return_to(cursor, return_address) ||
         (cursor->code.find(cursor->code.context, return_address - 1, &place) &&
          file_rules_find_entry(place.rules, place.link_address, cfi) &&
          cfi->common.is_signal_frame);
}

static enum copy_end walk_on(struct cursor *cursor) {
  cursor->walk->depth = 0;
  cursor->all = cursor->copy->registers;
  cursor->is_interrupted = !cursor->copy->has_returned;
  while (cursor->walk->depth < WALK_MAX_DEPTH) {
    if (!enter(cursor, cursor->all.values[MACHINE_PC] - !cursor->is_interrupted, sp_of(cursor)))
      return COPY_UNKNOWN_CODE;
    const enum step_result result = step(cursor);
    if (result == STEP_OUTERMOST)
      return COPY_WHOLE;
    if (result == STEP_FAILED)
      return explain_failure(cursor);
    if (cursor->rule.is_read && !is_called_from(cursor, cursor->all.values[MACHINE_PC]))
      return COPY_STUCK;
    cursor->is_interrupted = result == STEP_INTERRUPTED;
  }
  return COPY_STUCK;
}

void copy_walk(struct copy_walk *walk, const struct stack_copy *copy, struct code_finder code) {
  const uintptr_t sp = copy->registers.values[MACHINE_SP];
  struct cursor cursor = {.walk = walk,
                          .copy = copy,
                          .code = code,
                          .view.own = {sp, sp + copy->size, (uintptr_t)copy->bytes - sp}};
  walk->end = walk_on(&cursor);
  if (walk->end != COPY_WHOLE && cursor.needs_rows) {
    cursor.goes_by_rows = true;
    walk->end = walk_on(&cursor);
  }
}
