/* The dynamic symbols and relocations of a module, read from its image in this process. */
#ifndef CPUPROF_SOURCE_HEAP_LOADED_H
#define CPUPROF_SOURCE_HEAP_LOADED_H

#include <link.h>
#include <stdbool.h>

/* It is valid for as long as the module stays loaded. */
struct loaded {
  struct dl_phdr_info info;
  const ElfW(Sym) * symbols;
  const char *strings;
  const uint32_t *gnu_hash, *old_hash;
  struct relocations {
    const ElfW(Rela) * items;
    size_t count;
  } eager, plt;
};

/* A word that the loader fills with a function's address. */
struct binding {
  const char *name;
  uintptr_t *slot;
  bool may_be_lazy; /* until the first call, such a slot points into its own module */
};

struct loaded loaded_read(const struct dl_phdr_info *info);
bool loaded_holds(const struct dl_phdr_info *info, uintptr_t address);

/* The address of the symbol that the module defines under this name, or 0. */
uintptr_t loaded_find(const struct loaded *module, const char *name);

/* Gives the next binding, or false after the last. *cursor begins at 0. */
bool loaded_next_binding(const struct loaded *module, size_t *cursor, struct binding *binding);

/* Stores an address in a slot of a module that is fully relocated, and leaves the page's protection
 * as the loader set it. False if the slot cannot be written. */
bool loaded_rebind(const struct loaded *module, uintptr_t *slot, uintptr_t address);

#endif
