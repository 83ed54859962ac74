#include "unwind/frame_table.h"

#include "base/array.h"
#include "base/memory.h"
#include "elf/debug_file.h"
#include "elf/section.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* .debug_frame is not loaded, so any address will do for it but 0, which stands for no entry. */
enum { DEBUG_FRAME_ADDRESS = 4096 };

static void make_index(struct cfi_table *table, struct cfi *cfi) {
  ARRAY(struct cfi_entry) entries = {0};
  for (uint64_t at = 0; at + sizeof(uint32_t) <= table->size;) {
    uint32_t size;
    memcpy(&size, table->bytes + at, sizeof size);
    const struct cfi_entry entry = {cfi_read_start(cfi, table, table->low + at), table->low + at};
    if (entry.start != 0 && !ARRAY_PUSH(&entries, entry))
      break;
    at += sizeof size + size;
  }
  array_sort_by_key(entries.items, entries.count, sizeof *entries.items);
  table->entries = entries.items;
  table->entry_count = entries.count;
}

static const Elf64_Phdr *segment_at(const struct elf_image *image, uint64_t address) {
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *at = &image->segments[i];
    if (at->p_type == PT_LOAD && address - at->p_vaddr < at->p_filesz)
      return at;
  }
  return NULL;
}

/* The header and the entries lie side by side. Without sections, only their segment is known. */
static void find_eh_bounds(struct cfi_table *table, const struct elf_image *image) {
  const Elf64_Shdr *section = elf_image_section_named(image, ".eh_frame");
  uint64_t low = section != NULL ? section->sh_addr : 0;
  uint64_t high = section != NULL ? low + section->sh_size : 0;
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *at = &image->segments[i];
    const Elf64_Phdr *whole = at->p_type == PT_GNU_EH_FRAME ? segment_at(image, at->p_vaddr) : NULL;
    if (whole == NULL || (section != NULL && segment_at(image, low) != whole))
      continue;
    table->header = at->p_vaddr;
    low = section != NULL ? MIN(low, at->p_vaddr) : whole->p_vaddr;
    high = section != NULL ? MAX(high, at->p_vaddr + at->p_filesz) : low + whole->p_filesz;
  }
  table->low = low;
  table->size = high - low;
}

void frame_table_load_eh(struct cfi_table *table, const struct elf_image *image,
                         const struct elf_source *source, struct cfi *cfi) {
  uint64_t offset = 0;
  find_eh_bounds(table, image);
  if (elf_image_offset(image, table->low, &offset))
    table->bytes = elf_bytes_read(source, offset, table->size);
  if (table->bytes == NULL)
    frame_table_free(table);
  else if (table->header == 0)
    make_index(table, cfi);
}

static void load_section(struct cfi_table *table, const struct elf_image *image,
                         const struct elf_source *source, struct cfi *cfi) {
  const Elf64_Shdr *section = elf_image_section_named(image, ".debug_frame");
  *table = (struct cfi_table){.low = DEBUG_FRAME_ADDRESS, .is_debug_frame = true};
  table->bytes = section != NULL ? elf_section_read(source, section, &table->size) : NULL;
  if (table->bytes == NULL)
    frame_table_free(table);
  else
    make_index(table, cfi);
}

void frame_table_load_debug(struct cfi_table *table, const struct elf_image *image,
                            const struct elf_source *source, const char *path, const char *folders,
                            struct cfi *cfi) {
  struct buffer debug_path = {0};
  struct elf_image debug = {0};
  struct stat status;
  load_section(table, image, source, cfi);
  const int fd =
      table->bytes == NULL ? debug_file_open_for(image, source, path, folders, &debug_path) : -1;
  buffer_free(&debug_path);
  if (fd < 0)
    return;
  const struct elf_source debug_source =
      elf_source_of_file(fd, fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0);
  if (elf_image_load(&debug, &debug_source) == 0)
    load_section(table, &debug, &debug_source, cfi);
  elf_image_free(&debug);
  close(fd);
}

void frame_table_free(struct cfi_table *table) {
  memory_free((void *)table->bytes);
  memory_free((void *)table->entries);
  *table = (struct cfi_table){.bytes = NULL};
}
