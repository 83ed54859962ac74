/* The labels of the host's threads. A thread's block is made when it first sets one. */
#ifndef CPUPROF_SOURCE_HOST_LABELS_H
#define CPUPROF_SOURCE_HOST_LABELS_H

#include "signal/label_block.h"

/* For the calling thread. A NULL value removes the key. Returns 0, -ENOMEM, or -ENOSPC, after which
 * the key has no value. */
int labels_set(const char *key, const char *value);
const char *labels_get(const char *key);

/* Under threads_lock. */
const struct label_block *labels_of(int tid);
void labels_after_fork(void);

#endif
