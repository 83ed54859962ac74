/* A thread's labels, as its handler copies them into a sample.
 *
 * Only the thread writes. It builds the next text in the half that is not current, and then
 * switches (release), so its handler always finds a whole one (acquire). */
#ifndef CPUPROF_SIGNAL_LABEL_BLOCK_H
#define CPUPROF_SIGNAL_LABEL_BLOCK_H

#include <stdatomic.h>
#include <stdint.h>

enum { LABELS_MAX = 16, LABELS_MAX_BYTES = 1000 };

/* Alternating keys and values, each ending in a zero byte. */
struct label_text {
  uint32_t size, count;
  _Alignas(8) char bytes[LABELS_MAX_BYTES];
};

struct label_block {
  _Atomic uint32_t current;
  struct label_text halves[2];
};

static inline const struct label_text *label_block_text(const struct label_block *block) {
  /* With an index in place of the choice, gcc 14 warns of reads beyond `current`. */
  return atomic_load_explicit(&block->current, memory_order_acquire) & 1 ? &block->halves[1]
                                                                         : &block->halves[0];
}

#endif
