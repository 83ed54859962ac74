/* Compiles one chunk of a module's code into rules. */
#ifndef CPUPROF_UNWIND_COMPILER_H
#define CPUPROF_UNWIND_COMPILER_H

#include "unwind/modules.h"

/* Publishes the chunk that holds `address`. False if memory ran out, or the module was unloaded. */
bool compiler_compile(const struct cfi_module *cfi, const struct module *module, uintptr_t address);

#endif
