#include "elf/function_bounds.h"

enum { UDATA4 = 0x03, SDATA4 = 0x0b, DATAREL = 0x30 };

/* A search reads its last steps at once, since a read costs more than copying this many. */
enum { BLOCK_ENTRIES = 256 };

/* The one form that linkers write. */
struct table_header {
  uint8_t version, pointer_encoding, count_encoding, entry_encoding;
  uint32_t eh_frame, count;
};

/* Both are relative to the header. */
struct table_entry {
  int32_t function, description;
};

static uint64_t address_add(uint64_t base, int32_t distance) {
  return base + (uint64_t)(int64_t)distance;
}

static bool entry_find(const Elf64_Phdr *table, const struct elf_source *source, uint64_t address,
                       struct table_entry *found) {
  struct table_header header;
  if (table->p_filesz < sizeof header ||
      !elf_source_read(source, table->p_offset, &header, sizeof header) || header.version != 1 ||
      (header.pointer_encoding & 7) != UDATA4 || header.count_encoding != UDATA4 ||
      header.entry_encoding != (DATAREL | SDATA4) ||
      header.count > (table->p_filesz - sizeof header) / sizeof *found)
    return false;
  const uint64_t entries = table->p_offset + sizeof header;
  struct table_entry block[BLOCK_ENTRIES];
  size_t low = 0;
  size_t high = header.count;
  while (high - low > BLOCK_ENTRIES) {
    const size_t middle = low + (high - low) / 2;
    if (!elf_source_read(source, entries + middle * sizeof *block, block, sizeof *block))
      return false;
    if (address_add(table->p_vaddr, block->function) <= address)
      low = middle;
    else
      high = middle;
  }
  size_t count = high - low;
  if (!elf_source_read(source, entries + low * sizeof *block, block, count * sizeof *block))
    return false;
  while (count > 0 && address_add(table->p_vaddr, block[count - 1].function) > address)
    count--;
  if (count > 0)
    *found = block[count - 1];
  return count > 0;
}

/* A description has a length, a link, the start and the size. The start is known already, so it
 * shows how wide the last two are, and whether they are relative, with no need to follow the link.
 */
static bool size_read(const struct elf_image *image, const struct elf_source *source,
                      uint64_t description, uint64_t start, uint64_t *size) {
  const uint64_t field = description + 2 * sizeof(uint32_t);
  uint64_t offset = 0;
  uint64_t wide[2];
  int32_t narrow[2];
  if (!elf_image_offset(image, field, &offset) ||
      !elf_source_read(source, offset, narrow, sizeof narrow))
    return false;
  if (narrow[1] > 0) {
    *size = (uint64_t)narrow[1];
    return address_add(field, narrow[0]) == start || (uint32_t)narrow[0] == start;
  }
  if (!elf_source_read(source, offset, wide, sizeof wide))
    return false;
  *size = wide[1];
  return wide[1] <= INT32_MAX && (field + wide[0] == start || wide[0] == start);
}

bool function_bounds_find(const struct elf_image *image, const struct elf_source *source,
                          uint64_t address, struct function_bounds *bounds) {
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *table = &image->segments[i];
    if (table->p_type != PT_GNU_EH_FRAME)
      continue;
    struct table_entry entry = {0};
    if (!entry_find(table, source, address, &entry))
      return false;
    const uint64_t start = address_add(table->p_vaddr, entry.function);
    uint64_t size = 0;
    if (!size_read(image, source, address_add(table->p_vaddr, entry.description), start, &size))
      return false;
    *bounds = (struct function_bounds){start, start + size};
    return true;
  }
  return false;
}
