#include "symbol/dwarf/catalog.h"

#include "base/memory.h"

void catalog_free(struct catalog *catalog) {
  for (size_t i = 0; i < CATALOG_OPEN_MAX; i++)
    unit_close(catalog->open[i]);
  memory_free(catalog->ends.items);
  *catalog = (struct catalog){0};
}

struct unit *catalog_open(const struct catalog *catalog, uint64_t offset) {
  return unit_open(catalog->object, catalog->shared ? catalog->shared->object : NULL, offset);
}

static bool start_find(struct catalog *catalog, uint64_t offset, uint64_t *start) {
  struct bytes info = object_section(catalog->object, SECTION_INFO);
  uint64_t end = catalog->ends.count ? catalog->ends.items[catalog->ends.count - 1] : 0;
  while (end <= offset) {
    struct unit_header header;
    if (!unit_header_read(info, end, &header) || !ARRAY_PUSH(&catalog->ends, header.end))
      return false;
    end = header.end;
  }
  const size_t passed =
      array_count_up_to(catalog->ends.items, catalog->ends.count, sizeof end, offset);
  *start = passed ? catalog->ends.items[passed - 1] : 0;
  return true;
}

const struct unit *catalog_find(struct catalog *catalog, uint64_t offset) {
  for (size_t i = 0; i < CATALOG_OPEN_MAX; i++) {
    const struct unit *unit = catalog->open[i];
    if (unit && offset >= unit->header.start && offset < unit->header.end)
      return unit;
  }
  uint64_t start;
  if (!start_find(catalog, offset, &start))
    return NULL;
  struct unit **slot = &catalog->open[catalog->oldest++ % CATALOG_OPEN_MAX];
  unit_close(*slot);
  *slot = catalog_open(catalog, start);
  return *slot;
}
