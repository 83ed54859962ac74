#include "unwind/copy/frame_table.h"

#include "base/memory.h"
#include "elf/section.h"

#include <string.h>
#include <sys/param.h>

/* .debug_frame is not loaded, so any address will do for it but 0, which stands for no entry. */
enum { DEBUG_FRAME_ADDRESS = 4096 };

static void point_at(const struct frame_table *table, struct cfi *cfi) {
  cfi->span = (struct span){.bytes = table->bytes, .low = table->low, .size = table->size};
  cfi->header = table->low;
  cfi->is_debug_frame = table->is_debug_frame;
}

static void make_index(struct frame_table *table, struct cfi *cfi) {
  point_at(table, cfi);
  for (uint64_t at = 0; at + sizeof(uint32_t) <= table->size;) {
    uint32_t size;
    memcpy(&size, table->bytes + at, sizeof size);
    const struct frame_entry entry = {cfi_read_start(cfi, table->low + at), table->low + at};
    if (entry.start != 0 && !ARRAY_PUSH(&table->entries, entry))
      break;
    at += sizeof size + size;
  }
  array_sort_by_key(table->entries.items, table->entries.count, sizeof(struct frame_entry));
}

static const Elf64_Phdr *segment_at(const struct elf_image *image, uint64_t address) {
  for (const Elf64_Phdr *at = image->segments; at < image->segments + image->segment_count; at++)
    if (at->p_type == PT_LOAD && address - at->p_vaddr < at->p_filesz)
      return at;
  return NULL;
}

/* The header and the entries lie side by side. Without sections, only their segment is known. */
static void find_eh_bounds(struct frame_table *table, const struct elf_image *image) {
  const Elf64_Shdr *section = elf_image_section_named(image, ".eh_frame");
  uint64_t low = section != NULL ? section->sh_addr : 0;
  uint64_t high = section != NULL ? low + section->sh_size : 0;
  for (const Elf64_Phdr *at = image->segments; at < image->segments + image->segment_count; at++) {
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

void frame_table_load_eh(struct frame_table *table, const struct elf_image *image,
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

void frame_table_load_debug(struct frame_table *table, const struct elf_image *image,
                            const struct elf_source *source, struct cfi *cfi) {
  const Elf64_Shdr *section = elf_image_section_named(image, ".debug_frame");
  *table = (struct frame_table){.low = DEBUG_FRAME_ADDRESS, .is_debug_frame = true};
  table->bytes = section != NULL ? elf_section_read(source, section, &table->size) : NULL;
  if (table->bytes == NULL)
    frame_table_free(table);
  else
    make_index(table, cfi);
}

void frame_table_free(struct frame_table *table) {
  memory_free(table->bytes);
  memory_free(table->entries.items);
  *table = (struct frame_table){.bytes = NULL};
}

bool frame_table_find_row(const struct frame_table *table, uint64_t address, struct cfi *cfi) {
  point_at(table, cfi);
  if (table->header != 0)
    return cfi_find_row(cfi, table->header, address);
  const size_t count = array_count_up_to(table->entries.items, table->entries.count,
                                         sizeof(struct frame_entry), address);
  return count > 0 && cfi_read_row(cfi, table->entries.items[count - 1].address, address);
}
