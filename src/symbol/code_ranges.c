#include "symbol/code_ranges.h"

#include "base/memory.h"

#include <string.h>
#include <sys/param.h>

enum { BLOCK_BYTES = 1 << 16 };

/* The bounds count from the start of the block. */
struct code_range {
  uint32_t start, limit;
  uint64_t id;
};

struct code_block {
  uint64_t number;
  ARRAY(struct code_range) sorted; /* no two overlap */
};

static struct code_block *block_find(const struct code_ranges *ranges, uint64_t number) {
  for (uint32_t probe = 0, item;
       hash_index_next(&ranges->by_number, hash_word(number), &probe, &item);)
    if (ranges->blocks.items[item].number == number)
      return &ranges->blocks.items[item];
  return NULL;
}

static struct code_block *block_add(struct code_ranges *ranges, uint64_t number) {
  if (!ARRAY_RESERVE(&ranges->blocks, 1) ||
      !hash_index_add(&ranges->by_number, hash_word(number), (uint32_t)ranges->blocks.count))
    return NULL;
  ranges->blocks.items[ranges->blocks.count] = (struct code_block){.number = number};
  return &ranges->blocks.items[ranges->blocks.count++];
}

/* The index of the first range that ends after `offset`. */
static size_t block_search(const struct code_block *block, uint32_t offset) {
  size_t low = 0, high = block->sorted.count;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (block->sorted.items[middle].limit <= offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static void block_clear(struct code_block *block) {
  memory_free(block->sorted.items);
  *block = (struct code_block){.number = block->number};
}

/* Replaces the ranges that the new one overlaps with it, and with what sticks out at either end. */
static bool block_put(struct code_block *block, struct code_range range) {
  if (!ARRAY_RESERVE(&block->sorted, 2)) {
    block_clear(block);
    return false;
  }
  struct code_range *items = block->sorted.items, parts[3];
  const size_t first = block_search(block, range.start);
  size_t end = first, count = 0;
  while (end < block->sorted.count && items[end].start < range.limit)
    end++;
  if (first < end && items[first].start < range.start)
    parts[count++] = (struct code_range){items[first].start, range.start, items[first].id};
  parts[count++] = range;
  if (first < end && items[end - 1].limit > range.limit)
    parts[count++] = (struct code_range){range.limit, items[end - 1].limit, items[end - 1].id};
  memmove(items + first + count, items + end, (block->sorted.count - end) * sizeof *items);
  memcpy(items + first, parts, count * sizeof *items);
  block->sorted.count += count - (end - first);
  return true;
}

static bool part_put(struct code_ranges *ranges, uint64_t number, struct code_range range) {
  struct code_block *block = block_find(ranges, number);
  if (block == NULL && ranges->blocks.count == CODE_RANGES_MAX_BLOCKS)
    return true;
  if (block == NULL && (block = block_add(ranges, number)) == NULL)
    return false;
  const size_t others = ranges->count - block->sorted.count;
  if (ranges->count >= CODE_RANGES_MAX) {
    block_clear(block);
    ranges->has_forgotten = true;
  }
  const bool is_put = block_put(block, range);
  ranges->count = others + block->sorted.count;
  return is_put;
}

bool code_ranges_put(struct code_ranges *ranges, uint64_t start, uint64_t size, uint64_t id) {
  bool is_put = true;
  for (uint64_t left = MIN(MIN(size, (uint64_t)CODE_RANGE_MAX_BYTES), UINT64_MAX - start);
       left > 0;) {
    const uint32_t into = start % BLOCK_BYTES;
    const uint32_t part = (uint32_t)MIN(left, (uint64_t)BLOCK_BYTES - into);
    is_put &= part_put(ranges, start / BLOCK_BYTES, (struct code_range){into, into + part, id});
    start += part;
    left -= part;
  }
  return is_put;
}

uint64_t code_ranges_find(const struct code_ranges *ranges, uint64_t address) {
  const struct code_block *block = block_find(ranges, address / BLOCK_BYTES);
  const uint32_t into = address % BLOCK_BYTES;
  const size_t at = block != NULL ? block_search(block, into) : 0;
  return block != NULL && at < block->sorted.count && block->sorted.items[at].start <= into
             ? block->sorted.items[at].id
             : 0;
}

void code_ranges_free(struct code_ranges *ranges) {
  for (size_t i = 0; i < ranges->blocks.count; i++)
    block_clear(&ranges->blocks.items[i]);
  memory_free(ranges->blocks.items);
  hash_index_free(&ranges->by_number);
  *ranges = (struct code_ranges){0};
}
