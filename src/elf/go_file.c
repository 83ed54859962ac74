#include "elf/go_file.h"

#include "base/memory.h"

#include <errno.h>

enum { MOST_DATA_BYTES = 256 << 20 };

struct file {
  const struct elf_image *image;
  const struct elf_source *source;
};

static bool read_header(const void *context, uintptr_t address, uintptr_t size,
                        uint8_t header[GO_HEADER_BYTES]) {
  const struct file *file = context;
  uint64_t offset = 0;
  return elf_image_offset(file->image, address, &offset) &&
         elf_source_holds(file->source, offset, size) &&
         elf_source_read(file->source, offset, header, GO_HEADER_BYTES);
}

static int search_segment(const struct file *file, const Elf64_Phdr *segment,
                          struct go_table *table) {
  const uint64_t skipped = -segment->p_vaddr % sizeof(uintptr_t);
  const uint64_t size = segment->p_filesz - skipped;
  if (size - 1 >= MOST_DATA_BYTES || !elf_source_holds(file->source, segment->p_offset, size))
    return -ENOENT;
  uintptr_t *words = memory_alloc(size);
  if (words == NULL)
    return -ENOMEM;
  const bool is_found = elf_source_read(file->source, segment->p_offset + skipped, words, size) &&
                        go_layout_find(words, size / sizeof *words, read_header, file, table);
  memory_free(words);
  return is_found ? 0 : -ENOENT;
}

int go_file_find_table(const struct elf_image *image, const struct elf_source *source,
                       struct go_table *table, uint64_t *offset) {
  int result = -ENOENT;
  if (elf_image_section_named(image, ".go.buildinfo") == NULL)
    return result;
  for (size_t i = 0; i < image->segment_count && result == -ENOENT; i++)
    if (image->segments[i].p_type == PT_LOAD && (image->segments[i].p_flags & PF_W) != 0)
      result = search_segment(&(struct file){image, source}, &image->segments[i], table);
  if (result == 0)
    elf_image_offset(image, table->low, offset);
  return result;
}

int go_file_name(const struct go_table *table, uint64_t offset, const struct elf_source *source,
                 uint64_t address, struct buffer *name) {
  if (address < table->text || address >= table->text_end)
    return -ENOENT;
  const uint64_t functions = offset + (table->functions - table->low);
  uint32_t pair[2], name_offset;
  uint64_t low = 0;
  for (uint64_t high = table->count; high - low > 1;) {
    const uint64_t middle = low + (high - low) / 2;
    if (!elf_source_read(source, functions + middle * sizeof pair, pair, sizeof pair))
      return -ENOENT;
    *(pair[0] <= address - table->text ? &low : &high) = middle;
  }
  if (!elf_source_read(source, functions + low * sizeof pair, pair, sizeof pair) ||
      !elf_source_read(source, functions + pair[1] + GO_RECORD_NAME, &name_offset,
                       sizeof name_offset))
    return -ENOENT;
  const Elf64_Shdr strings = {.sh_offset = offset, .sh_size = table->size};
  const int result =
      elf_string_read(source, &strings, table->names - table->low + name_offset, name);
  return result == -ENOEXEC || (result == 0 && name->size == 0) ? -ENOENT : result;
}
