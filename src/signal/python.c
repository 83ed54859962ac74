#include "signal/python.h"

#include "base/bulky.h"
#include "signal/other_stack.h"
#include "signal/pages.h"

#include <dlfcn.h>
#include <link.h>

/* An interpreter that is unloaded and loaded again takes another entry. */
enum { MOST_RUNTIMES = 16, SPARE_ROOMS = 16, OWN_STACK_BYTES = 4096 };

struct python_search python_search;

/* Whoever holds `is_searching` owns the plain fields. It fills an entry, and then stores `found`
 * (release). */
static struct {
  _Atomic(const struct python_runtime *) found;
  _Atomic size_t modules_done; /* all ids up to this one; relaxed */
  _Atomic int is_searching;    /* the process in which a thread is, or 0 */
  _Atomic(struct python_room *) spares[SPARE_ROOMS];
} python;

static struct {
  const struct module *holder; /* of `found` */
  size_t runtime_count;
  struct python_runtime runtimes[MOST_RUNTIMES];
  struct python_module module;
  struct dl_find_object object;
  uint8_t examined[MODULE_MAX_COUNT / 8 + 1];
  _Alignas(16) char stack[OWN_STACK_BYTES];
} search BULKY;

struct python_room {
  _Alignas(16) char stack[OWN_STACK_BYTES];
  struct python_chain chain;
};

/* This work needs more stack than a handler may take. Valgrind would mistake the move for a large
 * frame, and gives a handler room. Each job is named by a volatile pointer, so that it is never
 * inlined into its caller's frame. */
static void run_aside(other_stack_function *function, void *first, const void *second,
                      const void *third, const char stack[OWN_STACK_BYTES]) {
  if (loader.is_valgrind)
    function(first, second, third);
  else
    other_stack_call(first, second, third, function, (uintptr_t)(stack + OWN_STACK_BYTES));
}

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

static void consider_new(void *unused, const void *stack, const void *memory) {
  (void)unused;
  size_t done = atomic_load_explicit(&python.modules_done, memory_order_relaxed);
  for (size_t id = done + 1; id <= module_count(); id++)
    done +=
        consider(module_by_id(id), stack, *(const struct python_memory *)memory) && id == done + 1;
  atomic_store_explicit(&python.modules_done, done, memory_order_relaxed);
}

/* A forked child may inherit the lock, which then names another process. */
static void search_modules(const struct mixed_stack *stack, struct python_memory memory) {
  static other_stack_function *const volatile job = consider_new;
  const int pid = machine_pid();
  if (atomic_exchange_explicit(&python.is_searching, pid, memory_order_acquire) == pid)
    return;
  run_aside(job, NULL, stack, &memory, search.stack);
  atomic_store_explicit(&python.is_searching, 0, memory_order_release);
}

/* There are as many as threads have needed at one moment. */
static struct python_room *take_room(void) {
  for (size_t i = 0; i < SPARE_ROOMS; i++) {
    struct python_room *room =
        atomic_exchange_explicit(&python.spares[i], NULL, memory_order_acquire);
    if (room != NULL)
      return room;
  }
  return pages_map(sizeof(struct python_room));
}

void python_release(struct python_room *room) {
  for (size_t i = 0; room != NULL && i < SPARE_ROOMS; i++)
    room = atomic_exchange_explicit(&python.spares[i], room, memory_order_acq_rel);
  if (room != NULL)
    pages_unmap(room, sizeof *room);
}

struct request {
  const struct python_runtime *runtime;
  struct python_thread thread;
  struct mixed_stack *stack;
};

static void read_and_merge(void *chain, const void *argument, const void *unused) {
  const struct request *request = argument;
  (void)unused;
  python_chain_read(chain, request->runtime, &request->thread);
  python_chain_merge(chain, request->stack);
}

struct python_room *python_add_frames(struct mixed_stack *stack, int tid, struct python_hint *hint,
                                      const struct stack_bounds *own_stack) {
  static other_stack_function *const volatile job = read_and_merge;
  if (!python_search.is_wanted)
    return NULL;
  if (atomic_load_explicit(&python.modules_done, memory_order_relaxed) != module_count())
    search_modules(stack, (struct python_memory){own_stack != NULL ? 0 : tid, false});
  const struct python_runtime *runtime = atomic_load_explicit(&python.found, memory_order_acquire);
  struct python_room *room = runtime != NULL && runtime->layout != NULL ? take_room() : NULL;
  if (room == NULL)
    return NULL;
  tid = tid ?: machine_tid();
  run_aside(
      job, &room->chain,
      &(struct request){runtime, {{tid, false}, tid, tid == machine_pid(), hint, own_stack}, stack},
      NULL, room->stack);
  return room;
}

const char *python_comment(void) {
  const struct python_runtime *runtime = atomic_load_explicit(&python.found, memory_order_acquire);
  return runtime != NULL ? runtime->comment : NULL;
}
