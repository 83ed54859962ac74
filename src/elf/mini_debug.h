/* MiniDebugInfo: an ELF file packed by xz into .gnu_debugdata, with the symbols that .dynsym
 * lacks. */
#ifndef CPUPROF_ELF_MINI_DEBUG_H
#define CPUPROF_ELF_MINI_DEBUG_H

#include "elf/symbols.h"

enum { MINI_DEBUG_MAX_BYTES = 1 << 26 }; /* packed or unpacked; a larger one is ignored */

/* Zero is empty. */
struct mini_debug {
  struct buffer bytes;
  struct elf_symbols symbols;
};

/* Returns 0 or -ENOMEM. It is left empty unless the section is there and sound. */
int mini_debug_load(struct mini_debug *mini, const struct elf_image *image,
                    const struct elf_source *source);
void mini_debug_free(struct mini_debug *mini);

/* As elf_symbols_name. */
int mini_debug_name(struct mini_debug *mini, uint64_t address, const char **name);

#endif
