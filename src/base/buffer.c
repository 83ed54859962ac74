#include "base/buffer.h"

#include "base/array.h"
#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { PRINTF_GUESS_BYTES = 128 };

uint8_t *buffer_reserve(struct buffer *buffer, size_t extra) {
  if (!buffer->failed && (buffer->data == NULL || buffer->capacity - buffer->size < extra))
    buffer->failed = !array_grow((void *)&buffer->data, &buffer->capacity, buffer->size, extra, 1);
  return buffer->failed ? NULL : buffer->data + buffer->size;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size) {
  uint8_t *room = size > 0 ? buffer_reserve(buffer, size) : NULL;
  if (room != NULL) {
    memcpy(room, bytes, size);
    buffer->size += size;
  }
}

void buffer_puts(struct buffer *buffer, const char *text) {
  buffer_append(buffer, text, strlen(text));
}

void buffer_putc(struct buffer *buffer, char c) { buffer_append(buffer, &c, 1); }

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) {
  for (size_t wanted = PRINTF_GUESS_BYTES; buffer_reserve(buffer, wanted) != NULL;) {
    va_list copy;
    va_copy(copy, arguments);
    const int length = vsnprintf((char *)buffer->data + buffer->size, wanted, format, copy);
    va_end(copy);
    if (length < 0) {
      buffer->failed = true;
      return;
    }
    if ((size_t)length < wanted) {
      buffer->size += (size_t)length;
      return;
    }
    wanted = (size_t)length + 1;
  }
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(buffer, format, arguments);
  va_end(arguments);
}

const char *buffer_terminate(struct buffer *buffer) {
  buffer_putc(buffer, '\0');
  if (buffer->failed)
    buffer_free(buffer);
  return (const char *)buffer->data;
}

void buffer_free(struct buffer *buffer) {
  memory_free(buffer->data);
  *buffer = (struct buffer){0};
}
