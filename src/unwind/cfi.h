/* The interface of cpuprof-unwind.so, the private module that holds libunwind. One thread at a time
 * may call it. libunwind opens an unused pipe at first use, so the collector makes that call. */
#ifndef CPUPROF_UNWIND_CFI_H
#define CPUPROF_UNWIND_CFI_H

#include "signal/step.h"

/* A module's .eh_frame_hdr and its sorted table of struct cfi_entry. */
struct cfi_table {
  uintptr_t header, entries;
  size_t count;
};

/* Both are relative to the header. */
struct cfi_entry {
  int32_t function, fde;
};

/* The process, as libunwind may see it. */
struct cfi_target {
  bool (*find_table)(uintptr_t address, struct cfi_table *table);
  bool (*read_code)(uintptr_t address, uintptr_t *word); /* aligned words of modules */
  uintptr_t stable_low, stable_size; /* memory that may be read in place instead */
};

typedef void cfi_row_callback(void *context, uintptr_t start, uintptr_t end, struct rule rule);

struct cfi_module {
  /* Reports, in order, the rules of the function at `function` that touch [from, to). */
  void (*rows)(const struct cfi_target *target, uintptr_t function, uintptr_t from, uintptr_t to,
               cfi_row_callback *row, void *context);

  /* Takes `steps` steps on a copied stack, from `start`, of which only the registers with a bit in
   * `known` may be used. start[MACHINE_PC] lies inside an instruction of the first frame. */
  enum step_result (*step)(const struct cfi_target *target, struct stack_view *view,
                           const uintptr_t *start, uint64_t known, uint32_t steps,
                           struct registers *result);
};

#define CFI_MODULE_FILE "cpuprof-unwind.so"
#define CFI_MODULE_SYMBOL "cpuprof_cfi_module_1"

#endif
