/* The ways through /proc to a loaded module that has no path: its file was deleted or replaced, or
 * was only ever in memory. */
#ifndef CPUPROF_SYMBOL_UNLINKED_H
#define CPUPROF_SYMBOL_UNLINKED_H

#include "elf/excerpt.h"

/* Where a process has one of a module's segments of code. */
struct load_site {
  int tid, pid; /* the process is asked if the thread has ended; 0 if unknown */
  uint64_t start, limit, file_offset;
};

/* Opens the mapped file, which only root may do, or else a deleted file that was at `path` and that
 * the process has open. The caller checks that it is the right one. Returns a descriptor or -1. */
int unlinked_open(const struct load_site *site, const char *path);

/* As elf_loaded_copy. It needs the right to trace the process. */
struct elf_excerpt *unlinked_copy(const struct load_site *site, size_t most);

#endif
