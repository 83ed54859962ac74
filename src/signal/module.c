#include "signal/module.h"

#include "base/bulky.h"
#include "signal/safe_read.h"

#include <dlfcn.h>
#include <link.h>

enum { SLOTS = 2 * MODULE_MAX_COUNT, USUAL_PATH_BYTES = 160 };

struct loader loader;

static struct {
  _Atomic size_t count, used_bytes;
  _Atomic(struct module *) by_id[MODULE_MAX_COUNT];
  _Atomic(struct module *) by_start[SLOTS]; /* open addressing */
  _Alignas(8) char room[MODULE_MAX_COUNT * (sizeof(struct module) + USUAL_PATH_BYTES)];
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

static _Atomic(struct module *) *slot_of(uintptr_t map_start, size_t attempt) {
  return &table.by_start[((map_start * 0x9e3779b97f4a7c15U >> 40) + attempt) % SLOTS];
}

/* The next entry that has this start, from *attempt on, or NULL. Half the slots stay empty. */
static struct module *next_at(uintptr_t map_start, size_t *attempt) {
  for (;;) {
    struct module *module =
        atomic_load_explicit(slot_of(map_start, (*attempt)++), memory_order_acquire);
    if (module == NULL || module->map_start == map_start)
      return module;
  }
}

static const struct module *find_known(uintptr_t map_start) {
  const uint32_t unloads = atomic_load_explicit(&loader.unloads, memory_order_relaxed);
  size_t attempt = 0;
  for (const struct module *module; (module = next_at(map_start, &attempt)) != NULL;)
    if ((module->is_permanent || !module->has_weak_fingerprint ||
         atomic_load_explicit(&module->confirmed_at_unloads, memory_order_relaxed) == unloads) &&
        module_is_current(module))
      return module;
  return NULL;
}

/* A library without a build id that an unload has put in doubt, and that is there after all. */
static struct module *find_unconfirmed(const struct module *found) {
  size_t attempt = 0;
  for (struct module *module; (module = next_at(found->map_start, &attempt)) != NULL;)
    if (module->has_weak_fingerprint && found->has_weak_fingerprint &&
        module->text_end == found->text_end && module->fingerprint == found->fingerprint &&
        module->cfi_header == found->cfi_header && module->cfi_high == found->cfi_high &&
        module->name_hash == found->name_hash)
      return module;
  return NULL;
}

static struct module *add(const struct module_draft *draft) {
  const size_t size = (sizeof draft->module + draft->module.path_size + 7) & ~(size_t)7;
  const size_t offset = atomic_fetch_add_explicit(&table.used_bytes, size, memory_order_relaxed);
  if (offset + size > sizeof table.room)
    return NULL;
  const size_t index = atomic_fetch_add_explicit(&table.count, 1, memory_order_relaxed);
  if (index >= MODULE_MAX_COUNT)
    return NULL;
  struct module *module = (struct module *)(void *)(table.room + offset);
  copy_bytes(module, &draft->module, sizeof *module);
  copy_bytes(module + 1, draft->text, module->path_size);
  module->id = (uint16_t)(index + 1);
  atomic_store_explicit(&table.by_id[index], module, memory_order_release);
  for (size_t attempt = 0;; attempt++) {
    struct module *none = NULL;
    if (atomic_compare_exchange_strong_explicit(slot_of(module->map_start, attempt), &none, module,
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
  struct module *known = find_unconfirmed(found);
  if (known == NULL)
    return add(draft);
  atomic_store_explicit(&known->confirmed_at_unloads, unloads, memory_order_relaxed);
  return known;
}

const struct module *module_at(uintptr_t address, bool may_vanish, struct module_draft *draft) {
  struct dl_find_object *object = &draft->object;
  if (loader.find_object((void *)address, object) != 0)
    return NULL;
  const struct module *known = find_known((uintptr_t)object->dlfo_map_start);
  if (known != NULL)
    return known;
  draft->may_vanish = may_vanish;
  return learn(address, object, draft);
}
