#include "unwind/copy/patterns.h"

#include "base/array.h"

#include <string.h>

enum { MOST_WRAPPER_BYTES = 512, MOST_FUNCTION_BYTES = 16 << 10 };

static int32_t word_in(const uint8_t *code) {
  int32_t word;
  memcpy(&word, code, sizeof word);
  return word;
}

bool pattern_enters_kernel(const struct file_rules *rules, uint64_t start, uint64_t limit) {
  static const int32_t served_by_vdso[] = {SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday,
                                           SYS_getcpu};
  uint8_t code[MOST_WRAPPER_BYTES];
  const size_t size = limit - start;
  if (size > sizeof code || !file_rules_read_code(rules, start, code, size))
    return false;
  for (size_t i = 0; i < COUNT_OF(served_by_vdso); i++) {
    uint8_t load[5] = {0xb8}; /* mov $number, %eax */
    memcpy(load + 1, &served_by_vdso[i], sizeof served_by_vdso[i]);
    if (memmem(code, size, load, sizeof load) != NULL)
      return false;
  }
  return memmem(code, size, "\x0f\x05", 2) != NULL;
}

bool pattern_jumps_to(const struct file_rules *rules, uint64_t start, uint64_t limit,
                      uint64_t target) {
  uint8_t code[MOST_FUNCTION_BYTES];
  const size_t size = limit - start;
  if (size > sizeof code || !file_rules_read_code(rules, start, code, size))
    return false;
  /* jmp is e9, and a conditional jump 0f 80 to 0f 8f. Either may be short too: eb, or 70 to 7f. */
  for (size_t at = 0; at + 2 <= size; at++)
    if (((code[at] == 0xeb || code[at] >> 4 == 7) &&
         start + at + 2 + (uint64_t)(int8_t)code[at + 1] == target) ||
        ((code[at] == 0xe9 || code[at] >> 4 == 8) && at + 5 <= size &&
         start + at + 5 + (uint64_t)word_in(code + at + 1) == target))
      return true;
  return false;
}

/* sub $byte, %rsp; sub $word, %rsp; or add $-128, %rsp */
uint32_t pattern_local_bytes(const struct file_rules *rules, uint64_t start) {
  uint8_t code[64];
  if (!file_rules_read_code(rules, start, code, sizeof code))
    return 0;
  for (const uint8_t *at = code; at + 7 <= code + sizeof code; at++) {
    if (memcmp(at, "\x48\x83\xec", 3) == 0 || memcmp(at, "\x48\x83\xc4\x80", 4) == 0)
      return at[3];
    if (memcmp(at, "\x48\x81\xec", 3) == 0)
      return (uint32_t)word_in(at + 3);
  }
  return 0;
}
