/* Makes an excerpt of a module from the memory of a process that has loaded it.
 *
 * The loader maps the exported symbols, the notes and the unwind tables, but no section headers.
 * Those are made up here, so that the excerpt reads like a stripped file. The memory may hold
 * anything, or change meanwhile. */
#ifndef CPUPROF_ELF_LOADED_H
#define CPUPROF_ELF_LOADED_H

#include "elf/excerpt.h"

/* The offsets of `memory` are addresses. A segment of code is mapped at `code_start`, from
 * `code_offset` in the file. NULL if no such module is there, or if memory runs out. A table
 * that would take the excerpt over `most` bytes is left out, the unwind tables first. */
struct elf_excerpt *elf_loaded_copy(const struct elf_source *memory, uint64_t code_start,
                                    uint64_t code_offset, size_t most);

#endif
