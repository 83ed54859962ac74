/* libunwind's rows are opaque, so we learn what one means by applying it to made-up registers. */
#include "unwind/cfi_space.h"

#include <string.h>

/* What a row did to the registers of one trial. */
struct outcome {
  uintptr_t sp, fp, lr; /* before */
  uintptr_t cfa, caller_pc, caller_fp;
};

static const struct rule complex_rule = {.kind = RULE_COMPLEX};

static bool apply(const struct cfi_target *target, void *row, uintptr_t pc, uintptr_t skew,
                  struct outcome *outcome) {
  uintptr_t registers[MACHINE_REGISTERS];
  for (unsigned number = 0; number < MACHINE_REGISTERS; number++)
    registers[number] = TRIAL_REGISTER(number) + ((uintptr_t)1 << 40) + skew;
  registers[MACHINE_PC] = pc;
  struct cfi_space space = {target, registers, UINT64_MAX, NULL};
  unw_cursor_t cursor;
  *outcome = (struct outcome){
      .sp = registers[MACHINE_SP], .fp = registers[MACHINE_FP], .lr = registers[MACHINE_LR]};
  if (!cfi_space_cursor(&cursor, &space) || unw_apply_reg_state(&cursor, row) < 0 ||
      unw_get_reg(&cursor, UNW_REG_SP, &outcome->cfa) < 0 ||
      unw_get_reg(&cursor, UNW_REG_IP, &outcome->caller_pc) < 0)
    return false;
  if (unw_get_reg(&cursor, MACHINE_FP, &outcome->caller_fp) < 0)
    outcome->caller_fp = outcome->fp; /* undefined, so nobody needs it */
  return true;
}

/* Sets *slot if `value` was loaded from a word below the CFA, or is `unchanged`. */
static bool find_slot(uintptr_t cfa, uintptr_t value, uintptr_t unchanged, uint16_t *slot) {
  const uintptr_t below = cfa - (value ^ TRIAL_LOADED);
  *slot = value == unchanged ? 0 : (uint16_t)(below / 8);
  return value == unchanged || (*slot != 0 && below == 8 * (uintptr_t)*slot);
}

static bool is_from_signal_context(const struct outcome *outcome, uintptr_t value,
                                   unsigned number) {
  return (value ^ TRIAL_LOADED) ==
         outcome->sp + MACHINE_SIGNAL_CONTEXT + machine_register_offset(number);
}

static struct rule rule_of(const struct outcome *outcome) {
  if (outcome->caller_pc == 0)
    return (struct rule){.kind = RULE_END};
  if (is_from_signal_context(outcome, outcome->cfa, MACHINE_SP) &&
      is_from_signal_context(outcome, outcome->caller_pc, MACHINE_PC))
    return (struct rule){.kind = RULE_SIGNAL};

  const bool on_sp = outcome->cfa - outcome->sp <= INT32_MAX;
  const uintptr_t offset = outcome->cfa - (on_sp ? outcome->sp : outcome->fp);
  struct rule rule = {.kind = on_sp ? RULE_SP : RULE_FP, .cfa_offset = (int32_t)offset};
  if (offset > INT32_MAX || offset % 8 != 0 ||
      !find_slot(outcome->cfa, outcome->caller_pc, MACHINE_HAS_LR ? outcome->lr : 0,
                 &rule.ra_slot) ||
      !find_slot(outcome->cfa, outcome->caller_fp, outcome->fp, &rule.fp_slot))
    return complex_rule;
  return rule;
}

static struct rule try_row(const struct cfi_target *target, void *row, uintptr_t pc,
                           uintptr_t skew) {
  struct outcome outcome;
  return apply(target, row, pc, skew, &outcome) ? rule_of(&outcome) : complex_rule;
}

static bool same_rule(struct rule a, struct rule b) {
  return a.kind == b.kind && a.cfa_offset == b.cfa_offset && a.ra_slot == b.ra_slot &&
         a.fp_slot == b.fp_slot;
}

/* For a row that depends on pc: RULE_PLT if it fits PLT entries of 16 bytes, else RULE_COMPLEX. */
static struct rule try_plt(const struct cfi_target *target, void *row, uintptr_t entry) {
  struct rule plt = {.kind = RULE_PLT, .cfa_offset = 16, .ra_slot = 1};
  for (int32_t at = 0; at < 16; at++) {
    const struct rule rule = try_row(target, row, entry + (uintptr_t)at, 0);
    if (rule.cfa_offset == 16 && at < plt.cfa_offset)
      plt.cfa_offset = at;
    const struct rule expected = {
        .kind = RULE_SP, .cfa_offset = at >= plt.cfa_offset ? 16 : 8, .ra_slot = 1};
    if (!same_rule(rule, expected))
      return complex_rule;
  }
  return plt;
}

/* Notes whether a row read the module's memory, as it does to fetch an expression. */
static const struct cfi_target *watched_target;
static bool read_an_expression;

static bool watch_read(uintptr_t address, uintptr_t *word) {
  read_an_expression = true;
  return watched_target->read_code(address, word);
}

/* Caches the rules of rows without expressions. A few hundred of those cover nearly all code. */
enum { SEEN_ROWS = 512, SEEN_ROW_BYTES = MACHINE_HAS_LR ? 1024 : 256 };

static struct seen_row {
  size_t size;
  struct rule rule;
  uint8_t bytes[SEEN_ROW_BYTES];
} seen_rows[SEEN_ROWS];

static struct seen_row *seen_row_for(const uint8_t *row, size_t size) {
  uint64_t hash = 0;
  for (size_t at = 0; at + sizeof hash <= size; at += sizeof hash) {
    uint64_t word;
    memcpy(&word, row + at, sizeof word);
    hash = (hash << 7 | hash >> 57) + word;
  }
  return &seen_rows[(hash * 0x9e3779b97f4a7c15U >> 32) % SEEN_ROWS];
}

struct rule cfi_trial_rule(const struct cfi_target *target, void *row, size_t row_size,
                           uintptr_t start, uintptr_t end) {
  struct seen_row *seen = seen_row_for(row, row_size);
  if (seen->size == row_size && memcmp(seen->bytes, row, row_size) == 0)
    return seen->rule;

  const struct cfi_target watching = {target->find_table, watch_read, 0, 0};
  watched_target = target;
  read_an_expression = false;
  const struct rule rule = try_row(&watching, row, start, 0);
  if (!read_an_expression) {
    if (row_size <= sizeof seen->bytes) {
      seen->size = row_size;
      seen->rule = rule;
      memcpy(seen->bytes, row, row_size);
    }
    return rule;
  }

  /* An expression may align sp or depend on pc. One trial cannot show that, so run more. */
  if (!same_rule(rule, try_row(target, row, start, 0x1238)))
    return complex_rule;
  for (uintptr_t pc = start + 1; pc < end && pc < start + 16; pc++)
    if (!same_rule(rule, try_row(target, row, pc, 0)))
      return try_plt(target, row, start & ~(uintptr_t)15);
  return rule;
}
