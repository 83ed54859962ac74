#include "signal/walk.h"

#include "base/valgrind.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Larger frames are not remembered, so that the distance from any callee's sp to a frame's fp fits
 * fp_needed. */
enum { MAX_CHECKED_FRAME = INT32_MAX / WALK_MAX_DEPTH + 1 };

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
  return walker->frames + WALK_MAX_DEPTH + 1;
}

static uintptr_t word_at(uintptr_t address, intptr_t index) {
  return ((const uintptr_t *)address)[index];
}

/* The slots of a frame that a later walk may check fit 16 bits; see within_own_stack. */
static struct walk_frame frame_at(uintptr_t address, uintptr_t sp, unsigned ra_slot,
                                  unsigned fp_slot) {
  return (struct walk_frame){address, sp, (int16_t)-ra_slot, (int16_t)-fp_slot, -1};
}

static unsigned ra_slot_of(unsigned slot) { return MACHINE_HAS_LR ? slot : 1; }

ALWAYS_INLINE bool pc_is_unchanged(const struct walk_frame *frame) {
  const uintptr_t pc = word_at(frame->sp, MACHINE_HAS_LR ? frame->ra_word : -1);
  return LIKELY(machine_strip_signature(pc) == frame->frame + 1);
}

/* For a frame whose fp_needed is not negative. */
ALWAYS_INLINE bool record_is_unchanged(const struct walk_frame *frame) {
  return pc_is_unchanged(frame) &&
         LIKELY(word_at(frame->sp, frame->fp_word) == frame->sp + (uint32_t)frame->fp_needed);
}

ALWAYS_INLINE bool both_are_unchanged(const struct walk_frame *frame) {
  return frame->fp_needed < 0 ? pc_is_unchanged(frame) : record_is_unchanged(frame);
}

/* Checks frames[0] to frames[3]. Most code has no frame pointers, or has them throughout, and each
 * kind gets a run with no branch taken. */
ALWAYS_INLINE bool four_are_unchanged(const struct walk_frame *frames) {
  if ((frames[0].fp_needed & frames[1].fp_needed & frames[2].fp_needed & frames[3].fp_needed) < 0)
    return pc_is_unchanged(frames + 3) && pc_is_unchanged(frames + 2) &&
           pc_is_unchanged(frames + 1) && pc_is_unchanged(frames);
  if ((frames[0].fp_needed | frames[1].fp_needed | frames[2].fp_needed | frames[3].fp_needed) >= 0)
    return record_is_unchanged(frames + 3) && record_is_unchanged(frames + 2) &&
           record_is_unchanged(frames + 1) && record_is_unchanged(frames);
  return both_are_unchanged(frames + 3) && both_are_unchanged(frames + 2) &&
         both_are_unchanged(frames + 1) && both_are_unchanged(frames);
}

/* Returns the innermost remembered frame whose callers are all unchanged. Their slots are safe to
 * read: they were inside the thread's known stack at the last walk, and that range only grows.
 * Frames below `floor` are dead, and the host may have protected their pages since. */
static const struct walk_frame *innermost_unchanged(const struct walker *walker, uintptr_t floor) {
  const struct walk_frame *frame = frames_end(walker);
  if (walker->reusable == 0)
    return frame;
  /* The slots of `first` cannot be checked, and need not be. */
  const struct walk_frame *first = frame - walker->reusable;
  while (frame > first + 4 && frame[-4].sp > floor && four_are_unchanged(frame - 4))
    frame -= 4;
  while (frame > first + 1 && frame[-1].sp > floor && both_are_unchanged(frame - 1))
    frame--;
  return frame == first + 1 ? first : frame;
}

/* Notes that the CFA of `frame` depends on `fp`, there and in each callee that left fp alone. */
static void need_fp(const struct walker *walker, struct walk_frame *frame, uintptr_t fp) {
  for (; UNLIKELY(frame->fp_word == 0); frame--) {
    frame->fp_needed = (int32_t)(frame->sp - fp - 2);
    if (frame == walker->frames)
      return;
  }
  frame->fp_needed = (int32_t)(fp - frame->sp);
}

static uintptr_t needed_fp(const struct walk_frame *frame) {
  return frame->sp + (uintptr_t)(frame->fp_needed < 0 ? -2 - frame->fp_needed : frame->fp_needed);
}

/* Whether a step that ends at `cfa` stays inside the thread's own stack. */
static bool within_own_stack(const struct stack_range *own, uintptr_t sp, uintptr_t cfa,
                             struct rule rule) {
  const uintptr_t slots = rule.ra_slot > rule.fp_slot ? rule.ra_slot : rule.fp_slot;
  return cfa > sp && cfa <= own->high && cfa >= own->low + 8 * slots && slots <= INT16_MAX &&
         cfa - sp < MAX_CHECKED_FRAME;
}

/* The registers and the frame of a run of cached steps, which stay in machine registers. */
struct run {
  struct walk_frame *at;
  uintptr_t sp, fp;
  uint64_t entry; /* the rule of `at` */
  uintptr_t stop_sp, high;
};

/* Whether the cache has a rule for `address` that leads to a caller. */
static bool find_step(uintptr_t address, uint64_t *entry) {
  return code_cache_find(address, entry) && (*entry & CODE_CACHE_CFA_MASK) != 0;
}

/* Steps to the CFA at base + size. A cached rule reads only between those two addresses. Returns
 * whether the run may go on. */
ALWAYS_INLINE bool run_step(struct run *run, uintptr_t base, uintptr_t size, unsigned ra_slot,
                            unsigned fp_slot) {
  const uintptr_t cfa = base + size;
  if (UNLIKELY(cfa > run->high))
    return false;
  /* `size` is the last value to be ready. The barrier keeps its addition in the load, for free. */
  uintptr_t ra_base = base - 8 * (uintptr_t)ra_slot;
  __asm__("" : "+r"(ra_base));
  const uintptr_t pc = machine_strip_signature(word_at(ra_base + size, 0));
  const bool cached = find_step(pc - 1, &run->entry);
  if (UNLIKELY(!cached) && (pc < MACHINE_PAGE || pc != frame_address(pc)))
    return false;
  run->sp = cfa;
  if (fp_slot != 0)
    run->fp = word_at(cfa, -(intptr_t)fp_slot);
  *++run->at = frame_at(pc - 1, cfa, ra_slot, fp_slot);
  return LIKELY(cached) && LIKELY(cfa < run->stop_sp);
}

static bool fp_is_plausible(const struct run *run) {
  return ((run->fp - run->sp) & ~(uintptr_t)(MAX_CHECKED_FRAME - 8)) == 0;
}

/* Whether the frame ends in a saved fp and a return address, and fp points at them. */
static bool is_frame_record(uint64_t entry) {
  const struct rule record = {.kind = RULE_FP, .cfa_offset = 16, .ra_slot = 1, .fp_slot = 2};
  return (entry & ((1 << CODE_CACHE_KEY_SHIFT) - 1)) == code_cache_rule_bits(record);
}

/* Whether the frame's CFA is based on sp, and the frame does not save fp. */
static bool is_plain_frame(uint64_t entry) {
  return (entry & code_cache_rule_bits((struct rule){.kind = RULE_FP, .fp_slot = UINT8_MAX})) == 0;
}

/* Takes at least one step. The two commonest kinds of frame have loops of their own. With frame
 * pointers, the next return address is loaded without waiting for the rule. */
ALWAYS_INLINE bool run_on(struct run *run, const struct walker *walker) {
  while (LIKELY(is_plain_frame(run->entry)))
    if (!run_step(run, run->sp, run->entry & CODE_CACHE_CFA_MASK,
                  ra_slot_of(code_cache_rule(run->entry).ra_slot), 0))
      return false;

  const struct rule rule = code_cache_rule(run->entry);
  if (rule.kind == RULE_FP) {
    if (!fp_is_plausible(run))
      return false;
    need_fp(walker, run->at, run->fp);
  }
  if (!is_frame_record(run->entry))
    return run_step(run, rule.kind == RULE_FP ? run->fp : run->sp, run->entry & CODE_CACHE_CFA_MASK,
                    ra_slot_of(rule.ra_slot), rule.fp_slot);
  while (run_step(run, run->fp, 16, 1, 2)) {
    if (UNLIKELY(!is_frame_record(run->entry) || !fp_is_plausible(run)))
      return true;
    run->at->fp_needed = (int32_t)(run->fp - run->sp);
  }
  return false;
}

/* Takes every step whose rule is cached, until sp reaches `stop_sp`. This is most of a live walk,
 * and waits for two loads a frame: the cache entry, then the return address. */
__attribute__((noinline)) static void run_cached(struct walk *walk, uintptr_t stop_sp) {
  const struct stack_range *own = &walk->view->own;
  const struct walker *walker = walk->walker;
  struct run run = {walk->at, walk->at->sp, walk->registers.fp, 0, stop_sp, own->high};
  /* Each frame takes at least 8 bytes, so a limit on sp also limits the depth. */
  const uintptr_t full_sp = run.sp + 8 * (uintptr_t)(walker->frames + WALK_MAX_DEPTH - 1 - run.at);
  if (run.stop_sp > full_sp)
    run.stop_sp = full_sp;
  if (own->shift != 0 || run.sp < own->low || run.sp % 8 != 0 || run.sp >= run.stop_sp ||
      !find_step(run.at->frame, &run.entry))
    return;
  while (run_on(&run, walker))
    continue;
  if (run.at != walk->at) {
    walk->at = run.at;
    walk->registers = (struct registers){.pc = run.at->frame + 1, .sp = run.sp, .fp = run.fp};
    walk->interrupted = false;
  }
}

/* Whether the current frame is a remembered one, whose callers can then be kept. */
static bool try_join(struct walk *walk) {
  const struct walk_frame *end = frames_end(walk->walker);
  struct walk_frame *at = walk->at;
  if (walk->join <= at) /* fresh frames have taken their places */
    walk->join = at + 1;
  while (walk->join < end && walk->join->sp < at->sp)
    walk->join++;
  const struct walk_frame *join = walk->join;
  if (join == end || join->sp != at->sp)
    return false;
  walk->join++;
  if (join->frame != at->frame || (at - walk->walker->frames) + (end - join) > WALK_MAX_DEPTH)
    return false;
  if (join->fp_needed != -1) {
    if (walk->registers.fp != needed_fp(join))
      return false;
    need_fp(walk->walker, at, walk->registers.fp);
  }
  return true;
}

/* Puts the fresh frames before the `kept` outermost ones. */
static enum walk_result finish(const struct walk *walk, uint32_t kept, enum walk_result result) {
  struct walker *walker = walk->walker;
  const uint32_t fresh = (uint32_t)(walk->at - walker->frames) + 1;
  walker->depth = fresh + kept;
  walker->reusable = result == WALK_COMPLETE && walk->view->live
                         ? walker->depth - (uint32_t)(walk->first_reusable - walker->frames)
                         : 0;
  struct walk_frame *to = walker->frames + WALK_MAX_DEPTH + 1 - walker->depth;
#pragma GCC unroll 2
  for (size_t i = fresh; i-- > 0;)
    to[i] = walker->frames[i];
  return result;
}

/* Takes one step of any kind, and notes whether a later walk could check it by its slots. */
static enum step_result step_slowly(struct walk *walk, struct rule rule) {
  struct walker *walker = walk->walker;
  struct walk_frame *at = walk->at;
  const uintptr_t fp = walk->registers.fp;
  const enum step_result result =
      rule.kind == RULE_COMPLEX ? walk_step_complex(walker, at, &walk->registers, walk->view)
                                : step_apply(rule, walk->interrupted, &walk->registers, walk->view);

  const bool by_slots = (rule.kind == RULE_SP || (rule.kind == RULE_FP && fp >= at->sp)) &&
                        result == STEP_RETURNED && rule.ra_slot == ra_slot_of(rule.ra_slot) &&
                        rule.ra_slot != 0 &&
                        within_own_stack(&walk->view->own, at->sp, walk->registers.sp, rule);
  if (frame_module_id(at->frame) != 0 || walker->lookup.is_jit ||
      !(by_slots || rule.kind == RULE_END))
    walk->first_reusable = at + 1;
  else if (rule.kind == RULE_FP)
    need_fp(walker, at, fp);
  return result;
}

/* On aarch64 the saved fp and lr may lie anywhere in a frame, so a guess gives only a lower bound
 * for the caller's sp. Correct it by the caller's rule, which says where its own pair lies. */
static void settle_guessed_sp(struct walk *walk) {
  struct registers *registers = &walk->registers;
  const struct rule rule = code_map_rule(&walk->walker->lookup, registers->pc - 1);
  const uintptr_t sp = registers->fp + 8 * (uintptr_t)rule.fp_slot - (uintptr_t)rule.cfa_offset;
  if (rule.kind == RULE_SP && rule.ra_slot != 0 && rule.fp_slot == rule.ra_slot + 1 &&
      sp - registers->sp < MAX_CHECKED_FRAME)
    registers->sp = sp;
}

/* The one place where a return address becomes an address inside its call. */
static struct walk_frame frame_of(const struct walk *walk, struct rule rule) {
  return frame_at(frame_address(walk->registers.pc - !walk->interrupted), walk->registers.sp,
                  rule.ra_slot, rule.fp_slot);
}

static bool is_believed(const struct walk *walk, bool is_read) {
  const enum doubt guess =
      walk->registers.sp > walk->at->sp + 8 ? DOUBT_FRAME_POINTER : DOUBT_NO_FRAME;
  return code_map_believes(&walk->walker->lookup, frame_address(walk->at->frame),
                           walk->registers.pc, is_read ? DOUBT_READ : guess);
}

ALWAYS_INLINE enum walk_result walk_from(struct walker *walker, const struct registers *interrupted,
                                         struct stack_view *view) {
  const struct walk_frame *end = frames_end(walker);
  const uintptr_t floor = interrupted->sp < view->own.high ? interrupted->sp : 0;
  struct walk walk = {.walker = walker,
                      .view = view,
                      .at = walker->frames,
                      .registers = *interrupted,
                      .interrupted = true,
                      .first_reusable = walker->frames,
                      .join = innermost_unchanged(walker, floor)};
  walker->lookup = (struct code_lookup){.space = &walker->space, .is_unsure = !view->live};
  *walk.at = frame_of(&walk, (struct rule){.kind = RULE_GUESS});

  for (;;) {
    if (try_join(&walk))
      return finish(&walk, (uint32_t)(end - walk.join), WALK_COMPLETE);
    const struct walk_frame *before = walk.at;
    run_cached(&walk, walk.join < end ? walk.join->sp : UINTPTR_MAX);
    if (walk.at != before) {
      walker->lookup.is_above_jit = false;
      continue;
    }

    walker->lookup.is_exact = walk.interrupted;
    const struct rule rule = code_map_rule(&walker->lookup, walk.at->frame);
    const struct module *module = walker->lookup.module;
    if (module != NULL && !module->is_permanent)
      walk.at->frame |= (uint64_t)module->id << FRAME_MODULE_SHIFT;

    walker->lookup.is_above_jit = walker->lookup.is_jit && rule.kind == RULE_GUESS;
    const enum step_result result = step_slowly(&walk, rule);
    if (result == STEP_OUTERMOST)
      return finish(&walk, 0, WALK_COMPLETE);
    walker->lookup.is_unsure |= rule.kind == RULE_GUESS;
    if (result == STEP_FAILED || walk.at == walker->frames + WALK_MAX_DEPTH - 1 ||
        ((rule.kind == RULE_GUESS || rule.is_read) && !is_believed(&walk, rule.is_read)))
      return finish(&walk, 0, WALK_TRUNCATED);
    if (MACHINE_HAS_LR && rule.kind == RULE_GUESS)
      settle_guessed_sp(&walk);
    walk.interrupted = result == STEP_INTERRUPTED;
    *++walk.at = frame_of(&walk, rule);
  }
}

__attribute__((noinline)) static void vouch_for(const struct walker *walker) {
  valgrind_vouch_for(walker, sizeof *walker);
  valgrind_look_again();
}

enum walk_result walk_stack(struct walker *walker, const struct registers *interrupted,
                            struct stack_view *view) {
  if (UNLIKELY(loader.is_valgrind))
    valgrind_look_away();
  const enum walk_result result = walk_from(walker, interrupted, view);
  if (UNLIKELY(loader.is_valgrind))
    vouch_for(walker);
  return result;
}
