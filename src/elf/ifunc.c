#include "elf/ifunc.h"

#include "base/memory.h"
#include "elf/symbols.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

enum { BATCH_SYMBOLS = 1024, ALIASES_MAX = 32 };

struct ifunc_choice {
  uint64_t start; /* first, as the key of searches */
  uint32_t name;
  bool is_weak;
};

struct scan {
  struct ifunc_choices *choices;
  const Elf64_Sym *symbol; /* whose resolver is in `code` */
  size_t size;
  bool has_failed;
  uint8_t code[IFUNC_RESOLVER_MAX_BYTES];
  Elf64_Sym batch[BATCH_SYMBOLS];
};

static void choice_add(struct scan *scan, uint64_t start) {
  const struct ifunc_choice choice = {start, scan->symbol->st_name,
                                      ELF64_ST_BIND(scan->symbol->st_info) == STB_WEAK};
  if (scan->choices->sorted.count < IFUNC_CHOICES_MAX)
    scan->has_failed |= !ARRAY_PUSH(&scan->choices->sorted, choice);
}

/* Looks for lea target(%rip), %reg at every byte. A false match does no harm unless its target is
 * exactly the start of a function. An argument of a call, as for pthread_once, is no choice. */
static void x86_scan(struct scan *scan) {
  enum { LEA_BYTES = 7, RSI = 0x35, RDI = 0x3d, CALL = 0xe8, CALL_WITHIN_BYTES = 11 };
  for (size_t end = LEA_BYTES; end <= scan->size; end++) {
    const uint8_t *code = scan->code + end - LEA_BYTES;
    if ((code[0] & 0xfb) != 0x48 || code[1] != 0x8d || (code[2] & 0xc7) != 0x05)
      continue;
    if (code[0] == 0x48 && (code[2] == RSI || code[2] == RDI) &&
        memchr(scan->code + end, CALL, MIN(scan->size - end, (size_t)CALL_WITHIN_BYTES)) != NULL)
      continue;
    int32_t distance;
    memcpy(&distance, code + 3, sizeof distance);
    choice_add(scan, scan->symbol->st_value + end + (uint64_t)(int64_t)distance);
  }
}

/* Looks for adr, and for adrp xN, page followed at any distance by add xM, xN, offset. */
static void arm_scan(struct scan *scan) {
  enum { REGISTERS = 32, SIGN = 1 << 20 };
  uint64_t pages[REGISTERS];
  uint32_t has_page = 0;
  for (size_t at = 0; at + sizeof(uint32_t) <= scan->size; at += sizeof(uint32_t)) {
    uint32_t word;
    memcpy(&word, scan->code + at, sizeof word);
    const uint64_t pc = scan->symbol->st_value + at;
    const uint64_t distance = (uint64_t)(((word >> 3 & 0x1ffffc) | (word >> 29 & 3)) ^ SIGN) - SIGN;
    const unsigned to = word % REGISTERS, from = (word >> 5) % REGISTERS;
    if ((word & 0x9f000000) == 0x10000000) {
      choice_add(scan, pc + distance);
    } else if ((word & 0x9f000000) == 0x90000000) {
      pages[to] = ((pc >> 12) + distance) << 12;
      has_page |= 1U << to;
    } else if ((word & 0xffc00000) == 0x91000000 && (has_page >> from & 1) != 0) {
      choice_add(scan, pages[from] + (word >> 10 & 0xfff));
    }
  }
}

static void symbol_scan(struct scan *scan, const struct elf_image *image,
                        const struct elf_source *source, const Elf64_Sym *symbol) {
  uint64_t offset = 0;
  scan->symbol = symbol;
  scan->size = MIN(symbol->st_size, sizeof scan->code);
  if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC || symbol->st_shndx == SHN_UNDEF ||
      !elf_image_offset(image, symbol->st_value, &offset) ||
      !elf_source_read(source, offset, scan->code, scan->size))
    return;
  if (image->machine == EM_X86_64)
    x86_scan(scan);
  else if (image->machine == EM_AARCH64)
    arm_scan(scan);
}

int ifunc_choices_load(struct ifunc_choices *choices, const struct elf_image *image,
                       const struct elf_source *source) {
  *choices = (struct ifunc_choices){0};
  const Elf64_Shdr *table = elf_image_section_of_type(image, SHT_DYNSYM);
  const size_t total = table != NULL ? table->sh_size / sizeof(Elf64_Sym) : 0;
  if (total == 0 || total > ELF_SYMBOLS_MAX || table->sh_link >= image->section_count)
    return 0;
  struct scan *scan = memory_alloc(sizeof *scan);
  if (scan == NULL)
    return -ENOMEM;
  scan->choices = choices;
  choices->strings = image->sections[table->sh_link];
  for (size_t done = 0; done < total && !scan->has_failed; done += BATCH_SYMBOLS) {
    const size_t count = MIN(total - done, (size_t)BATCH_SYMBOLS);
    if (!elf_source_read(source, table->sh_offset + done * sizeof(Elf64_Sym), scan->batch,
                         count * sizeof(Elf64_Sym)))
      break;
    for (size_t i = 0; i < count; i++)
      symbol_scan(scan, image, source, &scan->batch[i]);
  }
  const bool has_failed = scan->has_failed;
  memory_free(scan);
  if (has_failed)
    ifunc_choices_free(choices);
  array_sort_by_key(choices->sorted.items, choices->sorted.count, sizeof(struct ifunc_choice));
  return has_failed ? -ENOMEM : 0;
}

void ifunc_choices_free(struct ifunc_choices *choices) {
  memory_free(choices->sorted.items);
  *choices = (struct ifunc_choices){0};
}

/* The lowest rank is shown: stpcpy before __stpcpy, memcmp before the weak bcmp, and memcpy before
 * the longer memmove. */
static uint64_t choice_rank(const struct ifunc_choice *choice, const struct buffer *name) {
  return (uint64_t)strspn((const char *)name->data, "_") << 33 | (uint64_t)choice->is_weak << 32 |
         name->size;
}

int ifunc_choices_name(const struct ifunc_choices *choices, const struct elf_source *source,
                       uint64_t start, struct buffer *name) {
  const struct ifunc_choice *items = choices->sorted.items, *best = NULL;
  const size_t first = array_count_below(items, choices->sorted.count, sizeof *items, start);
  const size_t end = MIN(choices->sorted.count, first + ALIASES_MAX);
  uint64_t best_rank = UINT64_MAX;
  for (size_t i = first; i < end && items[i].start == start; i++) {
    const int status = elf_string_read(source, &choices->strings, items[i].name, name);
    if (status == -ENOMEM)
      return status;
    if (status == 0 && name->size != 0 && choice_rank(&items[i], name) < best_rank) {
      best = &items[i];
      best_rank = choice_rank(best, name);
    }
  }
  const int status =
      best != NULL ? elf_string_read(source, &choices->strings, best->name, name) : -ENOENT;
  return status == -ENOEXEC ? -ENOENT : status;
}
