/* The parts of an ELF file that name its code, copied into memory so that the file can be closed.
 */
#ifndef CPUPROF_ELF_EXCERPT_H
#define CPUPROF_ELF_EXCERPT_H

#include "elf/image.h"

/* One block, for memory_free. */
struct elf_excerpt {
  struct elf_source source; /* reads as the file did, but fails for what was left out */
  size_t bytes;
  bool has_dwarf;
  struct elf_piece pieces[];
};

/* Takes the DWARF too, if the whole is then at most `most_with_dwarf` bytes. NULL if it would have
 * more than `most` bytes, or if the file cannot be read or memory runs out. */
struct elf_excerpt *elf_excerpt_create(const struct elf_image *image,
                                       const struct elf_source *source, size_t most,
                                       size_t most_with_dwarf);

/* A descriptor of a sparse file in memory with the same contents, or -1. */
int elf_excerpt_open(const struct elf_excerpt *excerpt);

#endif
