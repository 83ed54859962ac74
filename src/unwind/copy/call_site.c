#include "unwind/copy/call_site.h"

#include <string.h>

enum { MOST_WRAPPER_BYTES = 512, MOST_FUNCTION_BYTES = 16 << 10 };

static int32_t word_in(const uint8_t *code) {
  int32_t word;
  memcpy(&word, code, sizeof word);
  return word;
}

#if defined(__x86_64__)

/* A PLT entry is `jmp *slot(%rip)`, perhaps after endbr64 and the prefix bnd. */
static struct call_site through_plt(const struct file_rules *rules, uint64_t target) {
  uint8_t code[12];
  if (!file_rules_read_code(rules, target, code, sizeof code))
    return (struct call_site){CALL_NONE, 0};
  size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
  at += code[at] == 0xf2;
  return memcmp(code + at, "\xff\x25", 2) == 0
             ? (struct call_site){CALL_BY_SLOT, target + at + 6 + (uint64_t)word_in(code + at + 2)}
             : (struct call_site){CALL_DIRECT, target};
}

/* The length of `call *operand`, from its ModRM byte and the one after it. */
static size_t indirect_length(uint8_t modrm, uint8_t sib) {
  const unsigned mode = modrm >> 6, base = modrm & 7;
  const bool has_sib = mode != 3 && base == 4;
  const bool has_word = mode == 2 || (mode == 0 && (has_sib ? sib & 7 : base) == 5);
  return 2U + has_sib + (mode == 1) + 4U * has_word;
}

struct call_site call_site_before(const struct file_rules *rules, uint64_t return_address) {
  enum { LONGEST = 7 };
  uint8_t code[LONGEST + 1] = {0};
  const uint8_t *end = code + LONGEST;
  if (!file_rules_read_code(rules, return_address - LONGEST, code, LONGEST))
    return (struct call_site){CALL_NONE, 0};
  const uint64_t target = return_address + (uint64_t)word_in(end - 4);
  if (end[-6] == 0xff && end[-5] == 0x15)
    return (struct call_site){CALL_BY_SLOT, target};
  struct call_site site = end[-5] == 0xe8 ? through_plt(rules, target) : (struct call_site){0};
  for (const uint8_t *at = code; at < end - 1 && site.kind == CALL_NONE; at++)
    if (at[0] == 0xff && (at[1] >> 3 & 7) == 2 && at + indirect_length(at[1], at[2]) == end)
      site.kind = CALL_UNKNOWN;
  return site;
}

#else

/* A PLT entry is `adrp x16, page; ldr x17, [x16, offset]`. */
static struct call_site through_plt(const struct file_rules *rules, uint64_t target) {
  uint32_t code[2];
  if (!file_rules_read_code(rules, target, code, sizeof code))
    return (struct call_site){CALL_NONE, 0};
  if ((code[0] & 0x9f00001f) != 0x90000010 || (code[1] & 0xffc003ff) != 0xf9400211)
    return (struct call_site){CALL_DIRECT, target};
  const int64_t pages = (int64_t)((int32_t)(code[0] << 8) >> 13) * 4 + (code[0] >> 29 & 3);
  return (struct call_site){CALL_BY_SLOT, (target & ~(uint64_t)0xfff) + (uint64_t)pages * 4096 +
                                              (uint64_t)(code[1] >> 10 & 0xfff) * 8};
}

struct call_site call_site_before(const struct file_rules *rules, uint64_t return_address) {
  uint8_t code[4];
  if (return_address % 4 != 0 || !file_rules_read_code(rules, return_address - 4, code, 4))
    return (struct call_site){CALL_NONE, 0};
  const uint32_t word = (uint32_t)word_in(code);
  if (word >> 26 == 0x25) /* bl */
    return through_plt(rules, return_address - 4 + (uint64_t)((int32_t)(word << 6) >> 4));
  /* blr, with or without a signature */
  return (struct call_site){(word & 0xfefff000) == 0xd63f0000 ? CALL_UNKNOWN : CALL_NONE, 0};
}

#endif

bool call_site_enters_kernel(const struct file_rules *rules, uint64_t start, uint64_t limit) {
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

bool call_site_jumps_to(const struct file_rules *rules, uint64_t start, uint64_t limit,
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
uint32_t call_site_local_bytes(const struct file_rules *rules, uint64_t start) {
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
