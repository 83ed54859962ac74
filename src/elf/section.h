#ifndef CPUPROF_ELF_SECTION_H
#define CPUPROF_ELF_SECTION_H
/* Copies a whole table of an ELF image into memory. Each result is for memory_free, or NULL if it
 * is empty, damaged or too large, or if memory runs out. */

#include "elf/image.h"

enum { ELF_TABLE_MAX_BYTES = 256 << 20 };

void *elf_bytes_read(const struct elf_source *source, uint64_t offset, uint64_t size);

/* Fills exactly `size` bytes. `method` is one of ELFCOMPRESS_*. */
bool elf_inflate(uint64_t method, const void *packed, size_t packed_size, void *bytes, size_t size);

/* Inflates a section that is compressed. */
void *elf_section_read(const struct elf_source *source, const Elf64_Shdr *section, uint64_t *size);

#endif
