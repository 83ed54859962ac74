/* The table of signal/module.h, as ordinary code uses it. None of this takes the loader's lock or
 * calls malloc, so it works whatever the host's threads are in the middle of. */
#ifndef CPUPROF_UNWIND_MODULES_H
#define CPUPROF_UNWIND_MODULES_H

#include "signal/module.h"

/* Notes what a walk needs to know of the loader and the program. Call it once, before any walk. */
void modules_init(void);
/* At load: the library that holds this address is ours, and stacks leave its frames out. */
void modules_note_own(const void *address);

/* One thread at a time may call the rest. */

/* What is mapped at `address` now. NULL outside any module, or when there is no room for more. */
const struct module *module_find(uintptr_t address);

/* The module that a frame was in when it was walked, or NULL. It fits a stack_table. */
const struct module *module_of_frame(const void *unused, uint64_t frame);

/* The main program, or NULL if its headers cannot be read. */
const struct module *module_main(void);
/* Whether Go's linker has left its note in the main program. */
bool module_main_is_go(void);

/* False for a main program that links no library, and so makes all its system calls itself. */
bool module_main_has_libraries(void);

#endif
