#include "cli/record/summary_cells.h"

#include "base/utf8.h"
#include "report/text.h"

#include <string.h>

enum { NAME_BYTES_SHOWN = 160 };

void summary_put_share(struct buffer *text, int64_t value, int64_t total, const char *unit) {
  text_quantity(text, value, unit, 11);
  text_percent(text, value, total, 7);
}

/* A name that is too long loses its middle, since the method is at the end. */
void summary_put_name(struct buffer *text, const char *name) {
  const size_t start = text->size;
  utf8_append_harmless(text, name);
  if (text->size - start <= NAME_BYTES_SHOWN)
    return;
  size_t head = start + NAME_BYTES_SHOWN / 3, tail = text->size - NAME_BYTES_SHOWN / 2;
  while ((text->data[head] & 0xc0) == 0x80)
    head--;
  while (tail < text->size && (text->data[tail] & 0xc0) == 0x80)
    tail++;
  memset(text->data + head, '.', 3);
  memmove(text->data + head + 3, text->data + tail, text->size - tail);
  text->size -= tail - (head + 3);
}
