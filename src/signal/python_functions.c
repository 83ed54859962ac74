#include "signal/python_functions.h"

#include "signal/pages.h"
#include "signal/safe_read.h"

enum { SLOTS = 2 * (PYTHON_MOST_FUNCTIONS + 1), CACHE_SLOTS = 1 << 14, ROOM_BYTES = 16 << 20 };

struct table {
  _Atomic size_t count, used_bytes;
  _Atomic(struct python_function *) by_id[PYTHON_MOST_FUNCTIONS + 1];
  _Atomic uint16_t by_hash[SLOTS]; /* open addressing; half the slots stay empty */
  /* The halves of two writers do not fit each other, so these need no order. */
  struct {
    _Atomic uint64_t key_with_frame, frame;
  } cache[CACHE_SLOTS];
  _Alignas(8) char room[ROOM_BYTES];
};

/* Mapped for the first function, so that other programs have none. */
static _Atomic(void *) mapped_table;

static struct table *table_if_any(void) {
  return atomic_load_explicit(&mapped_table, memory_order_relaxed);
}

struct python_function *python_function_by_id(uint16_t id) {
  struct table *table = table_if_any();
  return table != NULL ? atomic_load_explicit(&table->by_id[id], memory_order_acquire) : NULL;
}

static uint16_t add(struct table *table, const struct python_function *draft) {
  const size_t size = (python_function_size(draft) + 7) & ~(size_t)7;
  const size_t offset = atomic_fetch_add_explicit(&table->used_bytes, size, memory_order_relaxed);
  const size_t id = atomic_fetch_add_explicit(&table->count, 1, memory_order_relaxed) + 1;
  if (offset + size > ROOM_BYTES || id > PYTHON_MOST_FUNCTIONS)
    return 0;
  struct python_function *function = (void *)(table->room + offset);
  copy_bytes(function, draft, python_function_size(draft));
  function->id = (uint16_t)id;
  atomic_store_explicit(&function->told_in_turn, 0, memory_order_relaxed);
  atomic_store_explicit(&table->by_id[id], function, memory_order_release);
  for (size_t i = draft->hash % SLOTS;; i = (i + 1) % SLOTS) {
    uint16_t none = 0;
    if (atomic_compare_exchange_strong(&table->by_hash[i], &none, (uint16_t)id))
      return (uint16_t)id;
  }
}

uint16_t python_function_add(struct python_function *draft) {
  struct table *table = pages_map_once(&mapped_table, sizeof *table);
  if (table == NULL)
    return 0;
  draft->hash = python_hash(0, draft->first_line);
  for (size_t i = 0; i < (size_t)draft->name_size + draft->file_size; i++)
    draft->hash = python_hash(draft->hash, (uint8_t)python_function_name(draft)[i]);
  for (size_t i = draft->hash % SLOTS;; i = (i + 1) % SLOTS) {
    const uint16_t id = atomic_load_explicit(&table->by_hash[i], memory_order_acquire);
    if (id == 0)
      return add(table, draft);
    if (python_function_by_id(id)->hash == draft->hash)
      return id;
  }
}

uint64_t python_cache_find(uint64_t key) {
  struct table *table = table_if_any();
  if (table == NULL)
    return 0;
  const size_t i = key % CACHE_SLOTS;
  const uint64_t frame = atomic_load_explicit(&table->cache[i].frame, memory_order_acquire);
  return atomic_load_explicit(&table->cache[i].key_with_frame, memory_order_relaxed) ==
                 (key ^ frame)
             ? frame
             : 0;
}

void python_cache_prefetch(uint64_t key) {
  const struct table *table = table_if_any();
  if (table != NULL)
    __builtin_prefetch(&table->cache[key % CACHE_SLOTS]);
}

void python_cache_put(uint64_t key, uint64_t frame) {
  struct table *table = table_if_any();
  if (table == NULL)
    return;
  const size_t i = key % CACHE_SLOTS;
  atomic_store_explicit(&table->cache[i].key_with_frame, key ^ frame, memory_order_relaxed);
  atomic_store_explicit(&table->cache[i].frame, frame, memory_order_release);
}
