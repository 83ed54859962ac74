#include "signal/span.h"

#include "signal/safe_read.h"

static bool has_room(struct span *span, uint64_t size) {
  span->failed |= span->at > span->end || size > span->end - span->at;
  return !span->failed;
}

void span_limit(struct span *span, uint64_t size) {
  if (has_room(span, size))
    span->end = span->at + size;
}

void span_skip(struct span *span, uint64_t size) {
  if (has_room(span, size))
    span->at += size;
}

/* An aligned block never crosses a page, so it is read whole or not at all. */
uint8_t span_byte_slowly(struct span *span) {
  if (span->buffer != NULL && has_room(span, 1)) {
    span->bytes = span->buffer;
    span->low = span->fetch != NULL ? span->at : span->at - span->at % SPAN_BUFFER_BYTES;
    span->size = span->fetch != NULL ? span->fetch(span->context, span->buffer, span->low)
                                     : safe_read(span->buffer, span->low, SPAN_BUFFER_BYTES);
    if (span->at - span->low < span->size)
      return span->bytes[span->at++ - span->low];
  }
  span->failed = true;
  return 0;
}

uint64_t span_unsigned(struct span *span, unsigned size) {
  uint64_t number = 0;
  for (unsigned i = 0; i < size; i++)
    number |= (uint64_t)span_byte(span) << 8 * i;
  return number;
}

static int64_t extend_sign(uint64_t number, unsigned bits) {
  const uint64_t sign = bits > 0 && bits < 64 ? UINT64_C(1) << (bits - 1) : 0;
  return (int64_t)((number ^ sign) - sign);
}

int64_t span_signed(struct span *span, unsigned size) {
  return extend_sign(span_unsigned(span, size), 8 * size);
}

static inline uint64_t read_leb128(struct span *span, bool is_signed) {
  uint64_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const uint8_t byte = span_byte(span);
    number |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return is_signed ? (uint64_t)extend_sign(number, shift + 7) : number;
  }
  span->failed = true;
  return 0;
}

uint64_t span_uleb128(struct span *span) { return read_leb128(span, false); }
int64_t span_sleb128(struct span *span) { return (int64_t)read_leb128(span, true); }
