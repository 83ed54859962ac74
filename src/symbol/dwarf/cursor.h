/* Reads little-endian numbers from bytes that may be damaged. */
#ifndef CPUPROF_SYMBOL_DWARF_CURSOR_H
#define CPUPROF_SYMBOL_DWARF_CURSOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct bytes {
  uint8_t *data;
  uint64_t size;
};

/* A read past the end gives 0, and the failure sticks. */
struct cursor {
  struct bytes bytes;
  uint64_t offset;
  bool failed;
};

/* Empty unless all of it lies within `bytes`. */
static inline struct bytes bytes_slice(struct bytes bytes, uint64_t offset, uint64_t size) {
  if (!size || offset > bytes.size || size > bytes.size - offset)
    return (struct bytes){0};
  return (struct bytes){bytes.data + offset, size};
}

/* NULL unless a terminated string begins at `offset`. */
static inline const char *bytes_string(struct bytes bytes, uint64_t offset) {
  if (!bytes.data || offset >= bytes.size || !memchr(bytes.data + offset, 0, bytes.size - offset))
    return NULL;
  return (const char *)bytes.data + offset;
}

static inline struct cursor cursor_at(struct bytes bytes, uint64_t offset) {
  return (struct cursor){.bytes = bytes, .offset = offset};
}

static inline uint64_t cursor_number(struct cursor *cursor, unsigned size) {
  uint64_t value = 0;
  struct bytes field = bytes_slice(cursor->bytes, cursor->offset, size);
  cursor->failed |= !field.data || size > sizeof value;
  if (cursor->failed || !field.data)
    return 0;
  memcpy(&value, field.data, size);
  cursor->offset += size;
  return value;
}

static inline uint64_t cursor_uleb(struct cursor *cursor) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    uint64_t byte = cursor_number(cursor, 1);
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80)
      return value;
  }
  cursor->failed = true;
  return 0;
}

/* Reads the length that opens a unit or a table, and returns the offset of its end. */
static inline uint64_t cursor_extent(struct cursor *cursor, unsigned *offset_size) {
  uint64_t length = cursor_number(cursor, 4);
  *offset_size = length == UINT32_MAX ? 8 : 4;
  if (*offset_size == 8)
    length = cursor_number(cursor, 8);
  cursor->failed |= length > cursor->bytes.size - cursor->offset;
  return cursor->failed ? 0 : cursor->offset + length;
}

#endif
