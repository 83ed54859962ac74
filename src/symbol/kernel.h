#ifndef CPUPROF_SYMBOL_KERNEL_H
#define CPUPROF_SYMBOL_KERNEL_H
/* The names of the running kernel's functions, from /proc/kallsyms. */

#include "base/array.h"
#include "base/buffer.h"

/* The path of the mapping that holds all the kernel's code, as perf calls it. */
#define KERNEL_PATH "[kernel.kallsyms]"

struct kernel_symbol {
  uint64_t address, name_offset;
};

/* Zero is empty. */
struct kernel_symbols {
  bool has_loaded;
  ARRAY(struct kernel_symbol) sorted;
  struct buffer names;
};

/* Does nothing the second time. The list stays empty if the kernel hides its addresses from us. */
void kernel_symbols_load(struct kernel_symbols *symbols);
void kernel_symbols_free(struct kernel_symbols *symbols);

/* NULL if no function covers the address. */
const char *kernel_symbols_name(const struct kernel_symbols *symbols, uint64_t address);

#endif
