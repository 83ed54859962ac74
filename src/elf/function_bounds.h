/* The bounds of functions, from the unwind tables that stripping leaves. Needs no sections. */
#ifndef CPUPROF_ELF_FUNCTION_BOUNDS_H
#define CPUPROF_ELF_FUNCTION_BOUNDS_H

#include "elf/image.h"

struct function_bounds {
  uint64_t start, limit;
};

/* Finds the last function in .eh_frame_hdr that starts at or before a link-time address. It may end
 * before that address. */
bool function_bounds_find(const struct elf_image *image, const struct elf_source *source,
                          uint64_t address, struct function_bounds *bounds);

#endif
