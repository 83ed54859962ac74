#include "source/host/belongings.h"

#include "base/memory.h"
#include "process/lifecycle.h"
#include "source/host/threads.h"

static void link_first(struct belongings *kind, struct belonging *block) {
  *block = (struct belonging){kind->first, &kind->first, kind, machine_tid()};
  if (kind->first != NULL)
    kind->first->link = &block->next;
  kind->first = block;
}

static void on_thread_end(void *value) {
  struct belonging *block = value;
  const uint64_t mask = signals_block_all();
  threads_lock();
  block->kind->end(block);
  *block->link = block->next;
  if (block->next != NULL)
    block->next->link = block->link;
  threads_unlock();
  memory_free(block);
  signals_restore(mask);
}

void belongings_add(struct belongings *kind) {
  lifecycle_init();
  const uint64_t mask = signals_block_all();
  threads_lock();
  kind->has_key = kind->has_key || pthread_key_create(&kind->key, on_thread_end) == 0;
  const bool has_key = kind->has_key;
  threads_unlock();
  struct belonging *block = has_key ? memory_alloc(kind->size) : NULL;
  if (block != NULL && pthread_setspecific(kind->key, block) == 0) {
    threads_lock();
    link_first(kind, block);
    kind->begin(block);
    threads_unlock();
  } else {
    memory_free(block);
  }
  signals_restore(mask);
}

/* The other threads' blocks are left behind: they are few, and freeing would copy their pages. */
void belongings_keep_only(struct belongings *kind, struct belonging *own) {
  kind->first = NULL;
  if (own != NULL)
    link_first(kind, own);
}
