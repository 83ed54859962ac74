/* Describes a loaded module from its headers in memory. */
#ifndef CPUPROF_UNWIND_MODULE_LAYOUT_H
#define CPUPROF_UNWIND_MODULE_LAYOUT_H

#include "unwind/modules.h"

/* Fills in the segments, the text range, the CFI table, the build id and the fingerprint. `bias` is
 * the loader's l_addr. False if the headers cannot be read or name no code. */
bool module_layout_read(struct module *module, uintptr_t map_start, uintptr_t bias, bool is_main);

#endif
