#include "signal/walk.h"

/* A walk in progress. `at` describes the current frame, whose rule is yet to be applied. */
struct walk {
  struct walker *walker;
  struct stack_view *view;
  struct walk_frame *at;
  struct registers registers;
  bool interrupted;
  const struct walk_frame *first_reusable; /* frames before it took steps that cannot be checked */
  const struct walk_frame *join;           /* the next remembered frame that we may meet */
};

static const struct walk_frame *frames_end(const struct walker *walker) {
  return walker->frames + WALK_MAX_DEPTH;
}

static uintptr_t slot_value(uintptr_t sp, unsigned slot) {
  return ((const uintptr_t *)sp)[-(long)slot];
}

static unsigned ra_slot_of(unsigned slot) { return MACHINE_HAS_LR ? slot : 1; }

/* The innermost remembered frame whose callers are all unchanged. Their slots were inside the
 * thread's known stack when they were recorded, and that only ever widens. */
static const struct walk_frame *innermost_unchanged(const struct walker *walker) {
  if (walker->reusable == 0)
    return frames_end(walker);
  const struct walk_frame *first = frames_end(walker) - walker->reusable;
  const struct walk_frame *frame = frames_end(walker) - 1;
  for (; frame > first; frame--) {
    const uintptr_t sp = frame->sp;
    if (machine_strip_signature(slot_value(sp, ra_slot_of(frame->ra_slot))) != frame->frame + 1)
      break;
    if (UNLIKELY(frame->fp_needed != 0) && frame->fp_slot != 0 &&
        slot_value(sp, frame->fp_slot) != sp + frame->fp_needed - 1)
      break;
  }
  return frame;
}

/* Notes that `frame` rests on `fp`, in it and in each callee that passed fp on untouched. */
static void need_fp(const struct walker *walker, struct walk_frame *frame, uintptr_t fp) {
  for (;; frame--) {
    frame->fp_needed = (uint32_t)(fp - frame->sp + 1);
    if (frame->fp_slot != 0 || frame == walker->fresh)
      return;
  }
}

/* Whether a step that ends at `cfa` stays inside the thread's own stack. */
static bool within_own_stack(const struct stack_range *own, uintptr_t sp, uintptr_t cfa,
                             struct rule rule) {
  const uintptr_t slots = rule.ra_slot > rule.fp_slot ? rule.ra_slot : rule.fp_slot;
  return cfa > sp && cfa <= own->high && cfa >= own->low + 8 * slots && cfa - sp < INT32_MAX;
}

/* Takes every step whose rule is cached, until sp reaches `stop_sp`. This loop is most of a walk:
 * its only dependent loads are the cache entry and the return address. */
static void run_cached(struct walk *walk, uintptr_t stop_sp) {
  const struct stack_range own = walk->view->own;
  const struct walk_frame *last = walk->walker->fresh + WALK_MAX_DEPTH - 1;
  struct walk_frame *at = walk->at;
  uintptr_t address = at->frame;
  uintptr_t sp = at->sp;
  uintptr_t fp = walk->registers.fp;
  uint64_t entry;
  if (sp < own.low || (sp | own.shift) % 8 != 0)
    return;

  while (sp < stop_sp && at < last && LIKELY(code_cache_find(address, &entry))) {
    const struct rule rule = code_cache_rule(entry);
    uintptr_t cfa = sp + (uintptr_t)rule.cfa_offset;
    if (rule.kind == RULE_FP) {
      cfa = fp + (uintptr_t)rule.cfa_offset;
      if (fp < sp || fp % 8 != 0 || cfa - sp >= INT32_MAX)
        break;
      need_fp(walk->walker, at, fp);
    }
    if (UNLIKELY(cfa <= sp || cfa > own.high ||
                 (MACHINE_HAS_LR && cfa < own.low + 8 * (uintptr_t)rule.ra_slot)))
      break;
    const uintptr_t pc =
        machine_strip_signature(slot_value(cfa + own.shift, ra_slot_of(rule.ra_slot)));
    if (UNLIKELY(pc - MACHINE_PAGE >= frame_address(UINT64_MAX) - MACHINE_PAGE))
      break;
    if (rule.fp_slot != 0) {
      if (UNLIKELY(cfa < own.low + 8 * (uintptr_t)rule.fp_slot))
        break;
      fp = slot_value(cfa + own.shift, rule.fp_slot);
    }
    address = pc - 1;
    sp = cfa;
    *++at = (struct walk_frame){address, sp, rule.ra_slot, rule.fp_slot, 0};
  }

  if (at != walk->at) {
    walk->at = at;
    walk->registers = (struct registers){.pc = address + 1, .sp = sp, .fp = fp};
    walk->interrupted = false;
  }
}

/* Whether the current frame is a remembered one, whose callers can then be kept. */
static bool try_join(struct walk *walk) {
  const struct walk_frame *end = frames_end(walk->walker);
  struct walk_frame *at = walk->at;
  while (walk->join < end && walk->join->sp < at->sp)
    walk->join++;
  const struct walk_frame *join = walk->join;
  if (join == end || join->sp != at->sp)
    return false;
  walk->join++;
  if (join->frame != at->frame || (at - walk->walker->fresh) + (end - join) > WALK_MAX_DEPTH)
    return false;
  if (join->fp_needed != 0) {
    if (walk->registers.fp != at->sp + join->fp_needed - 1)
      return false;
    need_fp(walk->walker, at, walk->registers.fp);
  }
  return true;
}

/* Puts the fresh frames before the `kept` outermost ones. */
static enum walk_result finish(const struct walk *walk, uint32_t kept, enum walk_result result) {
  struct walker *walker = walk->walker;
  const uint32_t fresh = (uint32_t)(walk->at - walker->fresh) + 1;
  walker->depth = fresh + kept;
  walker->reusable = result == WALK_COMPLETE && walk->view->live
                         ? walker->depth - (uint32_t)(walk->first_reusable - walker->fresh)
                         : 0;
  struct walk_frame *to = walker->frames + WALK_MAX_DEPTH - walker->depth;
  for (uint32_t i = 0; i < fresh; i++)
    to[i] = walker->fresh[i];
  return result;
}

static struct rule find_rule(struct walker *walker, uintptr_t address) {
  struct rule rule = code_map_rule(&walker->lookup, address);
  if (rule.kind == RULE_MISSING && walker->compile != NULL) {
    if (walker->compile(walker->context, address))
      rule = code_map_rule(&walker->lookup, address);
    if (rule.kind == RULE_MISSING)
      rule.kind = RULE_GUESS;
  }
  return rule;
}

/* Takes one step of any kind, and notes whether a later walk could check it by its slots. */
static enum step_result step_slowly(struct walk *walk, struct rule rule) {
  struct walker *walker = walk->walker;
  struct walk_frame *at = walk->at;
  const uintptr_t fp = walk->registers.fp;
  const enum step_result result =
      rule.kind == RULE_COMPLEX
          ? walker->step_complex(walker->context, (uint32_t)(at - walker->fresh), walk->interrupted,
                                 &walk->registers)
          : step_apply(rule, walk->interrupted, &walk->registers, walk->view);

  const bool by_slots = (rule.kind == RULE_SP || (rule.kind == RULE_FP && fp >= at->sp)) &&
                        result == STEP_RETURNED && rule.ra_slot == ra_slot_of(rule.ra_slot) &&
                        rule.ra_slot != 0 &&
                        within_own_stack(&walk->view->own, at->sp, walk->registers.sp, rule);
  if (frame_module_id(at->frame) != 0 || !(by_slots || rule.kind == RULE_END))
    walk->first_reusable = at + 1;
  else if (rule.kind == RULE_FP)
    need_fp(walker, at, fp);
  return result;
}

/* The one place where a return address becomes an address inside its call. */
static struct walk_frame frame_of(const struct walk *walk, struct rule rule) {
  return (struct walk_frame){frame_address(walk->registers.pc - !walk->interrupted),
                             walk->registers.sp, rule.ra_slot, rule.fp_slot, 0};
}

enum walk_result walk_stack(struct walker *walker, const struct registers *interrupted,
                            struct stack_view *view) {
  const struct walk_frame *end = frames_end(walker);
  struct walk walk = {.walker = walker,
                      .view = view,
                      .at = walker->fresh,
                      .registers = *interrupted,
                      .interrupted = true,
                      .first_reusable = walker->fresh,
                      .join = innermost_unchanged(walker)};
  walker->lookup = (struct code_lookup){NULL, {NULL, NULL}, false};
  *walk.at = frame_of(&walk, (struct rule){.kind = RULE_GUESS});

  for (;;) {
    if (try_join(&walk))
      return finish(&walk, (uint32_t)(end - walk.join), WALK_COMPLETE);
    const struct walk_frame *before = walk.at;
    run_cached(&walk, walk.join < end ? walk.join->sp : UINTPTR_MAX);
    if (walk.at != before)
      continue;

    const struct rule rule = find_rule(walker, walk.at->frame);
    if (rule.kind == RULE_MISSING || (rule.kind == RULE_COMPLEX && walker->step_complex == NULL)) {
      walker->missing = walk.at->frame;
      return WALK_DEFERRED;
    }
    const struct code_module *module = walker->lookup.module;
    if (module != NULL && !module->permanent)
      walk.at->frame |= (uint64_t)module->id << FRAME_MODULE_SHIFT;

    const enum step_result result = step_slowly(&walk, rule);
    if (result == STEP_OUTERMOST)
      return finish(&walk, 0, WALK_COMPLETE);
    if (result == STEP_FAILED || walk.at == walker->fresh + WALK_MAX_DEPTH - 1)
      return finish(&walk, 0, WALK_TRUNCATED);
    walk.interrupted = result == STEP_INTERRUPTED;
    *++walk.at = frame_of(&walk, rule);
  }
}
