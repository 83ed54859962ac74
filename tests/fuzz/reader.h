/* Runs one reader on any bytes, and aborts if it fails without saying why. */
#ifndef CPUPROF_TESTS_FUZZ_READER_H
#define CPUPROF_TESTS_FUZZ_READER_H

#include "base/memory.h"
#include "format/reader.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline int fuzz_reader(struct reader_format format, const uint8_t *bytes, size_t size) {
  struct error error = {{0}};
  struct reader probe = {.bytes = bytes, .size = size};
  if (!format.recognize(&probe))
    return 0;
  struct reader reader = {
      .bytes = bytes, .size = size, .profile = profile_create(), .error = &error};
  if (format.read(&reader) < 0 ? error.text[0] == '\0' : reader.profile->type_count == 0)
    abort();
  memory_free(reader.stack.items);
  profile_free(reader.profile);
  return 0;
}

#endif
