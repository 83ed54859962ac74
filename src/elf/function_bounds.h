/* The bounds of functions, from the unwind tables that stripping leaves. Needs no sections. */
#ifndef CPUPROF_ELF_FUNCTION_BOUNDS_H
#define CPUPROF_ELF_FUNCTION_BOUNDS_H

#include "elf/image.h"

struct function_bounds {
  uint64_t start, limit;
};

/* What earlier searches of one image have read. Zero is empty. */
struct function_index {
  uint32_t count;  /* of the table's entries, once its header has been checked */
  int32_t *pivots; /* the search's tree as a heap, from 1; 0 where it has not been read */
};

void function_index_free(struct function_index *index);

/* Finds the last function in .eh_frame_hdr that starts at or before a link-time address. It may end
 * before that address. */
bool function_bounds_find(struct function_index *index, const struct elf_image *image,
                          const struct elf_source *source, uint64_t address,
                          struct function_bounds *bounds);

#endif
