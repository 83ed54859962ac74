#include "elf/image.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

enum { STRING_STEP_BYTES = 256 };

/* On success the caller owns *block. */
static int block_read(const struct elf_source *source, uint64_t offset, size_t size, void **block) {
  if (size == 0 || !elf_source_holds(source, offset, size))
    return -ENOEXEC;
  void *bytes = memory_alloc(size);
  if (bytes == NULL)
    return -ENOMEM;
  if (!elf_source_read(source, offset, bytes, size)) {
    memory_free(bytes);
    return -ENOEXEC;
  }
  *block = bytes;
  return 0;
}

static int segments_load(struct elf_image *image, const struct elf_source *source,
                         const Elf64_Ehdr *header) {
  if (header->e_phnum == 0)
    return 0;
  if (header->e_phentsize != sizeof(Elf64_Phdr) || header->e_phnum > ELF_SEGMENTS_MAX)
    return -ENOEXEC;
  void *block = NULL;
  const int status =
      block_read(source, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), &block);
  image->segments = block;
  image->segment_count = status == 0 ? header->e_phnum : 0;
  return status;
}

/* Fails only when memory runs out. */
static int sections_load(struct elf_image *image, const struct elf_source *source,
                         const Elf64_Ehdr *header) {
  Elf64_Shdr first;
  if (header->e_shoff == 0 || header->e_shentsize != sizeof first ||
      !elf_source_read(source, header->e_shoff, &first, sizeof first))
    return 0;
  /* A count too large for the header is kept in section 0. */
  const uint64_t count = header->e_shnum != 0 ? header->e_shnum : first.sh_size;
  if (count > ELF_SECTIONS_MAX)
    return 0;
  void *block = NULL;
  const int status = block_read(source, header->e_shoff, count * sizeof first, &block);
  image->sections = block;
  image->section_count = status == 0 ? count : 0;
  return status == -ENOMEM ? status : 0;
}

/* Fails only when memory runs out. */
static int section_names_load(struct elf_image *image, const struct elf_source *source,
                              const Elf64_Ehdr *header) {
  if (image->section_count == 0)
    return 0;
  const size_t index =
      header->e_shstrndx == SHN_XINDEX ? image->sections[0].sh_link : header->e_shstrndx;
  if (index >= image->section_count)
    return 0;
  const Elf64_Shdr *table = &image->sections[index];
  const size_t size = MIN(table->sh_size, (size_t)ELF_SECTION_NAMES_MAX_BYTES);
  void *block = NULL;
  const int status = block_read(source, table->sh_offset, size, &block);
  image->section_names = block;
  image->section_names_size = status == 0 ? size : 0;
  return status == -ENOMEM ? status : 0;
}

/* Fails only when memory runs out. */
static int notes_search(struct elf_image *image, const struct elf_source *source, uint64_t start,
                        uint64_t size, uint64_t alignment) {
  size = MIN(size, (uint64_t)ELF_NOTES_MAX_BYTES);
  void *notes = NULL;
  const int status = block_read(source, start, size, &notes);
  if (status < 0)
    return status == -ENOMEM ? status : 0;
  size_t offset = 0;
  const size_t length = build_id_find(notes, size, alignment, &offset);
  build_id_to_hex((const uint8_t *)notes + offset, length, image->build_id);
  memory_free(notes);
  return 0;
}

/* Looks for the build id in the segments and then in the sections. Segments come first, so as to
 * find the same id as a reader of the loaded module. A debug file may have no segments, or those of
 * the file that it was cut from. */
static int build_id_load(struct elf_image *image, const struct elf_source *source) {
  int status = 0;
  for (size_t i = 0; i < image->segment_count && status == 0 && image->build_id[0] == '\0'; i++) {
    const Elf64_Phdr *segment = &image->segments[i];
    if (segment->p_type == PT_NOTE)
      status = notes_search(image, source, segment->p_offset, segment->p_filesz, segment->p_align);
  }
  const Elf64_Shdr *note = elf_image_section_named(image, ".note.gnu.build-id");
  if (status == 0 && image->build_id[0] == '\0' && note != NULL &&
      (image->segment_count == 0 || (note->sh_flags & SHF_ALLOC)))
    status = notes_search(image, source, note->sh_offset, note->sh_size, note->sh_addralign);
  return status;
}

int elf_image_load(struct elf_image *image, const struct elf_source *source) {
  *image = (struct elf_image){0};
  Elf64_Ehdr header;
  if (!elf_source_read(source, 0, &header, sizeof header) ||
      memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB)
    return -ENOEXEC;
  image->machine = header.e_machine;
  int status = segments_load(image, source, &header);
  if (status == 0)
    status = sections_load(image, source, &header);
  if (status == 0)
    status = section_names_load(image, source, &header);
  if (status == 0)
    status = build_id_load(image, source);
  if (status < 0)
    elf_image_free(image);
  return status;
}

void elf_image_free(struct elf_image *image) {
  memory_free(image->segments);
  memory_free(image->sections);
  memory_free(image->section_names);
  *image = (struct elf_image){0};
}

bool elf_image_address(const struct elf_image *image, uint64_t offset, uint64_t *address) {
  bool found = false;
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *segment = &image->segments[i];
    if (segment->p_type != PT_LOAD || offset < segment->p_offset ||
        offset - segment->p_offset >= segment->p_filesz)
      continue;
    *address = segment->p_vaddr + (offset - segment->p_offset);
    found = true;
    if (segment->p_flags & PF_X)
      break;
  }
  return found;
}

bool elf_image_offset(const struct elf_image *image, uint64_t address, uint64_t *offset) {
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *segment = &image->segments[i];
    if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz) {
      *offset = segment->p_offset + (address - segment->p_vaddr);
      return true;
    }
  }
  return false;
}

const Elf64_Shdr *elf_image_section_named(const struct elf_image *image, const char *name) {
  const size_t size = strlen(name) + 1;
  for (size_t i = 0; i < image->section_count; i++) {
    const Elf64_Shdr *section = &image->sections[i];
    if (section->sh_type != SHT_NOBITS && section->sh_name + size <= image->section_names_size &&
        memcmp(image->section_names + section->sh_name, name, size) == 0)
      return section;
  }
  return NULL;
}

const Elf64_Shdr *elf_image_section_of_type(const struct elf_image *image, uint32_t type) {
  for (size_t i = 0; i < image->section_count; i++)
    if (image->sections[i].sh_type == type)
      return &image->sections[i];
  return NULL;
}

int elf_string_read(const struct elf_source *source, const Elf64_Shdr *table, uint64_t offset,
                    struct buffer *text) {
  text->size = 0;
  if (!elf_source_holds(source, table->sh_offset, table->sh_size))
    return -ENOEXEC;
  while (offset < table->sh_size) {
    /* Each step doubles what has been read. */
    const size_t step = MIN(MAX(text->size, (size_t)STRING_STEP_BYTES), table->sh_size - offset);
    char *room = (char *)buffer_reserve(text, step + 1);
    if (room == NULL) {
      buffer_free(text);
      return -ENOMEM;
    }
    if (!elf_source_read(source, table->sh_offset + offset, room, step))
      break;
    room[step] = '\0';
    const size_t length = strlen(room);
    text->size += length;
    if (length < step || text->size >= ELF_STRING_MAX_BYTES)
      return 0;
    offset += step;
  }
  return -ENOEXEC;
}
