#include "format/protobuf.h"

#include <string.h>

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, WIRE_BITS = 3 };

void protobuf_varint(struct buffer *out, uint64_t value) {
  uint8_t *at = buffer_reserve(out, PROTOBUF_VARINT_MAX);
  if (at != NULL)
    out->size += (size_t)(protobuf_store_varint(at, value) - at);
}

static void write_field(struct buffer *out, unsigned field, unsigned wire_type, uint64_t value) {
  uint8_t *at = buffer_reserve(out, (size_t)2 * PROTOBUF_VARINT_MAX);
  if (at == NULL)
    return;
  uint8_t *after_key = protobuf_store_varint(at, field << WIRE_BITS | wire_type);
  out->size += (size_t)(protobuf_store_varint(after_key, value) - at);
}

void protobuf_uint(struct buffer *out, unsigned field, uint64_t value) {
  if (value != 0)
    write_field(out, field, WIRE_VARINT, value);
}

void protobuf_int(struct buffer *out, unsigned field, int64_t value) {
  protobuf_uint(out, field, (uint64_t)value);
}

/* Leaves one byte for the length, which is enough for most; longer contents are moved up. */
size_t protobuf_begin(struct buffer *out, unsigned field) {
  write_field(out, field, WIRE_BYTES, 0);
  return out->size;
}

void protobuf_end(struct buffer *out, size_t start) {
  if (out->failed)
    return;
  const size_t size = out->size - start;
  uint8_t length[PROTOBUF_VARINT_MAX];
  const size_t extra = (size_t)(protobuf_store_varint(length, size) - length) - 1;
  if (extra > 0) {
    if (buffer_reserve(out, extra) == NULL)
      return;
    memmove(out->data + start + extra, out->data + start, size);
    out->size += extra;
  }
  protobuf_store_varint(out->data + start - 1, size);
}
