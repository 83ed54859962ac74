#include "elf/plt.h"

#include "base/array.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

enum { X86_ENTRY_BYTES = 16, X86_SHORT_ENTRY_BYTES = 8, ARM_ENTRY_WORDS_MAX = 6, BATCH = 128 };

static const Elf64_Shdr *table_at(const struct elf_image *image, uint64_t address) {
  static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    const Elf64_Shdr *table = elf_image_section_named(image, names[i]);
    if (table != NULL && address - table->sh_addr < table->sh_size)
      return table;
  }
  return NULL;
}

static bool section_read(const Elf64_Shdr *section, const struct elf_source *source, uint64_t into,
                         void *out, size_t size) {
  return into <= section->sh_size && size <= section->sh_size - into &&
         elf_source_read(source, section->sh_offset + into, out, size);
}

/* An entry is [endbr64] [bnd] jmp *slot(%rip), or with IBT, for lazy binding, endbr64; push $n. */
static bool x86_slot(const struct elf_image *image, const struct elf_source *source,
                     const Elf64_Shdr *table, uint64_t address, uint64_t *slot) {
  static const uint8_t endbr[] = {0xf3, 0x0f, 0x1e, 0xfa};
  static const uint8_t jump[] = {0xff, 0x25};
  enum { BND = 0xf2, PUSH = 0x68 };
  const size_t size =
      table->sh_entsize == X86_SHORT_ENTRY_BYTES ? X86_SHORT_ENTRY_BYTES : X86_ENTRY_BYTES;
  const uint64_t into = (address - table->sh_addr) / size * size;
  uint8_t code[X86_ENTRY_BYTES] = {0};
  if (!section_read(table, source, into, code, size))
    return false;
  size_t at = memcmp(code, endbr, sizeof endbr) == 0 ? sizeof endbr : 0;
  at += code[at] == BND;
  int32_t operand = 0;
  if (memcmp(code + at, jump, sizeof jump) == 0) {
    memcpy(&operand, code + at + sizeof jump, sizeof operand);
    *slot = table->sh_addr + into + at + sizeof jump + sizeof operand + (uint64_t)(int64_t)operand;
    return true;
  }
  const Elf64_Shdr *relocations = elf_image_section_named(image, ".rela.plt");
  memcpy(&operand, code + at + 1, sizeof operand);
  return code[at] == PUSH && relocations != NULL &&
         section_read(relocations, source, (uint32_t)operand * sizeof(Elf64_Rela), slot,
                      sizeof *slot);
}

/* An entry is [bti c] adrp x16, page; ldr x17, [x16, offset]; and up to four more instructions. */
static bool arm_slot(const struct elf_source *source, const Elf64_Shdr *table, uint64_t address,
                     uint64_t *slot) {
  uint64_t into = (address - table->sh_addr) & ~(uint64_t)3;
  uint32_t code[2];
  if (section_read(table, source, into, code, sizeof *code) && code[0] == 0xd503245f)
    into += sizeof *code;
  for (int back = 0; back < ARM_ENTRY_WORDS_MAX; back++, into -= sizeof *code) {
    if (!section_read(table, source, into, code, sizeof code) ||
        (code[0] & 0x9f00001f) != 0x90000010 || (code[1] & 0xffc003ff) != 0xf9400211)
      continue;
    const uint64_t sign = 1 << 20;
    const uint64_t pages = (((code[0] >> 3 & 0x1ffffc) | (code[0] >> 29 & 3)) ^ sign) - sign;
    *slot =
        ((((table->sh_addr + into) >> 12) + pages) << 12) + (uint64_t)(code[1] >> 10 & 0xfff) * 8;
    return true;
  }
  return false;
}

static bool relocation_find(const Elf64_Shdr *section, const struct elf_source *source,
                            uint64_t slot, Elf64_Rela *found) {
  Elf64_Rela batch[BATCH];
  const size_t total = section != NULL ? section->sh_size / sizeof *batch : 0;
  for (size_t done = 0; done < total; done += BATCH) {
    const size_t count = MIN(total - done, (size_t)BATCH);
    if (!section_read(section, source, done * sizeof *batch, batch, count * sizeof *batch))
      return false;
    for (size_t i = 0; i < count; i++) {
      if (batch[i].r_offset == slot) {
        *found = batch[i];
        return true;
      }
    }
  }
  return false;
}

static int symbol_name_read(const struct elf_image *image, const struct elf_source *source,
                            uint64_t index, struct buffer *name) {
  const Elf64_Shdr *symbols = elf_image_section_of_type(image, SHT_DYNSYM);
  Elf64_Sym symbol;
  if (symbols == NULL || symbols->sh_link >= image->section_count ||
      !section_read(symbols, source, index * sizeof symbol, &symbol, sizeof symbol))
    return -ENOENT;
  const int status =
      elf_string_read(source, &image->sections[symbols->sh_link], symbol.st_name, name);
  if (status == -ENOMEM)
    return status;
  return status < 0 || name->size == 0 ? -ENOENT : 0;
}

int plt_target(const struct elf_image *image, const struct elf_source *source, uint64_t address,
               struct buffer *name, uint64_t *resolver) {
  const Elf64_Shdr *table = table_at(image, address);
  uint64_t slot = 0;
  if (table == NULL ||
      !((image->machine == EM_X86_64 && x86_slot(image, source, table, address, &slot)) ||
        (image->machine == EM_AARCH64 && arm_slot(source, table, address, &slot))))
    return -ENOENT;
  Elf64_Rela relocation;
  if (!relocation_find(elf_image_section_named(image, ".rela.plt"), source, slot, &relocation) &&
      !relocation_find(elf_image_section_named(image, ".rela.dyn"), source, slot, &relocation))
    return -ENOENT;
  const uint64_t type = ELF64_R_TYPE(relocation.r_info);
  const bool is_ifunc = type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE;
  *resolver = is_ifunc ? (uint64_t)relocation.r_addend : 0;
  return *resolver != 0 ? 0 : symbol_name_read(image, source, ELF64_R_SYM(relocation.r_info), name);
}
