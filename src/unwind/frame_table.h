#ifndef CPUPROF_UNWIND_FRAME_TABLE_H
#define CPUPROF_UNWIND_FRAME_TABLE_H
/* Copies a file's call frame information into the private heap. Each of these leaves the table
 * empty if the file has none, or it is damaged, or memory runs out. `cfi` is working space. */

#include "elf/image.h"
#include "signal/cfi.h"

void frame_table_load_eh(struct cfi_table *table, const struct elf_image *image,
                         const struct elf_source *source, struct cfi *cfi);

/* From the file, or else from its debug file, which is searched for as by debug_file_open_for. */
void frame_table_load_debug(struct cfi_table *table, const struct elf_image *image,
                            const struct elf_source *source, const char *path, const char *folders,
                            struct cfi *cfi);

void frame_table_free(struct cfi_table *table);

#endif
