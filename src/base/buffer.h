/* A growable run of bytes. After a failed allocation `failed` stays set, so a writer need check
 * only once, at its end. */
#ifndef CPUPROF_BASE_BUFFER_H
#define CPUPROF_BASE_BUFFER_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zero is empty. */
struct buffer {
  uint8_t *data;
  size_t size, capacity;
  bool failed;
};

/* Returns room for `extra` bytes past `size`, or NULL. The caller adds what it used to `size`. */
uint8_t *buffer_reserve(struct buffer *buffer, size_t extra);
void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_putc(struct buffer *buffer, char c);
void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Appends a terminator and returns the text. If the buffer has failed, it is freed instead, so that
 * it can be used again, and the result is NULL. */
const char *buffer_terminate(struct buffer *buffer);

/* Frees the bytes and leaves the buffer empty. */
void buffer_free(struct buffer *buffer);

#endif
