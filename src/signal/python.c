#include "signal/python.h"

#include "base/bulky.h"
#include "signal/pages.h"

#include <dlfcn.h>
#include <link.h>

/* An interpreter that is unloaded and loaded again takes another entry. */
enum { MOST_RUNTIMES = 16, SPARE_CHAINS = 16 };

struct python_search python_search;

/* Whoever holds `is_searching` owns the plain fields. It fills an entry, and then stores `found`
 * (release). */
static struct {
  _Atomic(const struct python_runtime *) found;
  _Atomic size_t modules_done; /* all ids up to this one; relaxed */
  _Atomic int is_searching;    /* the process in which a thread is, or 0 */
  _Atomic(struct python_chain *) spares[SPARE_CHAINS];
} python;

static struct {
  const struct module *holder; /* of `found` */
  size_t runtime_count;
  struct python_runtime runtimes[MOST_RUNTIMES];
  struct python_module module;
  struct dl_find_object object;
  uint8_t examined[MODULE_MAX_COUNT / 8 + 1];
} search BULKY;

static bool has_frame_in(const struct mixed_stack *stack, const struct module *module) {
  for (uint32_t i = 0; i < stack->depth; i++)
    if (frame_module_id(stack->frames[i].frame) == module->id)
      return true;
  return false;
}

static void read_symbols(struct python_memory memory, const struct link_map *map,
                         struct python_symbols *symbols) {
  python_read(memory, &symbols->bias, (uintptr_t)&map->l_addr, sizeof symbols->bias);
  python_read(memory, &symbols->dynamic, (uintptr_t)&map->l_ld, sizeof symbols->dynamic);
}

static void examine(const struct module *module, struct python_memory memory) {
  struct python_module *place = &search.module;
  if (search.runtime_count == MOST_RUNTIMES ||
      (search.holder != NULL && module_is_current(search.holder)) ||
      loader.find_object((void *)module->text_start, &search.object) != 0)
    return;
  const bool is_program = search.object.dlfo_link_map == loader.program;
  read_symbols(memory, search.object.dlfo_link_map, &place->own);
  read_symbols(memory, loader.program, &place->program);
  place->section = is_program ? python_search.section : 0;
  place->section_bytes = is_program ? python_search.section_bytes : 0;
  if (!python_find(memory, place, &search.runtimes[search.runtime_count]))
    return;
  search.holder = module;
  atomic_store_explicit(&python.found, &search.runtimes[search.runtime_count++],
                        memory_order_release);
}

/* A library that can be unloaded is read only while the stack is in it. False if it must wait. */
static bool consider(const struct module *module, const struct mixed_stack *stack,
                     struct python_memory memory) {
  if (module == NULL)
    return false;
  uint8_t *examined = &search.examined[module->id / 8];
  if (module->text_end - module->text_start < PYTHON_LEAST_CODE_BYTES ||
      (*examined >> module->id % 8 & 1) != 0 ||
      atomic_load_explicit(&module->is_gone, memory_order_relaxed))
    return true;
  if (!module->is_permanent && !has_frame_in(stack, module))
    return false;
  *examined |= (uint8_t)(1U << module->id % 8);
  examine(module, memory);
  return true;
}

/* A forked child may inherit the lock, which then names another process. */
__attribute__((noinline)) static void search_modules(const struct mixed_stack *stack,
                                                     struct python_memory memory) {
  const int pid = machine_pid();
  if (atomic_exchange_explicit(&python.is_searching, pid, memory_order_acquire) == pid)
    return;
  size_t done = atomic_load_explicit(&python.modules_done, memory_order_relaxed);
  for (size_t id = done + 1; id <= module_count(); id++)
    done += consider(module_by_id(id), stack, memory) && id == done + 1;
  atomic_store_explicit(&python.modules_done, done, memory_order_relaxed);
  atomic_store_explicit(&python.is_searching, 0, memory_order_release);
}

/* There are as many as threads have needed at one moment. */
static struct python_chain *take_chain(void) {
  for (size_t i = 0; i < SPARE_CHAINS; i++) {
    struct python_chain *chain =
        atomic_exchange_explicit(&python.spares[i], NULL, memory_order_acquire);
    if (chain != NULL)
      return chain;
  }
  return pages_map(sizeof(struct python_chain));
}

void python_release(struct python_chain *chain) {
  for (size_t i = 0; chain != NULL && i < SPARE_CHAINS; i++)
    chain = atomic_exchange_explicit(&python.spares[i], chain, memory_order_acq_rel);
  if (chain != NULL)
    pages_unmap(chain, sizeof *chain);
}

struct python_chain *python_add_frames(struct mixed_stack *stack, int tid, struct python_hint *hint,
                                       bool is_caller) {
  if (!python_search.is_wanted)
    return NULL;
  if (atomic_load_explicit(&python.modules_done, memory_order_relaxed) != module_count())
    search_modules(stack, (struct python_memory){is_caller ? 0 : tid, false});
  const struct python_runtime *runtime = atomic_load_explicit(&python.found, memory_order_acquire);
  struct python_chain *chain = runtime != NULL && runtime->layout != NULL ? take_chain() : NULL;
  if (chain == NULL)
    return NULL;
  tid = tid ?: machine_tid();
  python_chain_read(chain, runtime,
                    &(struct python_thread){{tid, false}, tid, tid == machine_pid(), hint});
  python_chain_merge(chain, stack);
  return chain;
}

const char *python_comment(void) {
  const struct python_runtime *runtime = atomic_load_explicit(&python.found, memory_order_acquire);
  return runtime != NULL ? runtime->comment : NULL;
}
