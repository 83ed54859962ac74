#ifndef CPUPROF_ELF_GO_FILE_H
#define CPUPROF_ELF_GO_FILE_H
/* A Go program's table of functions, read from its file. Stripping leaves it in place. */

#include "elf/go_layout.h"
#include "elf/image.h"

/* Sets all of `table` but its bytes, in link-time addresses, and its offset in the file. Returns 0,
 * -ENOMEM, or -ENOENT for a program that has none. */
int go_file_find_table(const struct elf_image *image, const struct elf_source *source,
                       struct go_table *table, uint64_t *offset);

/* Replaces the content of `name` with that of the function at a link-time address. Returns 0,
 * -ENOMEM or -ENOENT. */
int go_file_name(const struct go_table *table, uint64_t offset, const struct elf_source *source,
                 uint64_t address, struct buffer *name);

#endif
