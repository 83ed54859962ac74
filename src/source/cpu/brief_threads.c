#include "source/cpu/brief_threads.h"

#include "base/memory.h"
#include "source/host/threads.h"

enum { WITNESSES = 16 };

static struct witnesses {
  size_t next;
  struct {
    struct taken_sample *sample;
    int tid;
  } items[WITNESSES];
} *pools[WEIGHT_POOLS];

static int current_tid(const struct taken_sample *sample) {
  return thread_tid(thread_at(sample->thread_index));
}

void brief_threads_note_sample(const struct taken_sample *sample) {
  if (sample->pool == 0)
    return;
  if (pools[sample->pool] == NULL)
    pools[sample->pool] = memory_alloc(sizeof(struct witnesses));
  struct witnesses *pool = pools[sample->pool];
  if (pool == NULL)
    return;
  const size_t i = pool->next++ % WITNESSES;
  memory_free(pool->items[i].sample);
  pool->items[i].sample = taken_sample_copy(sample);
  pool->items[i].tid = sample->tid;
}

static void settle(const struct witnesses *pool, _Atomic int64_t *balance_ns,
                   void (*deliver)(const struct taken_sample *sample)) {
  struct taken_sample *ended[WITNESSES];
  int64_t count = 0;
  for (size_t i = 0; i < WITNESSES; i++)
    if (pool->items[i].sample != NULL && current_tid(pool->items[i].sample) != pool->items[i].tid)
      ended[count++] = pool->items[i].sample;
  int64_t owed_ns = count > 0 ? atomic_exchange_explicit(balance_ns, 0, memory_order_relaxed) : 0;
  for (; count > 0 && owed_ns > 0; count--) {
    struct taken_sample *sample = ended[count - 1];
    sample->count = 0;
    sample->weight_ns = owed_ns / count;
    owed_ns -= sample->weight_ns;
    deliver(sample);
  }
}

void brief_threads_settle(int64_t least_ns, void (*deliver)(const struct taken_sample *sample)) {
  for (size_t i = 1; i < WEIGHT_POOLS; i++)
    if (pools[i] != NULL && atomic_load_explicit(&weight_pools[i], memory_order_relaxed) > least_ns)
      settle(pools[i], &weight_pools[i], deliver);
}

void brief_threads_forget(void) {
  for (size_t i = 0; i < WEIGHT_POOLS; i++) {
    atomic_store_explicit(&weight_pools[i], 0, memory_order_relaxed);
    for (size_t j = 0; pools[i] != NULL && j < WITNESSES; j++)
      memory_free(pools[i]->items[j].sample);
    memory_free(pools[i]);
    pools[i] = NULL;
  }
}
