/* Finds the symbol that covers an address, from .symtab and .dynsym.
 *
 * The index takes 16 bytes for each symbol of code. Names stay in the file until asked for. */
#ifndef CPUPROF_ELF_SYMBOLS_H
#define CPUPROF_ELF_SYMBOLS_H

#include "base/array.h"
#include "elf/image.h"

enum { ELF_SYMBOLS_MAX = 1 << 24 }; /* a larger table is ignored */

/* Zero is empty. */
struct elf_symbols {
  ARRAY(struct elf_symbol) sorted;
  Elf64_Shdr strings[2]; /* of .symtab and .dynsym */
  bool complete;         /* local functions are listed too, so a gap hides no function */
  struct buffer name, alias;
  /* `name` is that of this symbol, if not NULL, for the addresses in this range. */
  const struct elf_symbol *named;
  uint64_t named_start, named_limit;
};

/* Returns 0, or -ENOMEM with the index empty. What is damaged is left out. */
int elf_symbols_load(struct elf_symbols *symbols, const struct elf_image *image,
                     const struct elf_source *source);
void elf_symbols_free(struct elf_symbols *symbols);

/* Names a link-time address: the best known alias, without its version. *name lasts until the next
 * call. Returns 0, -ENOENT or -ENOMEM. */
int elf_symbols_name(struct elf_symbols *symbols, const struct elf_source *source, uint64_t address,
                     const char **name);

/* Where the last symbol up to an address starts; or else the address. */
uint64_t elf_symbols_start(const struct elf_symbols *symbols, uint64_t address);

#endif
