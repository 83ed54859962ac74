/* Reads any bytes as a pprof file.
 *
 * Sources: src/profile/timeline.c src/format/pprof_times.c
 * Sources: src/base/utf8.c
 * Sources: src/base/arena.c src/base/array.c src/base/buffer.c src/base/error.c src/base/hash.c
 * Sources: src/base/lock.c src/base/memory.c src/profile/location.c src/profile/profile.c
 * Sources: src/profile/sample.c src/profile/table.c src/format/reader.c src/format/text.c
 * Sources: src/format/pprof_reader.c */
#include "reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  return fuzz_reader((struct reader_format){false, pprof_recognize, pprof_read}, bytes, size);
}
