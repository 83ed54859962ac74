/* Finds where an entry of the procedure linkage table leads, on x86-64 and aarch64.
 *
 * Linkers lay the table out in many ways, so the code is read: it names a slot of the global offset
 * table, whose relocation names the function. */
#ifndef CPUPROF_ELF_PLT_H
#define CPUPROF_ELF_PLT_H

#include "elf/image.h"

/* Replaces the content of `name` as elf_string_read does, and sets *resolver to 0. For an IFUNC of
 * the module itself, which has no name here, sets *resolver to its address instead. Returns 0,
 * -ENOENT or -ENOMEM. */
int plt_target(const struct elf_image *image, const struct elf_source *source, uint64_t address,
               struct buffer *name, uint64_t *resolver);

#endif
