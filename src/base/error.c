#include "base/error.h"

#include "base/utf8.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { DESCRIPTION_MAX = 64 };

/* Text that does not fit in `capacity` ends in dots, after a whole UTF-8 character. */
__attribute__((format(printf, 3, 0))) static void
message_format(char *text, size_t capacity, const char *format, va_list arguments) {
  const int length = vsnprintf(text, capacity, format, arguments);
  if (length < 0) {
    text[0] = '\0';
  } else if ((size_t)length >= capacity) {
    size_t cut = capacity - sizeof("...");
    for (int i = 0; i < 3 && ((unsigned char)text[cut] & 0xc0) == 0x80; i++)
      cut--;
    memcpy(text + cut, "...", sizeof("..."));
  }
  utf8_make_harmless(text);
}

/* strerror may load a translation, which locks and allocates. */
static const char *code_describe(int code) {
#if __GLIBC_PREREQ(2, 32)
  return strerrordesc_np(code);
#else
  return code >= 0 && code < sys_nerr ? sys_errlist[code] : NULL;
#endif
}

int error_set(struct error *error, int code, const char *format, ...) {
  if (error != NULL) {
    va_list arguments;
    va_start(arguments, format);
    message_format(error->text, sizeof(error->text), format, arguments);
    va_end(arguments);
  }
  return -code;
}

int error_system(struct error *error, int code, const char *format, ...) {
  if (error == NULL)
    return -code;
  va_list arguments;
  va_start(arguments, format);
  message_format(error->text, sizeof(error->text) - DESCRIPTION_MAX, format, arguments);
  va_end(arguments);
  char *end = error->text + strlen(error->text);
  const char *description = code_describe(code);
  if (description != NULL)
    (void)snprintf(end, DESCRIPTION_MAX, ": %s", description);
  else
    (void)snprintf(end, DESCRIPTION_MAX, ": error %d", code);
  return -code;
}

int error_no_memory(struct error *error) { return error_set(error, ENOMEM, "out of memory"); }
