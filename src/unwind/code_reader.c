#include "unwind/code_reader.h"

#include "signal/machine.h"
#include "signal/safe_read.h"

#include <string.h>

enum { CACHED_PAGES = 8 };

static struct {
  uintptr_t stable_low, stable_size;
  uintptr_t addresses[CACHED_PAGES];
  size_t next;
  uint8_t pages[CACHED_PAGES][MACHINE_PAGE];
} reader;

void code_reader_reset(uintptr_t low, uintptr_t high) {
  reader.stable_low = low;
  reader.stable_size = high - low;
  memset(reader.addresses, 0, sizeof reader.addresses);
}

static const uint8_t *fetch(uintptr_t address) {
  if (address - reader.stable_low < reader.stable_size)
    return (const uint8_t *)address;
  const uintptr_t page = address & ~(MACHINE_PAGE - 1);
  if (page == 0)
    return NULL;
  for (size_t i = 0; i < CACHED_PAGES; i++)
    if (reader.addresses[i] == page)
      return reader.pages[i] + (address - page);
  const size_t i = reader.next++ % CACHED_PAGES;
  const bool fetched = safe_read(reader.pages[i], page, MACHINE_PAGE) == MACHINE_PAGE;
  reader.addresses[i] = fetched ? page : 0;
  return fetched ? reader.pages[i] + (address - page) : NULL;
}

/* The words around a module's tables may be a sanitizer's red zones. */
__attribute__((no_sanitize("address"))) bool code_reader_word(uintptr_t address, uintptr_t *word) {
  const uint8_t *bytes = fetch(address);
  if (bytes != NULL)
    *word = *(const uintptr_t *)bytes;
  return bytes != NULL;
}

bool code_reader_copy(void *to, uintptr_t address, size_t size) {
  for (uint8_t *out = to; size > 0;) {
    const size_t rest_of_page = MACHINE_PAGE - address % MACHINE_PAGE;
    const size_t part = rest_of_page < size ? rest_of_page : size;
    const uint8_t *bytes = fetch(address);
    if (bytes == NULL)
      return false;
    memcpy(out, bytes, part);
    out += part, address += part, size -= part;
  }
  return true;
}
