/* Reads numbers from a span of bytes that nobody vouches for.
 *
 * A read past `end` or outside the span gives 0 and sets `failed`, which stays set, so a parser may
 * check once after many reads. */
#ifndef CPUPROF_SIGNAL_SPAN_H
#define CPUPROF_SIGNAL_SPAN_H

#include "signal/machine.h"

#include <stdbool.h>
#include <stddef.h>

enum { SPAN_BUFFER_BYTES = 512 };

struct span {
  /* The `size` bytes from the address `low` on lie at `bytes`. */
  const uint8_t *bytes;
  uintptr_t low;
  size_t size;
  /* With a buffer, any other address of this process can be read too: the kernel copies it. */
  uint8_t *buffer;
  /* Outside a handler, this may fill the buffer instead, from an address on. It returns the size.
   */
  size_t (*fetch)(void *context, uint8_t *buffer, uintptr_t address);
  void *context;

  uintptr_t at, end;
  bool failed;
};

static inline void span_seek(struct span *span, uintptr_t at) {
  span->at = at;
  span->end = UINTPTR_MAX;
}

/* Moves `end` to this many bytes from here, which must not be past the old one. */
void span_limit(struct span *span, uint64_t size);
void span_skip(struct span *span, uint64_t size);

uint8_t span_byte_slowly(struct span *span);

static inline uint8_t span_byte(struct span *span) {
  if (LIKELY(span->at - span->low < span->size && span->at < span->end))
    return span->bytes[span->at++ - span->low];
  return span_byte_slowly(span);
}

/* Little-endian, of 1 to 8 bytes. */
uint64_t span_unsigned(struct span *span, unsigned size);
int64_t span_signed(struct span *span, unsigned size);

uint64_t span_uleb128(struct span *span);
int64_t span_sleb128(struct span *span);

#endif
