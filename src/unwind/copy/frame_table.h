#ifndef CPUPROF_UNWIND_COPY_FRAME_TABLE_H
#define CPUPROF_UNWIND_COPY_FRAME_TABLE_H
/* A file's call frame information, copied into memory: its .eh_frame or its .debug_frame. */

#include "base/array.h"
#include "elf/image.h"
#include "signal/cfi.h"

struct frame_entry {
  uint64_t start, address;
};

/* Zero is empty. */
struct frame_table {
  uint8_t *bytes;
  uint64_t low, size; /* the link-time addresses of those bytes */
  uint64_t header;    /* of .eh_frame_hdr; or 0, and then `entries` is the index */
  bool is_debug_frame;
  ARRAY(struct frame_entry) entries;
};

/* These leave the table empty if the file has none, or it is damaged, or memory runs out. */
void frame_table_load_eh(struct frame_table *table, const struct elf_image *image,
                         const struct elf_source *source, struct cfi *cfi);
void frame_table_load_debug(struct frame_table *table, const struct elf_image *image,
                            const struct elf_source *source, struct cfi *cfi);
void frame_table_free(struct frame_table *table);

/* As cfi_find_row, for a link-time address. */
bool frame_table_find_row(const struct frame_table *table, uint64_t address, struct cfi *cfi);

#endif
