// For hosts that keep their allocator busy.
#ifndef ALLOCATE_H
#define ALLOCATE_H

#include "host.h"

INLINE void allocate_for_ms(long ms) {
  FOR_CPU_MS(ms) {
    for (size_t size = 16; size < 16000; size += 160) {
      volatile char *block = malloc(size);
      CHECK_SYS(block != NULL);
      block[size - 1] = 1;
      free((void *)block);
    }
  }
}

#endif
