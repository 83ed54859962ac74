/* Reads any bytes as folded stacks, in UTF-16 if they look so.
 *
 * Sources: src/profile/timeline.c
 * Sources: src/base/utf8.c
 * Sources: src/base/arena.c src/base/array.c src/base/buffer.c src/base/error.c src/base/hash.c
 * Sources: src/base/lock.c src/base/memory.c src/profile/location.c src/profile/profile.c
 * Sources: src/profile/sample.c src/profile/table.c src/format/reader.c src/format/text.c
 * Sources: src/format/encoding.c src/format/folded_reader.c */
#include "format/encoding.h"
#include "reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  const struct reader_format format = {true, folded_recognize, folded_read};
  const enum encoding encoding = encoding_detect(bytes, size);
  struct buffer text = {0};
  if (encoding == ENCODING_BINARY || encoding == ENCODING_BYTES)
    fuzz_reader(format, bytes, size);
  else if (encoding_convert_utf16(encoding, bytes, size, 1, &text, NULL) == 0)
    fuzz_reader(format, text.data, text.size);
  buffer_free(&text);
  return 0;
}
