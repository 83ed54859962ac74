/* Section headers are not in memory, so the table is found by the runtime's own description of it
 * (moduledata), which lies in the program's initialized data. */
#include "unwind/go.h"

#include "signal/go_table.h"
#include "unwind/modules.h"

#include <link.h>

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U
enum { MOST_HEADER_BYTES = 128 };

struct slice {
  uintptr_t at, length, capacity;
};

struct go_module {
  uintptr_t header;
  struct slice names, units, files, programs, records, functions;
  uintptr_t buckets, lowest_pc, highest_pc, text;
};

struct go_header {
  uint32_t magic;
  uint8_t zeros[2], quantum, pointer_size;
};

static bool is_in_program(uintptr_t at, uintptr_t size) {
  const Elf64_Phdr *headers = (const Elf64_Phdr *)loader.program_headers;
  for (const Elf64_Phdr *segment = headers; segment < headers + loader.program_header_count;
       segment++) {
    const uintptr_t offset = at - loader.program->l_addr - segment->p_vaddr;
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) != 0 &&
        offset < segment->p_filesz && size <= segment->p_filesz - offset)
      return true;
  }
  return false;
}

static bool take_table(const struct go_module *module) {
  const uintptr_t header_size = module->names.at - module->header;
  const uintptr_t size = module->records.at + module->records.length - module->header;
  if (header_size > MOST_HEADER_BYTES || size < MOST_HEADER_BYTES || module->header % 4 != 0 ||
      module->functions.at != module->records.at || module->functions.length < 2 ||
      !is_in_program(module->header, size))
    return false;
  const struct go_header *header = (const struct go_header *)module->header;
  if ((header->magic != MAGIC_1_18 && header->magic != MAGIC_1_20) || header->pointer_size != 8)
    return false;
  go_table = (struct go_table){.text = module->text,
                               .text_end = module->highest_pc,
                               .low = module->header,
                               .size = size,
                               .programs = module->programs.at,
                               .functions = module->functions.at,
                               .count = module->functions.length - 1, /* the last marks the end */
                               .flags_offset = header->magic == MAGIC_1_18 ? 37 : 41,
                               .quantum = header->quantum};
  return true;
}

void go_find_table(void) {
  if (!module_main_is_go())
    return;
  const Elf64_Phdr *headers = (const Elf64_Phdr *)loader.program_headers;
  for (const Elf64_Phdr *segment = headers; segment < headers + loader.program_header_count;
       segment++) {
    const uintptr_t start = loader.program->l_addr + segment->p_vaddr;
    if (segment->p_type != PT_LOAD || (segment->p_flags & PF_W) == 0)
      continue;
    for (uintptr_t at = (start + 7) & ~(uintptr_t)7;
         at + sizeof(struct go_module) <= start + segment->p_filesz; at += 8)
      if (take_table((const struct go_module *)at))
        return;
  }
}
