#include "signal/go_table.h"

#include "signal/machine.h"
#include "signal/span.h"

enum { FLAG_TOP_FRAME = 1, FLAG_WRITES_SP = 2, MOST_STEPS = 1 << 16 };

struct go_table go_table;

static uint64_t read_word(struct span *span, uintptr_t at) {
  span_seek(span, at);
  return span_unsigned(span, 4);
}

/* A program is pairs of a change of the value, in zigzag, and the length of code that has it.
 * Returns UINT64_MAX if it does not reach the offset. */
static uint64_t frame_size_at(struct span *span, uint64_t offset, unsigned quantum) {
  uint64_t frame_size = UINT64_MAX, end = 0;
  for (unsigned step = 0; step < MOST_STEPS && end <= offset && !span->failed; step++) {
    const uint64_t change = span_uleb128(span);
    if (change == 0 && step > 0)
      return UINT64_MAX;
    frame_size += change >> 1 ^ -(change & 1);
    end += span_uleb128(span) * quantum;
  }
  return end > offset && !span->failed ? frame_size : UINT64_MAX;
}

static bool has_text(struct span *span, uintptr_t at, const char *text) {
  for (span_seek(span, at); span_byte(span) == (uint8_t)*text; text++)
    if (*text == '\0')
      return true;
  return false;
}

/* The scheduler and the growing of a stack leave their goroutine, which may move or run elsewhere.
 * After any other change of stacks, the caller's frame stays where the frame pointer says. */
static struct rule rule_across_stacks(struct span *span, uintptr_t name) {
  if (has_text(span, name, "runtime.mcall") || has_text(span, name, "runtime.morestack"))
    return (struct rule){.kind = RULE_END};
  return (struct rule){.kind = RULE_FP, .cfa_offset = 16, .ra_slot = 1, .fp_slot = 2};
}

struct rule go_table_rule(const struct go_table *table, uintptr_t address) {
  const struct rule guess = {.kind = RULE_GUESS};
  if (address < table->text || address >= table->text_end)
    return guess;
  struct span span = {.bytes = table->bytes, .low = table->low, .size = table->size};
  const uint64_t offset = address - table->text;
  uintptr_t low = 0;
  for (uintptr_t high = table->count; high - low > 1;) {
    const uintptr_t middle = low + (high - low) / 2;
    *(read_word(&span, table->functions + 8 * middle) <= offset ? &low : &high) = middle;
  }
  const uint64_t entry = read_word(&span, table->functions + 8 * low);
  const uintptr_t record = table->functions + span_unsigned(&span, 4);
  const uint64_t program = read_word(&span, record + GO_RECORD_SP_PROGRAM);
  span_seek(&span, record + table->flags_offset);
  const uint8_t flags = span_byte(&span);
  if (span.failed || entry > offset || program == 0)
    return guess;
  if ((flags & FLAG_TOP_FRAME) != 0)
    return (struct rule){.kind = RULE_END};
  if ((flags & FLAG_WRITES_SP) != 0)
    return rule_across_stacks(&span, table->names + read_word(&span, record + GO_RECORD_NAME));
  span_seek(&span, table->programs + program);
  const uint64_t size = frame_size_at(&span, offset - entry, table->quantum);
  if (MACHINE_HAS_LR)
    return size == 0 ? (struct rule){.kind = RULE_SP} : guess;
  if (size >= INT32_MAX - 8 || size % 8 != 0)
    return guess;
  return (struct rule){
      .kind = RULE_SP, .cfa_offset = (int32_t)size + 8, .ra_slot = 1, .fp_slot = size > 0 ? 2 : 0};
}
