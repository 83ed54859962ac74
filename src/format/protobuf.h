/* Writes the protocol buffer wire format. A failed allocation sets the buffer's `failed`. */
#ifndef CPUPROF_FORMAT_PROTOBUF_H
#define CPUPROF_FORMAT_PROTOBUF_H

#include "base/buffer.h"

enum { PROTOBUF_VARINT_MAX = 10 };

/* Stores a bare varint, for which there must be room, and returns its end. */
static inline uint8_t *protobuf_store_varint(uint8_t *at, uint64_t value) {
  for (; value >= 0x80; value >>= 7)
    *at++ = (uint8_t)(value | 0x80);
  *at++ = (uint8_t)value;
  return at;
}

/* A bare varint: an item of a packed field. */
void protobuf_varint(struct buffer *out, uint64_t value);

/* An integer field. Zero is the default, and is left out. */
void protobuf_uint(struct buffer *out, unsigned field, uint64_t value);
void protobuf_int(struct buffer *out, unsigned field, int64_t value);

/* What is appended between these two is one message, string or packed field. They nest;
 * protobuf_end takes what the matching protobuf_begin returned. */
size_t protobuf_begin(struct buffer *out, unsigned field);
void protobuf_end(struct buffer *out, size_t start);

#endif
