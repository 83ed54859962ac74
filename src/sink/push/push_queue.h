/* The windows that wait to be pushed. The collector adds, and the pusher takes. The lock between
 * them covers a few stores, and never an allocation. */
#ifndef CPUPROF_SINK_PUSH_PUSH_QUEUE_H
#define CPUPROF_SINK_PUSH_PUSH_QUEUE_H

#include "profile/profile.h"

enum { PUSH_QUEUE_MAX_WINDOWS = 64, PUSH_QUEUE_MAX_BYTES = 32 << 20 };

/* Takes ownership. Returns how many of the oldest it dropped to make room. */
unsigned push_queue_add(struct profile *profile);

/* The oldest, which the caller owns, or NULL. */
struct profile *push_queue_take(void);

/* In a forked child: the windows are the parent's to push. */
void push_queue_forget(void);

#endif
