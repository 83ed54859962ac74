#include "signal/go_table.h"

#include "signal/machine.h"
#include "signal/span.h"

enum { RECORD_SP_PROGRAM = 16, FLAG_TOP_FRAME = 1, FLAG_WRITES_SP = 2, MOST_STEPS = 1 << 16 };

struct go_table go_table;

static uint64_t read_word(struct span *span, uintptr_t at) {
  span_seek(span, at);
  return span_unsigned(span, 4);
}

/* A program is pairs of a change of the value, in zigzag, and the length of code that has it. */
static bool has_no_frame(struct span *span, uint64_t offset, unsigned quantum) {
  uint64_t frame_size = UINT64_MAX, end = 0;
  for (unsigned step = 0; step < MOST_STEPS && end <= offset && !span->failed; step++) {
    const uint64_t change = span_uleb128(span);
    if (change == 0 && step > 0)
      return false;
    frame_size += change >> 1 ^ -(change & 1);
    end += span_uleb128(span) * quantum;
  }
  return frame_size == 0 && end > offset && !span->failed;
}

struct rule go_table_rule(const struct go_table *table, uintptr_t address) {
  const struct rule guess = {.kind = RULE_GUESS};
  if (address < table->text || address >= table->text_end)
    return guess;
  struct span span = {.bytes = (const uint8_t *)table->low, .low = table->low, .size = table->size};
  const uint64_t offset = address - table->text;
  uintptr_t low = 0;
  for (uintptr_t high = table->count; high - low > 1;) {
    const uintptr_t middle = low + (high - low) / 2;
    *(read_word(&span, table->functions + 8 * middle) <= offset ? &low : &high) = middle;
  }
  const uint64_t entry = read_word(&span, table->functions + 8 * low);
  const uintptr_t record = table->functions + span_unsigned(&span, 4);
  const uint64_t program = read_word(&span, record + RECORD_SP_PROGRAM);
  span_seek(&span, record + table->flags_offset);
  const uint8_t flags = span_byte(&span);
  if (span.failed || entry > offset || program == 0)
    return guess;
  if ((flags & FLAG_TOP_FRAME) != 0)
    return (struct rule){.kind = RULE_END};
  span_seek(&span, table->programs + program);
  if ((flags & FLAG_WRITES_SP) != 0 || !has_no_frame(&span, offset - entry, table->quantum))
    return guess;
  return MACHINE_HAS_LR ? (struct rule){.kind = RULE_SP}
                        : (struct rule){.kind = RULE_SP, .cfa_offset = 8, .ra_slot = 1};
}
