#include "unwind/go.h"

#include "signal/go_table.h"
#include "unwind/modules.h"

#include <link.h>
#include <string.h>

static bool read_header(const void *context, uintptr_t at, uintptr_t size,
                        uint8_t header[GO_HEADER_BYTES]) {
  const Elf64_Phdr *headers = context;
  for (const Elf64_Phdr *segment = headers; segment < headers + loader.program_header_count;
       segment++) {
    const uintptr_t offset = at - loader.program->l_addr - segment->p_vaddr;
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) != 0 &&
        offset < segment->p_filesz && size <= segment->p_filesz - offset) {
      memcpy(header, (const void *)at, GO_HEADER_BYTES);
      return true;
    }
  }
  return false;
}

void go_find_table(void) {
  if (!module_main_is_go())
    return;
  const Elf64_Phdr *headers = (const Elf64_Phdr *)loader.program_headers;
  for (const Elf64_Phdr *segment = headers; segment < headers + loader.program_header_count;
       segment++) {
    const uintptr_t start = loader.program->l_addr + segment->p_vaddr;
    const uintptr_t skipped = -start % sizeof(uintptr_t);
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) != 0 &&
        segment->p_filesz > skipped &&
        go_layout_find((const uintptr_t *)(start + skipped),
                       (segment->p_filesz - skipped) / sizeof(uintptr_t), read_header, headers,
                       &go_table)) {
      go_table.bytes = (const uint8_t *)go_table.low;
      return;
    }
  }
}
