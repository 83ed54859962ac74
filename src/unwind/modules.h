/* The modules in which samples have fallen, learned one at a time from _dl_find_object. Entries are
 * kept for the life of the process. The rules of unwinder.h apply. */
#ifndef CPUPROF_UNWIND_MODULES_H
#define CPUPROF_UNWIND_MODULES_H

#include "elf/build_id.h"
#include "signal/code_map.h"
#include "unwind/cfi.h"

enum { MODULE_MAX_SEGMENTS = 4 };

struct module_segment {
  uintptr_t start, limit;
  uint64_t file_offset;
};

struct module {
  struct code_module code;         /* first, so that a pointer to it is one to the whole */
  struct cfi_table table;          /* empty without a usable .eh_frame_hdr */
  uintptr_t table_low, table_high; /* the pages of the segment that holds the table */
  struct module_segment segments[MODULE_MAX_SEGMENTS]; /* the executable ones */
  size_t segment_count;
  uint64_t name_hash; /* of the loader's name for it */
  char build_id[2 * BUILD_ID_MAX + 1];
  char path[]; /* absolute where that can be known; "[vdso]" for the vDSO */
};

/* Notes which modules can never be unloaded, and the program's path. Call it once, at any time. */
void modules_init(void);

/* What is mapped at `address` now. NULL outside any module, or when there is no room for more. */
struct module *module_find(uintptr_t address);

/* Whether the module is still the one that is mapped at its address. */
bool module_is_current(const struct module *module);

/* The module that a frame was in when it was walked, or NULL. */
const struct module *module_of_frame(uint64_t frame);

/* The main program, or NULL if its headers cannot be read. */
const struct module *module_main(void);

/* Ids run from 1 to module_count(). */
size_t module_count(void);
const struct module *module_by_id(size_t id);

#endif
