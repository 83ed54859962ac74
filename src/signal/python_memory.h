/* Reads an interpreter's memory, in this process or another. Any address may be bad. */
#ifndef CPUPROF_SIGNAL_PYTHON_MEMORY_H
#define CPUPROF_SIGNAL_PYTHON_MEMORY_H

#include "signal/stack.h"

#include <sys/uio.h>

struct python_memory {
  int tid; /* of any thread of the process; or 0, for memory of ours that cannot be unmapped */
  bool is_foreign;
};

/* False unless it read all. What it could not read becomes zeros. */
bool python_read(struct python_memory memory, void *to, uintptr_t from, size_t size);

/* The same for many pieces, with one system call if all are there. */
void python_read_all(struct python_memory memory, const struct iovec *to, const struct iovec *from,
                     size_t count);

enum { PYTHON_BLOCK_BYTES = 1024, PYTHON_BLOCKS = 8, PYTHON_PROBED_PAGES = 32 };

/* Keeps the blocks that it read last, since frames lie close together. */
struct python_reader {
  struct python_memory memory;
  const struct stack_bounds *own_stack; /* NULL unless the frames are the caller's own */
  bool has_failed;                      /* a load has, and gave 0 */
  uintptr_t starts[PYTHON_BLOCKS], probed[PYTHON_PROBED_PAGES];
  _Alignas(8) uint8_t blocks[PYTHON_BLOCKS][PYTHON_BLOCK_BYTES];
};

void python_reader_begin(struct python_reader *reader, struct python_memory memory,
                         const struct stack_bounds *own_stack);

/* As safe_read_probe, but each page costs one system call in a reading. */
bool python_probe(struct python_reader *reader, uintptr_t address);

/* Loads 1, 2, 4 or 8 bytes, which must be aligned. */
uint64_t python_load(struct python_reader *reader, uintptr_t address, size_t size);

static inline uintptr_t python_load_word(struct python_reader *reader, uintptr_t address) {
  return python_load(reader, address, sizeof(uintptr_t));
}

#endif
