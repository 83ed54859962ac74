#include "elf/go_layout.h"

#include <string.h>

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U
enum { MOST_HEADER_BYTES = 128 };

struct slice {
  uintptr_t at, length, capacity;
};

struct go_module {
  uintptr_t header;
  struct slice names, units, files, programs, records, functions;
  uintptr_t buckets, lowest_pc, highest_pc, text;
};

struct go_header {
  uint32_t magic;
  uint8_t zeros[2], quantum, pointer_size;
};

bool go_layout_find(const uintptr_t *words, size_t count, go_header_reader *read_header,
                    const void *context, struct go_table *table) {
  for (size_t i = 0; i + sizeof(struct go_module) / sizeof *words <= count; i++) {
    const struct go_module *module = (const struct go_module *)(words + i);
    const uintptr_t size = module->records.at + module->records.length - module->header;
    uint8_t bytes[GO_HEADER_BYTES];
    if (module->names.at - module->header > MOST_HEADER_BYTES || size < MOST_HEADER_BYTES ||
        module->functions.at != module->records.at || module->functions.length < 2 ||
        !read_header(context, module->header, size, bytes))
      continue;
    struct go_header header;
    memcpy(&header, bytes, sizeof header);
    if ((header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) || header.pointer_size != 8)
      continue;
    *table = (struct go_table){.text = module->text,
                               .text_end = module->highest_pc,
                               .low = module->header,
                               .size = size,
                               .names = module->names.at,
                               .programs = module->programs.at,
                               .functions = module->functions.at,
                               .count = module->functions.length - 1, /* the last marks the end */
                               .flags_offset = header.magic == MAGIC_1_18 ? 37 : 41,
                               .quantum = header.quantum};
    return true;
  }
  return false;
}
