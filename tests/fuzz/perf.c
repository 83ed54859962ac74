/* Reads any bytes as the output of perf script.
 *
 * Sources: src/base/utf8.c
 * Sources: src/base/arena.c src/base/array.c src/base/buffer.c src/base/error.c src/base/hash.c
 * Sources: src/base/lock.c src/base/memory.c src/profile/location.c src/profile/profile.c
 * Sources: src/profile/sample.c src/profile/table.c src/format/reader.c src/format/text.c
 * Sources: src/format/reader_times.c src/profile/coarsen.c src/profile/timeline.c
 * Sources: src/format/perf_frame.c src/format/perf_header.c src/format/perf_reader.c */
#include "reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  return fuzz_reader((struct reader_format){true, perf_recognize, perf_read}, bytes, size);
}
