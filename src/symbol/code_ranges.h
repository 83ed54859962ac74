/* Which piece of JIT code holds each address now. New code takes the place of what it overlaps, so
 * the table grows with the addresses in use, and not with the number of pieces ever made. */
#ifndef CPUPROF_SYMBOL_CODE_RANGES_H
#define CPUPROF_SYMBOL_CODE_RANGES_H

#include "base/array.h"
#include "base/hash.h"

/* Addresses are kept in blocks of 64 KiB. Past the first limit, new code makes its block forget all
 * else. Past the second, code in further blocks is left out. Of a larger piece than the third, only
 * that much is kept. */
enum {
  CODE_RANGES_MAX = 1 << 19,
  CODE_RANGES_MAX_BLOCKS = 1 << 15,
  CODE_RANGE_MAX_BYTES = 1 << 26,
};

/* Zero is empty. */
struct code_ranges {
  ARRAY(struct code_block) blocks;
  struct hash_index by_number;
  size_t count;
  bool has_forgotten; /* for want of room */
};

/* `id` is not 0. False when memory runs out; the addresses may then have no piece. */
bool code_ranges_put(struct code_ranges *ranges, uint64_t start, uint64_t size, uint64_t id);

/* The id of the piece that holds an address, or 0. */
uint64_t code_ranges_find(const struct code_ranges *ranges, uint64_t address);

void code_ranges_free(struct code_ranges *ranges);

#endif
