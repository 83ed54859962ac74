/* The modules that came with the program are read directly. The rest of the list may be freed under
 * us, so the kernel copies each entry, and an entry counts only while its predecessor leads to it.
 * Two caches of single words (relaxed) spare most calls that walk. Each is checked at every use. */
#include "compat/find_object.h"

#include "base/bulky.h"
#include "signal/module.h"
#include "signal/safe_read.h"

#include <link.h>

enum { REGION_SHIFT = 16, CACHE_SIZE = 1024, MOST_ENTRIES = 1 << 16, MOST_WALKS = 4 };

static struct {
  const struct link_map *last_permanent;
  const Elf64_Ehdr *loader_header;
  size_t bounds_offset; /* of l_map_start and l_map_end, in the private part of a link map */
  _Atomic(const struct link_map *) last; /* at the latest walk that reached the end */
} list;

static struct {
  _Atomic(const struct link_map *) found; /* what last held an address of the region */
  _Atomic uint64_t empty_stamp;           /* the list's, when it had nothing in the region */
} regions[CACHE_SIZE] BULKY;

struct entry {
  struct link_map head;
  uintptr_t bounds[2];
};

void stand_in_prepare(const struct link_map *last_permanent, const void *start) {
  enum { MOST_OFFSET = 2048 };
  uintptr_t bounds[2];
  list.last_permanent = last_permanent;
  for (size_t offset = sizeof *last_permanent; offset < MOST_OFFSET; offset += sizeof *bounds) {
    if (safe_read_own(bounds, (uintptr_t)last_permanent + offset, sizeof bounds) != sizeof bounds)
      break;
    list.bounds_offset = offset;
    if (bounds[0] == (uintptr_t)start && bounds[1] > (uintptr_t)last_permanent->l_ld)
      return;
  }
  list.last_permanent = NULL;
}

void stand_in_note_loader(uintptr_t start) { list.loader_header = (const Elf64_Ehdr *)start; }

static bool is_in_gap_of_loader(uintptr_t address, const struct dl_find_object *module) {
  const Elf64_Ehdr *header = list.loader_header;
  if (module->dlfo_map_start != header)
    return false;
  const Elf64_Phdr *segments = (const Elf64_Phdr *)((uintptr_t)header + header->e_phoff);
  for (size_t i = 0; i < header->e_phnum; i++)
    if (segments[i].p_type == PT_LOAD &&
        address - module->dlfo_link_map->l_addr - segments[i].p_vaddr < segments[i].p_memsz)
      return false;
  return true;
}

static bool read_entry(const struct link_map *map, struct entry *entry) {
  return safe_read(&entry->head, (uintptr_t)map, sizeof entry->head) == sizeof entry->head &&
         safe_read(entry->bounds, (uintptr_t)map + list.bounds_offset, sizeof entry->bounds) ==
             sizeof entry->bounds &&
         safe_read_equals((uintptr_t)entry->head.l_prev + offsetof(struct link_map, l_next),
                          (uint32_t)(uintptr_t)map);
}

static bool answer(uintptr_t address, const struct link_map *map, const uintptr_t bounds[2],
                   struct dl_find_object *result) {
  result->dlfo_map_start = (void *)bounds[0];
  result->dlfo_map_end = (void *)bounds[1];
  result->dlfo_link_map = (struct link_map *)map;
  return address >= bounds[0] && address < bounds[1];
}

/* dlopen adds at the end, so the list has gained nothing while its last entry is the same. */
static uint64_t stamp_of(uintptr_t region, const struct link_map *last, const struct entry *entry) {
  const uint64_t odd = 0x9e3779b97f4a7c15U;
  uint64_t stamp = region * odd + atomic_load_explicit(&loader.unloads, memory_order_relaxed);
  stamp = (stamp * odd + (uintptr_t)last) * odd + (uintptr_t)entry->head.l_prev;
  return ((stamp * odd + (uintptr_t)entry->head.l_next) * odd + (uintptr_t)entry->head.l_ld) | 1;
}

enum outcome { FOUND, ABSENT, LIST_CHANGED };

static enum outcome walk(uintptr_t address, struct entry *entry, struct dl_find_object *result) {
  const uintptr_t region = address >> REGION_SHIFT;
  const struct link_map *map = __atomic_load_n(&list.last_permanent->l_next, __ATOMIC_RELAXED);
  bool is_empty = true;
  for (int i = 0; map != NULL && i < MOST_ENTRIES; i++, map = entry->head.l_next) {
    if (!read_entry(map, entry))
      return LIST_CHANGED;
    if (answer(address, map, entry->bounds, result)) {
      atomic_store_explicit(&regions[region % CACHE_SIZE].found, map, memory_order_relaxed);
      return FOUND;
    }
    is_empty &=
        region < entry->bounds[0] >> REGION_SHIFT || region > entry->bounds[1] >> REGION_SHIFT;
    if (entry->head.l_next == NULL && is_empty) {
      atomic_store_explicit(&list.last, map, memory_order_relaxed);
      atomic_store_explicit(&regions[region % CACHE_SIZE].empty_stamp, stamp_of(region, map, entry),
                            memory_order_relaxed);
    }
  }
  return ABSENT;
}

static bool find_unloadable(uintptr_t address, struct dl_find_object *result) {
  const uintptr_t region = address >> REGION_SHIFT;
  struct entry entry;
  const struct link_map *map =
      atomic_load_explicit(&regions[region % CACHE_SIZE].found, memory_order_relaxed);
  if (map != NULL && read_entry(map, &entry) && answer(address, map, entry.bounds, result))
    return true;
  const uint64_t stamp =
      atomic_load_explicit(&regions[region % CACHE_SIZE].empty_stamp, memory_order_relaxed);
  map = atomic_load_explicit(&list.last, memory_order_relaxed);
  if (stamp != 0 && read_entry(map, &entry) && stamp == stamp_of(region, map, &entry))
    return false;
  enum outcome outcome = LIST_CHANGED;
  for (int i = 0; i < MOST_WALKS && outcome == LIST_CHANGED; i++)
    outcome = walk(address, &entry, result);
  return outcome == FOUND;
}

int stand_in_find_object(void *address, struct dl_find_object *result) {
  for (const struct link_map *map = list.last_permanent; map != NULL; map = map->l_prev)
    if (answer((uintptr_t)address, map, (const uintptr_t *)((uintptr_t)map + list.bounds_offset),
               result) &&
        !is_in_gap_of_loader((uintptr_t)address, result))
      return 0;
  return list.last_permanent != NULL && find_unloadable((uintptr_t)address, result) ? 0 : -1;
}
