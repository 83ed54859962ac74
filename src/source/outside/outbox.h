#ifndef CPUPROF_SOURCE_OUTSIDE_OUTBOX_H
#define CPUPROF_SOURCE_OUTSIDE_OUTBOX_H
/* Carries messages from the thread that samples other processes to the one that collects them.
 * The messages are those of a channel. The lock is held only to hand a batch over, so that a
 * collector that is busy naming a process never makes samples late. */

#include "base/buffer.h"
#include "signal/channel.h"

#include <pthread.h>

/* Zero is empty. */
struct outbox {
  struct buffer written; /* the sampler's */
  struct buffer posted;  /* under the lock */
  pthread_mutex_t lock;
};

/* Returns a zeroed body, which lasts until the next call. NULL if there is no room. */
void *outbox_add(struct outbox *outbox, uint64_t image, enum message_type type, size_t size);
void outbox_comment(struct outbox *outbox, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Hands over what has been added, unless the last batch is still waiting and `is_last` is false. */
void outbox_post(struct outbox *outbox, bool is_last);

/* For the collector's thread. */
void outbox_deliver(struct outbox *outbox, void (*take)(const struct message *, void *context),
                    void *context);

void outbox_free(struct outbox *outbox);

#endif
