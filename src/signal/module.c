#include "signal/module.h"

#include "base/bulky.h"
#include "base/syscall.h"
#include "signal/pages.h"
#include "signal/safe_read.h"

#include <dlfcn.h>
#include <link.h>

enum { SLOTS = 2 * MODULE_MAX_COUNT, USUAL_PATH_BYTES = 160 };
/* Few processes need more than the first room, so the rest takes no address space until then. */
enum {
  FIRST_ROOM_BYTES = 128 << 10,
  ROOM_BYTES = MODULE_MAX_COUNT * (sizeof(struct module) + USUAL_PATH_BYTES)
};

struct loader loader;

static struct {
  _Atomic size_t count, used_bytes;
  _Atomic(struct module *) by_id[MODULE_MAX_COUNT];
  /* Open addressing; half the slots stay empty. The first has only the latest for each start. */
  _Atomic(struct module *) by_start[SLOTS], by_build[SLOTS];
  _Atomic(void *) whole_room;
  _Alignas(8) char first_room[FIRST_ROOM_BYTES];
} table BULKY;

size_t module_count(void) {
  const size_t count = atomic_load_explicit(&table.count, memory_order_relaxed);
  return count < MODULE_MAX_COUNT ? count : MODULE_MAX_COUNT;
}

const struct module *module_by_id(size_t id) {
  return id - 1 < MODULE_MAX_COUNT
             ? atomic_load_explicit(&table.by_id[id - 1], memory_order_acquire)
             : NULL;
}

bool module_is_current(const struct module *module) {
  return module->is_permanent || safe_read_equals(module->fingerprint_address, module->fingerprint);
}

const struct module *module_next_unloaded(size_t *cursor) {
  while (*cursor < module_count()) {
    struct module *module = (struct module *)module_by_id(++*cursor);
    if (module != NULL && !atomic_load_explicit(&module->is_gone, memory_order_relaxed) &&
        !module_is_current(module) &&
        !atomic_exchange_explicit(&module->is_gone, true, memory_order_relaxed))
      return module;
  }
  return NULL;
}

static size_t first_slot(uint64_t key) { return (key * 0x9e3779b97f4a7c15U >> 40) % SLOTS; }

static struct module *latest_at(uintptr_t map_start) {
  for (size_t i = first_slot(map_start);; i = (i + 1) % SLOTS) {
    struct module *module = atomic_load_explicit(&table.by_start[i], memory_order_acquire);
    if (module == NULL || module->map_start == map_start)
      return module;
  }
}

static void make_latest(struct module *module) {
  for (size_t i = first_slot(module->map_start);; i = (i + 1) % SLOTS) {
    struct module *there = NULL;
    if (atomic_compare_exchange_strong_explicit(&table.by_start[i], &there, module,
                                                memory_order_acq_rel, memory_order_acquire) ||
        there->map_start == module->map_start) {
      atomic_store_explicit(&table.by_start[i], module, memory_order_release);
      return;
    }
  }
}

/* Without a build id, any unload puts a library in doubt. */
static bool is_beyond_doubt(const struct module *module) {
  return module->is_permanent ||
         (!atomic_load_explicit(&module->is_gone, memory_order_relaxed) &&
          (!module->has_weak_fingerprint ||
           atomic_load_explicit(&module->confirmed_at_unloads, memory_order_relaxed) ==
               atomic_load_explicit(&loader.unloads, memory_order_relaxed)) &&
          module_is_current(module));
}

static size_t first_slot_of_build(const struct module *module) {
  return first_slot(module->map_start + module->fingerprint +
                    (module->has_weak_fingerprint ? module->name_hash : 0));
}

static struct module *find_build(const struct module *found) {
  for (size_t i = first_slot_of_build(found);; i = (i + 1) % SLOTS) {
    struct module *module = atomic_load_explicit(&table.by_build[i], memory_order_acquire);
    if (module == NULL ||
        (module->map_start == found->map_start && module->fingerprint == found->fingerprint &&
         module->text_end == found->text_end && module->cfi_header == found->cfi_header &&
         module->cfi_high == found->cfi_high &&
         module->has_weak_fingerprint == found->has_weak_fingerprint &&
         (!found->has_weak_fingerprint || module->name_hash == found->name_hash)))
      return module;
  }
}

static struct module *take_room(size_t size) {
  const size_t offset = atomic_fetch_add_explicit(&table.used_bytes, size, memory_order_relaxed);
  if (offset + size > ROOM_BYTES)
    return NULL;
  char *room = offset + size <= FIRST_ROOM_BYTES ? table.first_room
                                                 : pages_map_once(&table.whole_room, ROOM_BYTES);
  return room != NULL ? (struct module *)(void *)(room + offset) : NULL;
}

static struct module *add(const struct module_draft *draft) {
  struct module *module =
      take_room((sizeof draft->module + draft->module.path_size + 7) & ~(size_t)7);
  const size_t index = module != NULL
                           ? atomic_fetch_add_explicit(&table.count, 1, memory_order_relaxed)
                           : MODULE_MAX_COUNT;
  if (index >= MODULE_MAX_COUNT)
    return NULL;
  copy_bytes(module, &draft->module, sizeof *module);
  copy_bytes(module + 1, draft->text, module->path_size);
  module->id = (uint16_t)(index + 1);
  module->tid = machine_tid();
  atomic_store_explicit(&module->is_gone, false, memory_order_relaxed);
  atomic_store_explicit(&module->wants_tables, false, memory_order_relaxed);
  atomic_store_explicit(&module->tables, NULL, memory_order_relaxed);
  atomic_store_explicit(&module->told_in_turn, 0, memory_order_relaxed);
  atomic_store_explicit(&table.by_id[index], module, memory_order_release);
  for (size_t i = first_slot_of_build(module);; i = (i + 1) % SLOTS) {
    struct module *none = NULL;
    if (atomic_compare_exchange_strong_explicit(&table.by_build[i], &none, module,
                                                memory_order_release, memory_order_relaxed))
      return module;
  }
}

/* The loader lists modules in the order of loading, so whatever precedes libc or the loader itself
 * came with the program. That part of the list never changes, and needs no lock. */
static bool is_permanent(const struct link_map *map) {
  const struct link_map *at = loader.last_permanent;
  while (at != NULL && at != map)
    at = at->l_prev;
  return at != NULL;
}

/* The loader may free the link map while we read it, so everything is copied, and checked after. */
static const struct module *learn(uintptr_t address, struct dl_find_object *object,
                                  struct module_draft *draft) {
  const uint32_t unloads = atomic_load_explicit(&loader.unloads, memory_order_relaxed);
  const struct link_map *map = object->dlfo_link_map;
  struct module *found = &draft->module;
  uintptr_t name = (uintptr_t)loader.program_path;
  found->map_start = (uintptr_t)object->dlfo_map_start;
  found->is_permanent = is_permanent(map);
  atomic_store_explicit(&found->confirmed_at_unloads, unloads, memory_order_relaxed);
  draft->may_vanish &= !found->is_permanent;
  if (!module_read(draft, &draft->bias, (uintptr_t)&map->l_addr, sizeof draft->bias) ||
      (map != loader.program && !module_read(draft, &name, (uintptr_t)&map->l_name, sizeof name)) ||
      !module_read_layout(draft, map != loader.program ? found->map_start : 0) ||
      !module_read_path(draft, name))
    return NULL;
  if (draft->may_vanish &&
      (loader.find_object((void *)address, object) != 0 || object->dlfo_link_map != map ||
       (uintptr_t)object->dlfo_map_start != found->map_start || !module_is_current(found)))
    return NULL;
  struct module *module = find_build(found) ?: add(draft);
  if (module != NULL) {
    atomic_store_explicit(&module->confirmed_at_unloads, unloads, memory_order_relaxed);
    atomic_store_explicit(&module->is_gone, false, memory_order_relaxed);
    make_latest(module);
  }
  return module;
}

const struct module *module_at(uintptr_t address, bool may_vanish, struct module_draft *draft) {
  struct dl_find_object *object = &draft->object;
  if (loader.find_object((void *)address, object) != 0)
    return NULL;
  const struct module *known = latest_at((uintptr_t)object->dlfo_map_start);
  if (known != NULL && is_beyond_doubt(known))
    return known;
  draft->may_vanish = may_vanish;
  return learn(address, object, draft);
}
