#include "unwind/stubs.h"

#include <string.h>

#if defined(__x86_64__)

static const uint8_t *skip(const uint8_t *code, const char *bytes, size_t operand_size) {
  const size_t length = strlen(bytes);
  return memcmp(code, bytes, length) == 0 ? code + length + operand_size : code;
}

/* push *slot; jmp *slot. The entry that jumped here has pushed its index. */
size_t stub_header_rules(const uint8_t code[STUB_SIZE], struct rule rules[2]) {
  enum { PUSH_SIZE = 6 };
  rules[0] = (struct rule){.kind = RULE_SP, .cfa_offset = 16, .ra_slot = 1};
  rules[1] = (struct rule){.kind = RULE_SP, .cfa_offset = 24, .ra_slot = 1};
  const bool is_header = memcmp(code, "\xff\x35", 2) == 0 &&
                         memcmp(skip(code + PUSH_SIZE, "\xf2", 0), "\xff\x25", 2) == 0;
  return is_header ? PUSH_SIZE : 0;
}

bool stub_rule(const uint8_t code[STUB_SIZE], struct rule *rule) {
  const uint8_t *start = skip(code, "\xf3\x0f\x1e\xfa", 0); /* endbr64 */
  *rule = (struct rule){.kind = RULE_PLT, .ra_slot = 1};

  if (memcmp(code, "\xff\x25", 2) == 0 && code[6] == 0x68 && code[11] == 0xe9) {
    rule->cfa_offset = 11; /* jmp *slot; push index; jmp header */
    return true;
  }
  if (start != code && start[0] == 0x68) {
    rule->cfa_offset = 9; /* endbr64; push index; jmp header */
    return *skip(start + 5, "\xf2", 0) == 0xe9;
  }
  *rule = (struct rule){.kind = RULE_SP, .cfa_offset = 8, .ra_slot = 1};
  /* Perhaps mov $index, %r11d and a bnd prefix, then jmp *slot. */
  return memcmp(skip(skip(start, "\x41\xbb", 4), "\xf2", 0), "\xff\x25", 2) == 0;
}

#else

/* stp x16, x30, [sp, #-16]! */
size_t stub_header_rules(const uint8_t code[STUB_SIZE], struct rule rules[2]) {
  rules[0] = (struct rule){.kind = RULE_SP};
  rules[1] = (struct rule){.kind = RULE_SP, .cfa_offset = 16, .ra_slot = 1};
  return memcmp(code, "\xf0\x7b\xbf\xa9", 4) == 0 ? 4 : 0;
}

/* Entries are 16 or 24 bytes, so any part of `adrp x16; ldr x17; add x16; br x17` will do. */
bool stub_rule(const uint8_t code[STUB_SIZE], struct rule *rule) {
  uint32_t words[STUB_SIZE / 4];
  memcpy(words, code, sizeof words);
  *rule = (struct rule){.kind = RULE_SP};
  for (size_t i = 0; i < STUB_SIZE / 4; i++)
    if (words[i] == 0xd61f0220 || (words[i] & 0xffc003ff) == 0xf9400211)
      return true;
  return false;
}

#endif
