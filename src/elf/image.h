/* The headers of a 64-bit little-endian ELF image, which may be damaged in any way.
 *
 * An image does not keep its source, so a file can be closed and opened again between uses. The
 * offsets in its headers are unchecked: follow them only through elf_source_read. */
#ifndef CPUPROF_ELF_IMAGE_H
#define CPUPROF_ELF_IMAGE_H

#include "base/buffer.h"
#include "elf/build_id.h"
#include "elf/source.h"

#include <elf.h>

enum {
  ELF_SEGMENTS_MAX = 1024,
  ELF_SECTIONS_MAX = 1 << 18,
  ELF_NOTES_MAX_BYTES = 1 << 16, /* searched in each segment */
  ELF_STRING_MAX_BYTES = 1 << 16,
  ELF_SECTION_NAMES_MAX_BYTES = 1 << 20,
};

/* Zero is empty. */
struct elf_image {
  Elf64_Phdr *segments;
  Elf64_Shdr *sections;
  size_t segment_count, section_count;
  char *section_names;
  size_t section_names_size;
  uint16_t machine;
  char build_id[2 * BUILD_ID_MAX + 1]; /* lower-case hex; empty if there is none */
};

/* Returns 0, or -ENOEXEC or -ENOMEM with the image empty. The loader needs no sections, so an image
 * whose section headers cannot be read simply has none. */
int elf_image_load(struct elf_image *image, const struct elf_source *source);
void elf_image_free(struct elf_image *image);

/* The link-time address of the byte at a file offset. False if no segment loads that byte. */
bool elf_image_address(const struct elf_image *image, uint64_t offset, uint64_t *address);

/* The file offset of the byte at a link-time address. False if the file does not hold that byte. */
bool elf_image_offset(const struct elf_image *image, uint64_t address, uint64_t *offset);

/* The first section with this name that has content in the file, or NULL. */
const Elf64_Shdr *elf_image_section_named(const struct elf_image *image, const char *name);

/* The first section of a type, or NULL. */
const Elf64_Shdr *elf_image_section_of_type(const struct elf_image *image, uint32_t type);

/* Replaces the content of `text` with a string from a string table; its size leaves out the
 * terminator. Returns 0, -ENOMEM, or -ENOEXEC for one that is out of bounds or has no end. A string
 * over ELF_STRING_MAX_BYTES is cut there. */
int elf_string_read(const struct elf_source *source, const Elf64_Shdr *table, uint64_t offset,
                    struct buffer *text);

#endif
