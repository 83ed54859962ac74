#include "signal/calls.h"

static uint64_t bytes_at(struct span *code, uintptr_t address, unsigned size) {
  code->failed = false;
  span_seek(code, address);
  return span_unsigned(code, size);
}

#if defined(__x86_64__)

/* A PLT entry is `jmp *slot(%rip)`, perhaps after endbr64 and the prefix bnd. */
static struct call_site through_plt(struct span *code, uintptr_t target) {
  uintptr_t at = target + (bytes_at(code, target, 4) == 0xfa1e0ff3 ? 4 : 0);
  at += bytes_at(code, at, 1) == 0xf2;
  if (bytes_at(code, at, 2) == 0x25ff)
    return (struct call_site){CALL_BY_SLOT, at + 6 + (uintptr_t)(int32_t)span_unsigned(code, 4)};
  return (struct call_site){code->failed ? CALL_NONE : CALL_DIRECT, target};
}

/* Whether `bytes`, first one lowest, begin with a `call *operand` of this length. */
static bool is_indirect_call(uint64_t bytes, unsigned length) {
  const unsigned mode = bytes >> 14 & 3, base = bytes >> 8 & 7;
  const bool has_sib = mode != 3 && base == 4;
  const bool has_word = mode == 2 || (mode == 0 && (has_sib ? bytes >> 16 & 7 : base) == 5);
  return (bytes & 0x38ff) == 0x10ff && 2U + has_sib + (mode == 1) + 4U * has_word == length;
}

struct call_site call_before(struct span *code, uintptr_t return_address) {
  enum { LONGEST = 7 };
  const uint64_t bytes = bytes_at(code, return_address - LONGEST, LONGEST);
  const uintptr_t target = return_address + (uintptr_t)(int32_t)(bytes >> 24);
  struct call_site site = {CALL_NONE, 0};
  if (code->failed)
    return site;
  if ((uint16_t)(bytes >> 8) == 0x15ff)
    return (struct call_site){CALL_BY_SLOT, target};
  if ((uint8_t)(bytes >> 16) == 0xe8)
    site = through_plt(code, target);
  for (unsigned length = 2; length <= LONGEST && site.kind == CALL_NONE; length++)
    if (is_indirect_call(bytes >> 8 * (LONGEST - length), length))
      site.kind = CALL_UNKNOWN;
  return site;
}

#else

/* A PLT entry is `adrp x16, page; ldr x17, [x16, offset]`. */
static struct call_site through_plt(struct span *code, uintptr_t target) {
  const uint32_t first = (uint32_t)bytes_at(code, target, 4);
  const uint32_t second = (uint32_t)span_unsigned(code, 4);
  if ((first & 0x9f00001f) != 0x90000010 || (second & 0xffc003ff) != 0xf9400211)
    return (struct call_site){code->failed ? CALL_NONE : CALL_DIRECT, target};
  const int64_t pages = (int64_t)((int32_t)(first << 8) >> 13) * 4 + (first >> 29 & 3);
  return (struct call_site){CALL_BY_SLOT, (target & ~(uintptr_t)0xfff) + (uintptr_t)pages * 4096 +
                                              (uintptr_t)(second >> 10 & 0xfff) * 8};
}

struct call_site call_before(struct span *code, uintptr_t return_address) {
  const uint32_t word =
      return_address % 4 == 0 ? (uint32_t)bytes_at(code, return_address - 4, 4) : 0;
  if (word >> 26 == 0x25) /* bl */
    return through_plt(code, return_address - 4 + (uintptr_t)((int32_t)(word << 6) >> 4));
  /* blr, with or without a signature */
  return (struct call_site){(word & 0xfefff000) == 0xd63f0000 ? CALL_UNKNOWN : CALL_NONE, 0};
}

#endif
