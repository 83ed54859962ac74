#include "elf/function_bounds.h"

#include "base/memory.h"

enum { UDATA4 = 0x03, SDATA4 = 0x0b, DATAREL = 0x30 };

/* A search reads its last BLOCK_ENTRIES candidates at once, since another read would cost more than
 * copying them. */
enum { BLOCK_ENTRIES = 128, PIVOTS = 2048 };

/* The header of .eh_frame_hdr, in the only encoding that linkers write. */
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

void function_index_free(struct function_index *index) {
  memory_free(index->pivots);
  *index = (struct function_index){0};
}

/* Without memory for the pivots, each search reads them again. */
static bool index_begin(struct function_index *index, const Elf64_Phdr *table,
                        const struct elf_source *source) {
  struct table_header header;
  if (table->p_filesz < sizeof header ||
      !elf_source_read(source, table->p_offset, &header, sizeof header) || header.version != 1 ||
      (header.pointer_encoding & 7) != UDATA4 || header.count_encoding != UDATA4 ||
      header.entry_encoding != (DATAREL | SDATA4) ||
      header.count > (table->p_filesz - sizeof header) / sizeof(struct table_entry))
    return false;
  index->count = header.count;
  if (header.count > BLOCK_ENTRIES)
    index->pivots = memory_alloc(PIVOTS * sizeof *index->pivots);
  return true;
}

static bool entry_find(struct function_index *index, const Elf64_Phdr *table,
                       const struct elf_source *source, uint64_t address,
                       struct table_entry *found) {
  if (index->count == 0 && !index_begin(index, table, source))
    return false;
  const uint64_t entries = table->p_offset + sizeof(struct table_header);
  struct table_entry block[BLOCK_ENTRIES];
  size_t low = 0;
  size_t high = index->count;
  for (size_t node = 1; high - low > BLOCK_ENTRIES;) {
    const size_t middle = low + (high - low) / 2;
    int32_t unkept = 0;
    int32_t *pivot = index->pivots != NULL && node < PIVOTS ? &index->pivots[node] : &unkept;
    if (*pivot == 0) {
      if (!elf_source_read(source, entries + middle * sizeof *block, block, sizeof *block))
        return false;
      *pivot = block->function;
    }
    const bool is_above = address_add(table->p_vaddr, *pivot) <= address;
    node = 2 * node + is_above;
    if (is_above)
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

/* Reads a function's size from its FDE, which holds a length, a link to the CIE, the start and the
 * size. The start is known already, so it shows how wide the last two fields are and whether they
 * are relative. The CIE need not be read. */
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

bool function_bounds_find(struct function_index *index, const struct elf_image *image,
                          const struct elf_source *source, uint64_t address,
                          struct function_bounds *bounds) {
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *table = &image->segments[i];
    if (table->p_type != PT_GNU_EH_FRAME)
      continue;
    struct table_entry entry = {0};
    if (!entry_find(index, table, source, address, &entry))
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
