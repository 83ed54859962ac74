/* Names the implementations of an exported IFUNC, such as memcpy, after it.
 *
 * Stripping leaves only the IFUNC's symbol, whose address is that of its resolver. The resolver is
 * read and never run: each function whose address it takes is one that it may choose. */
#ifndef CPUPROF_ELF_IFUNC_H
#define CPUPROF_ELF_IFUNC_H

#include "base/array.h"
#include "elf/image.h"

enum { IFUNC_RESOLVER_MAX_BYTES = 2048, IFUNC_CHOICES_MAX = 1 << 16 }; /* the rest is ignored */

/* Zero is empty. */
struct ifunc_choices {
  ARRAY(struct ifunc_choice) sorted;
  Elf64_Shdr strings;
};

/* Returns 0, or -ENOMEM with the table empty. What is damaged is left out. */
int ifunc_choices_load(struct ifunc_choices *choices, const struct elf_image *image,
                       const struct elf_source *source);
void ifunc_choices_free(struct ifunc_choices *choices);

/* Replaces the content of `name` with the terminated name for the function that starts at a
 * link-time address. Returns 0, -ENOENT or -ENOMEM. */
int ifunc_choices_name(const struct ifunc_choices *choices, const struct elf_source *source,
                       uint64_t start, struct buffer *name);

#endif
