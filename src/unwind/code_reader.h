/* Reads the memory of modules, which another thread may unload at any moment. It keeps the last few
 * pages that it fetched, as libunwind asks for one word at a time. */
#ifndef CPUPROF_UNWIND_CODE_READER_H
#define CPUPROF_UNWIND_CODE_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Empties the cache. [low, high) is known to stay mapped, and is read in place from now on. */
void code_reader_reset(uintptr_t low, uintptr_t high);

bool code_reader_word(uintptr_t address, uintptr_t *word);
bool code_reader_copy(void *to, uintptr_t address, size_t size);

#endif
