#include "unwind/module_layout.h"

#include "unwind/code_reader.h"

#include <elf.h>
#include <string.h>
#include <sys/auxv.h>

enum { MAX_PROGRAM_HEADERS = 64, MAX_NOTE_BYTES = 1024 };

struct headers {
  Elf64_Phdr items[MAX_PROGRAM_HEADERS];
  size_t count;
  uintptr_t elf_header; /* 0 for the main program, whose headers the kernel points to */
};

static bool read_headers_at(struct headers *headers, uintptr_t address, size_t count) {
  headers->count = count < MAX_PROGRAM_HEADERS ? count : MAX_PROGRAM_HEADERS;
  return code_reader_copy(headers->items, address, headers->count * sizeof(Elf64_Phdr));
}

static bool read_headers(struct headers *headers, uintptr_t address) {
  Elf64_Ehdr header;
  headers->elf_header = address;
  return code_reader_copy(&header, address, sizeof header) &&
         memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
         read_headers_at(headers, address + header.e_phoff, header.e_phnum);
}

static void add_segment(struct module *module, const Elf64_Phdr *header, uintptr_t bias) {
  const uintptr_t skew = header->p_vaddr % MACHINE_PAGE;
  const uintptr_t start = bias + header->p_vaddr - skew;
  const uintptr_t limit = (start + skew + header->p_memsz + MACHINE_PAGE - 1) & ~(MACHINE_PAGE - 1);
  if (module->segment_count == 0)
    module->code.text_start = start;
  module->code.text_end = limit;
  if (module->segment_count < MODULE_MAX_SEGMENTS)
    module->segments[module->segment_count++] =
        (struct module_segment){start, limit, header->p_offset - skew};
}

static void read_build_id(struct module *module, const Elf64_Phdr *header, uintptr_t bias) {
  _Alignas(8) uint8_t notes[MAX_NOTE_BYTES];
  const size_t size = header->p_memsz < sizeof notes ? header->p_memsz : sizeof notes;
  size_t offset;
  if (!code_reader_copy(notes, bias + header->p_vaddr, size))
    return;
  const size_t length = build_id_find(notes, size, header->p_align == 8 ? 8 : 4, &offset);
  if (length == 0)
    return;
  build_id_to_hex(notes + offset, length, module->build_id);
  if (length >= sizeof module->code.fingerprint) {
    module->code.fingerprint_address = bias + header->p_vaddr + offset;
    module->code.has_weak_fingerprint = false;
  }
}

/* Every linker writes version 1, a 4-byte pointer and count, and entries relative to the header. */
static void read_table(struct module *module, const Elf64_Phdr *header, uintptr_t bias) {
  enum { UDATA4 = 0x03, SDATA4 = 0x0b, DATAREL = 0x30 };
  struct {
    uint8_t version, pointer_encoding, count_encoding, entry_encoding;
    uint32_t eh_frame, count;
  } start;
  const uintptr_t address = bias + header->p_vaddr;
  if (header->p_memsz >= sizeof start && code_reader_copy(&start, address, sizeof start) &&
      start.version == 1 && (start.pointer_encoding & 7) == UDATA4 &&
      start.count_encoding == UDATA4 && start.entry_encoding == (DATAREL | SDATA4) &&
      start.count <= (header->p_memsz - sizeof start) / sizeof(struct cfi_entry))
    module->table = (struct cfi_table){address, address + sizeof start, start.count};
}

static void find_table_segment(struct module *module, const struct headers *headers,
                               uintptr_t bias) {
  for (const Elf64_Phdr *at = headers->items; at < headers->items + headers->count; at++) {
    const uintptr_t start = bias + at->p_vaddr;
    if (at->p_type == PT_LOAD && (at->p_flags & PF_R) != 0 &&
        module->table.header - start < at->p_filesz) {
      module->table_low = start & ~(MACHINE_PAGE - 1);
      module->table_high = (start + at->p_filesz + MACHINE_PAGE - 1) & ~(MACHINE_PAGE - 1);
    }
  }
}

bool module_layout_read(struct module *module, uintptr_t map_start, uintptr_t bias, bool is_main) {
  struct headers headers = {.elf_header = 0};
  /* Where a module has gaps, the loader reports only the segment that was asked for. */
  if (is_main ? !read_headers_at(&headers, getauxval(AT_PHDR), getauxval(AT_PHNUM))
              : !read_headers(&headers, map_start) && !read_headers(&headers, bias))
    return false;

  /* Without a build id, the place of the section headers is what changes most between builds. */
  module->code.map_start = map_start;
  module->code.fingerprint_address = headers.elf_header + offsetof(Elf64_Ehdr, e_shoff);
  module->code.has_weak_fingerprint = true;
  for (const Elf64_Phdr *at = headers.items; at < headers.items + headers.count; at++) {
    if (at->p_type == PT_LOAD && (at->p_flags & PF_X) != 0)
      add_segment(module, at, bias);
    else if (at->p_type == PT_NOTE && module->build_id[0] == '\0')
      read_build_id(module, at, bias);
    else if (at->p_type == PT_GNU_EH_FRAME)
      read_table(module, at, bias);
  }
  find_table_segment(module, &headers, bias);
  return module->code.text_end > module->code.text_start &&
         (is_main || code_reader_copy(&module->code.fingerprint, module->code.fingerprint_address,
                                      sizeof module->code.fingerprint));
}
