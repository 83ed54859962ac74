/* Reads any bytes as a .cpuprofile, a Chrome trace, a speedscope or a Firefox file.
 *
 * Sources: src/base/utf8.c
 * Sources: src/base/arena.c src/base/array.c src/base/buffer.c src/base/error.c src/base/hash.c
 * Sources: src/base/lock.c src/base/memory.c src/profile/location.c src/profile/profile.c
 * Sources: src/profile/sample.c src/profile/table.c src/format/reader.c src/format/text.c
 * Sources: src/format/json/cpuprofile.c src/format/json/reader.c src/format/json/speedscope.c
 * Sources: src/format/reader_times.c src/profile/coarsen.c src/profile/timeline.c
 * Sources: src/format/json/firefox.c src/format/json/trace.c */
#include "format/json/reader.h"
#include "reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  return fuzz_reader(json_reader, bytes, size);
}
