/* Reads the protocol buffer wire format from bytes that may be anything. */
#ifndef CPUPROF_FORMAT_PROTOBUF_READER_H
#define CPUPROF_FORMAT_PROTOBUF_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum protobuf_wire { PROTOBUF_NUMBER, PROTOBUF_FIXED64, PROTOBUF_BYTES, PROTOBUF_FIXED32 = 5 };

/* What is left to read. */
struct protobuf_span {
  const uint8_t *at, *end;
};

struct protobuf_field {
  uint64_t number;
  enum protobuf_wire wire;
  uint64_t value;               /* of PROTOBUF_NUMBER */
  struct protobuf_span content; /* so a number reads like a packed field of one item */
};

/* False if it is cut short or too long. */
static inline bool protobuf_take_varint(struct protobuf_span *span, uint64_t *out) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && span->at < span->end; shift += 7) {
    const uint8_t byte = *span->at++;
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) {
      *out = value;
      return true;
    }
  }
  return false;
}

/* Returns NULL, or what is wrong with the field. */
static inline const char *protobuf_take_field(struct protobuf_span *span,
                                              struct protobuf_field *field) {
  uint64_t tag;
  uint64_t size = 0;
  *field = (struct protobuf_field){0};
  if (!protobuf_take_varint(span, &tag) || tag >> 3 == 0)
    return "a field has no valid number";
  field->number = tag >> 3;
  field->wire = (enum protobuf_wire)(tag & 7);
  field->content.at = span->at;
  if (field->wire == PROTOBUF_FIXED64 || field->wire == PROTOBUF_FIXED32)
    size = field->wire == PROTOBUF_FIXED64 ? sizeof(uint64_t) : sizeof(uint32_t);
  else if (field->wire != PROTOBUF_NUMBER && field->wire != PROTOBUF_BYTES)
    return "a field has an unknown encoding";
  else if (!protobuf_take_varint(span, field->wire == PROTOBUF_BYTES ? &size : &field->value))
    return "a number is cut short or too long";
  if (size > (size_t)(span->end - span->at))
    return "a field is cut short";
  if (field->wire == PROTOBUF_BYTES)
    field->content.at = span->at;
  span->at += size;
  field->content.end = span->at;
  return NULL;
}

#endif
