/* The input is a Go program's table of functions.
 *
 * Sources: src/signal/go_table.c src/signal/span.c src/signal/safe_read.c */
#include "signal/go_table.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  enum { TEXT = 0x1000, TEXT_BYTES = 512 };
  if (size < 2)
    return 0;
  const uintptr_t low = (uintptr_t)data + 2;
  const struct go_table table = {.text = TEXT,
                                 .text_end = TEXT + TEXT_BYTES,
                                 .low = low,
                                 .size = size - 2,
                                 .bytes = data + 2,
                                 .names = low,
                                 .programs = low,
                                 .functions = low,
                                 .count = data[0],
                                 .flags_offset = 37,
                                 .quantum = data[1]};
  for (uintptr_t address = TEXT - 1; address <= TEXT + TEXT_BYTES; address += 19) {
    const struct rule rule = go_table_rule(&table, address);
    if (rule.kind != RULE_GUESS && (address < TEXT || address >= TEXT + TEXT_BYTES))
      abort();
  }
  return 0;
}
