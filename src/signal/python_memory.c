#include "signal/python_memory.h"

#include "signal/machine.h"
#include "signal/safe_read.h"

#include <errno.h>

typedef uint64_t word __attribute__((may_alias));

/* Where a filter or an emulator refuses the call, our own memory is probed instead. */
bool python_read(struct python_memory memory, void *to, uintptr_t from, size_t size) {
  const long copied = memory.tid != 0 ? safe_read_pieces(memory.tid, &(struct iovec){to, size},
                                                         &(struct iovec){(void *)from, size}, 1)
                                      : -ENOSYS;
  size_t done = copied > 0 ? (size_t)copied : 0;
  if (copied < 0 && copied != -EFAULT && !memory.is_foreign)
    done = safe_read_own(to, from, size);
  for (size_t i = done; i < size; i++)
    ((volatile uint8_t *)to)[i] = 0;
  return done == size;
}

void python_read_all(struct python_memory memory, const struct iovec *to, const struct iovec *from,
                     size_t count) {
  const long copied = safe_read_pieces(memory.tid, to, from, count);
  size_t end = 0;
  for (size_t i = 0; i < count; i++) {
    end += to[i].iov_len;
    if ((long)end > copied)
      python_read(memory, to[i].iov_base, (uintptr_t)from[i].iov_base, to[i].iov_len);
  }
}

void python_reader_begin(struct python_reader *reader, struct python_memory memory,
                         const struct stack_bounds *own_stack) {
  reader->memory = memory;
  reader->own_stack = own_stack;
  reader->has_failed = false;
  for (size_t i = 0; i < PYTHON_BLOCKS; i++)
    ((volatile uintptr_t *)reader->starts)[i] = 0;
  for (size_t i = 0; i < PYTHON_PROBED_PAGES; i++)
    ((volatile uintptr_t *)reader->probed)[i] = UINTPTR_MAX;
}

bool python_probe(struct python_reader *reader, uintptr_t address) {
  const uintptr_t page = address / MACHINE_PAGE;
  uintptr_t *known = &reader->probed[page % PYTHON_PROBED_PAGES];
  if (*known != page && safe_read_probe(address))
    *known = page;
  return *known == page;
}

static const word *find_word(struct python_reader *reader, uintptr_t address) {
  const struct stack_bounds *stack = reader->own_stack;
  const uintptr_t start = address - address % PYTHON_BLOCK_BYTES;
  const size_t index = address / PYTHON_BLOCK_BYTES % PYTHON_BLOCKS;
  if (stack != NULL && address >= stack->low && address < stack->top)
    return python_probe(reader, address) ? (const word *)address : NULL;
  if (start != 0 && reader->starts[index] != start)
    reader->starts[index] =
        python_read(reader->memory, reader->blocks[index], start, PYTHON_BLOCK_BYTES) ? start : 0;
  return start != 0 && reader->starts[index] == start
             ? (const word *)(void *)(reader->blocks[index] + (address - start))
             : NULL;
}

uint64_t python_load(struct python_reader *reader, uintptr_t address, size_t size) {
  const size_t skew = address % sizeof(word);
  const word *whole = (address & (size - 1)) == 0 ? find_word(reader, address - skew) : NULL;
  reader->has_failed |= whole == NULL;
  return whole != NULL ? *whole >> 8 * skew & UINT64_MAX >> (64 - 8 * size) : 0;
}
