/* Blocks of memory that threads of the host own, such as their labels, and that we can find by
 * thread. A block is made when its thread first needs it, and lasts as long as the thread, whether
 * or not anything is sampling it. */
#ifndef CPUPROF_SOURCE_HOST_BELONGINGS_H
#define CPUPROF_SOURCE_HOST_BELONGINGS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* The first member of a block. It is under threads_lock. */
struct belonging {
  struct belonging *next, **link;
  struct belongings *kind;
  int tid;
};

/* The blocks of one kind. `begin` and `end` run on a block's thread, under threads_lock. */
struct belongings {
  size_t size;
  void (*begin)(struct belonging *block);
  void (*end)(struct belonging *block);

  struct belonging *first;
  pthread_key_t key;
  bool has_key;
};

/* Gives the calling thread a zeroed block, by calling `begin`. Does nothing without memory. */
void belongings_add(struct belongings *kind);

/* In a forked child: keeps only the caller's block, which may be NULL. */
void belongings_keep_only(struct belongings *kind, struct belonging *own);

#endif
