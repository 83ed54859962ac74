#include "signal/stubs.h"

#include <stdbool.h>

static bool begins(const uint8_t *code, const char *bytes) {
  for (; *bytes != '\0'; bytes++)
    if (*code++ != (uint8_t)*bytes)
      return false;
  return true;
}

#if defined(__x86_64__)

static const uint8_t *skip(const uint8_t *code, const char *bytes, size_t size) {
  return begins(code, bytes) ? code + size : code;
}

static struct rule after_pushes(int32_t count) {
  return (struct rule){.kind = RULE_SP, .cfa_offset = 8 + 8 * count, .ra_slot = 1};
}

/* Any jump may have the prefix bnd, 0xf2. */
struct rule stub_rule(const uint8_t code[STUB_SIZE], size_t offset) {
  const uint8_t *start = skip(code, "\xf3\x0f\x1e\xfa", 4); /* endbr64 */
  /* The header: push *slot; jmp *slot. The entry that jumped here has pushed its index. */
  if (begins(code, "\xff\x35") && begins(skip(code + 6, "\xf2", 1), "\xff\x25"))
    return after_pushes(1 + (offset >= 6));
  /* jmp *slot; push index; jmp header */
  if (begins(code, "\xff\x25") && code[6] == 0x68 && code[11] == 0xe9)
    return after_pushes(offset >= 11);
  /* endbr64; push index; jmp header */
  if (start != code && start[0] == 0x68 && *skip(start + 5, "\xf2", 1) == 0xe9)
    return after_pushes(offset >= 9);
  /* Perhaps mov $index, %r11d, and then jmp *slot. */
  if (begins(skip(skip(start, "\x41\xbb", 6), "\xf2", 1), "\xff\x25"))
    return after_pushes(0);
  return (struct rule){.kind = RULE_GUESS};
}

#else

struct rule stub_rule(const uint8_t code[STUB_SIZE], size_t offset) {
  /* The header begins with stp x16, x30, [sp, #-16]! */
  if (begins(code, "\xf0\x7b\xbf\xa9"))
    return offset < 4 ? (struct rule){.kind = RULE_SP}
                      : (struct rule){.kind = RULE_SP, .cfa_offset = 16, .ra_slot = 1};
  /* Entries are 16 or 24 bytes, so any part of `adrp x16; ldr x17; add x16; br x17` will do. */
  for (size_t at = 0; at < STUB_SIZE; at += 4) {
    uint32_t word;
    __builtin_memcpy(&word, code + at, sizeof word);
    if (word == 0xd61f0220 || (word & 0xffc003ff) == 0xf9400211)
      return (struct rule){.kind = RULE_SP};
  }
  return (struct rule){.kind = RULE_GUESS};
}

#endif
