#include "unwind/unwinder.h"

#include "base/private_file.h"
#include "unwind/code_reader.h"
#include "unwind/compiler.h"

#include <dlfcn.h>
#include <pthread.h>
#include <ucontext.h>

static _Atomic(const struct cfi_module *) cfi;

static void never_run(void) {}

/* Finds the function that a fiber returns to, which libc does not name, by making a fiber. */
static uintptr_t find_fiber_entry(void) {
  static uintptr_t stack[64];
  static ucontext_t fiber;
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&fiber, never_run, 0);
  const struct registers registers = machine_registers(&fiber);
  return MACHINE_HAS_LR ? registers.lr : *(const uintptr_t *)registers.sp;
}

static void init_code_map(void) {
  code_map.find_object = _dl_find_object;
  code_map.fiber_entry = find_fiber_entry();
  modules_init();
}

/* No lock is held across the loader. Threads that race may each load a copy; the first is used. */
int unwinder_load(struct error *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (atomic_load_explicit(&cfi, memory_order_acquire) != NULL)
    return 0;
  const void *loaded;
  const int result = private_module_load(CFI_MODULE_FILE, CFI_MODULE_SYMBOL, &loaded, error);
  if (result < 0)
    return result;
  pthread_once(&once, init_code_map);
  const struct cfi_module *none = NULL;
  atomic_compare_exchange_strong_explicit(&cfi, &none, (const struct cfi_module *)loaded,
                                          memory_order_release, memory_order_acquire);
  return 0;
}

bool unwinder_compile(uintptr_t address) {
  const struct module *module = module_find(address);
  return module != NULL && address >= module->code.text_start && address < module->code.text_end &&
         compiler_compile(atomic_load_explicit(&cfi, memory_order_acquire), module, address);
}

static bool compile(void *context, uintptr_t address) {
  (void)context;
  return unwinder_compile(address);
}

static bool find_table(uintptr_t address, struct cfi_table *table) {
  const struct module *module = module_find(address);
  if (module != NULL)
    *table = module->table;
  return module != NULL && table->count > 0;
}

/* Most complex rules need only sp and fp. For the others, libunwind goes over the inner frames
 * again, as it tracks every register. */
static enum step_result step_complex(void *context, uint32_t index, bool interrupted,
                                     struct registers *registers) {
  static const struct cfi_target target = {find_table, code_reader_word, 0, 0};
  const struct cfi_module *module = atomic_load_explicit(&cfi, memory_order_acquire);
  const struct stack_copy *copy = context;
  struct stack_view view = stack_view_of_copy(copy);
  code_reader_reset(0, 0);
  if (index > 0) {
    uintptr_t start[MACHINE_REGISTERS] = {0};
    start[MACHINE_PC] = registers->pc - !interrupted;
    start[MACHINE_SP] = registers->sp;
    start[MACHINE_FP] = registers->fp;
    const uint64_t known =
        UINT64_C(1) << MACHINE_PC | UINT64_C(1) << MACHINE_SP | UINT64_C(1) << MACHINE_FP;
    const enum step_result result = module->step(&target, &view, start, known, 1, registers);
    if (result != STEP_FAILED)
      return result;
  }
  return module->step(&target, &view, copy->registers, UINT64_MAX, index + 1, registers);
}

enum walk_result unwinder_finish(struct walker *walker, const struct stack_copy *copy) {
  const struct registers registers = {.pc = copy->registers[MACHINE_PC],
                                      .sp = copy->registers[MACHINE_SP],
                                      .fp = copy->registers[MACHINE_FP],
                                      .lr = MACHINE_HAS_LR ? copy->registers[MACHINE_LR] : 0};
  struct stack_view view = stack_view_of_copy(copy);
  walker->reusable = 0;
  walker->compile = compile;
  walker->step_complex = step_complex;
  walker->context = (void *)copy;
  return walk_stack(walker, &registers, &view);
}
