/* The parts that have failed several times. They wait here, so that later windows can pass them.
 * Only the pusher uses it. */
#ifndef CPUPROF_SINK_PUSH_SET_ASIDE_H
#define CPUPROF_SINK_PUSH_SET_ASIDE_H

#include "sink/pyroscope/parts.h"

enum { SET_ASIDE_MAX_PARTS = 64, SET_ASIDE_MAX_BYTES = 8 << 20 };

/* Zero is empty. The next to try is parts[0]. */
struct set_aside {
  struct part parts[SET_ASIDE_MAX_PARTS];
  size_t count, bytes;
};

/* Takes the part's bytes, and puts it last. Returns how many it dropped from the front for room. */
unsigned set_aside_add(struct set_aside *aside, struct part *part);

/* Removes the first part, whose bytes the caller then owns. There must be one. */
struct part set_aside_take(struct set_aside *aside);

void set_aside_drop_first(struct set_aside *aside);

#endif
