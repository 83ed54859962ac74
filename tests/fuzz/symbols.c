/* Reads any bytes as a list of symbols, and looks each one up.
 *
 * Sources: src/profile/timeline.c
 * Sources: src/base/utf8.c
 * Sources: src/base/arena.c src/base/array.c src/base/buffer.c src/base/error.c src/base/hash.c
 * Sources: src/base/lock.c src/base/memory.c src/profile/location.c src/profile/profile.c
 * Sources: src/profile/sample.c src/profile/table.c src/format/reader.c src/format/text.c
 * Sources: src/format/symbol_list.c */
#include "base/memory.h"
#include "format/symbol_list.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  struct symbol_list list = {0};
  if (!symbol_list_read(&list, &(struct reader){.bytes = bytes, .size = size}))
    abort();
  for (size_t i = 0; i < list.all.count; i++) {
    const struct listed_symbol *symbol = &list.all.items[i];
    const struct listed_symbol *found = symbol_list_below(&list, symbol->address);
    if (found == NULL || found->address != symbol->address || text_is_empty(symbol->name) ||
        symbol->name.at < (const char *)bytes || symbol->name.end > (const char *)bytes + size)
      abort();
  }
  memory_free(list.all.items);
  return 0;
}
