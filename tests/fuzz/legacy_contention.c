/* The reader of contention text and Java's heap text.
 *
 * Sources: src/profile/timeline.c
 * Sources: src/base/utf8.c
 * Sources: src/base/arena.c src/base/array.c src/base/buffer.c src/base/error.c src/base/hash.c
 * Sources: src/base/lock.c src/base/memory.c src/profile/location.c src/profile/profile.c
 * Sources: src/profile/sample.c src/profile/table.c src/format/reader.c src/format/text.c
 * Sources: src/format/legacy/addresses.c src/format/legacy/contention_reader.c
 * Sources: src/format/legacy/cpu_reader.c src/format/legacy/heap_reader.c
 * Sources: src/format/legacy/memory_map.c src/format/legacy/readers.c
 * Sources: src/format/legacy/entries.c src/format/legacy/thread_reader.c
 * Sources: src/format/legacy/unsample.c src/format/legacy/writers.c
 */
#include "legacy.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  return legacy_fuzz(&legacy_contention, bytes, size);
}
