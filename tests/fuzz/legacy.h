/* The body of the targets for the formats of addresses. What is read is also written again. */
#ifndef CPUPROF_TESTS_FUZZ_LEGACY_H
#define CPUPROF_TESTS_FUZZ_LEGACY_H

#include "base/memory.h"
#include "format/legacy/entries.h"
#include "format/legacy/readers.h"
#include "format/legacy/writers.h"

#include <stdlib.h>

/* `format` is NULL for the binary one. */
static inline int legacy_fuzz(const struct legacy_format *format, const uint8_t *bytes,
                              size_t size) {
  struct reader probe = {.bytes = bytes, .size = size}, reader = probe;
  const bool is_binary = format == NULL;
  struct text header;
  if (!(is_binary ? legacy_binary_recognize(&probe)
                  : entry_find_header(&probe, format->is_header, &header)))
    return 0;
  struct error error = {""};
  reader.error = &error;
  reader.profile = profile_create();
  if ((is_binary ? legacy_binary_read(&reader) : legacy_text_read(&reader)) == 0) {
    struct buffer out = {0};
    (void)legacy_cpu_write(reader.profile, LEGACY_NATIVE_LAYOUT, &out, NULL);
    (void)legacy_heap_write(reader.profile, &out, NULL);
    buffer_free(&out);
  } else if (error.text[0] == '\0') {
    abort();
  }
  memory_free(reader.stack.items);
  profile_free(reader.profile);
  return 0;
}

#endif
