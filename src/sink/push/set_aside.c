#include "sink/push/set_aside.h"

#include <string.h>

struct part set_aside_take(struct set_aside *aside) {
  const struct part part = aside->parts[0];
  memmove(aside->parts, aside->parts + 1, --aside->count * sizeof part);
  aside->bytes -= part.gzip.size;
  return part;
}

void set_aside_drop_first(struct set_aside *aside) {
  struct part part = set_aside_take(aside);
  buffer_free(&part.gzip);
}

unsigned set_aside_add(struct set_aside *aside, struct part *part) {
  unsigned dropped = 0;
  for (; aside->count == SET_ASIDE_MAX_PARTS ||
         (aside->count > 0 && aside->bytes + part->gzip.size > SET_ASIDE_MAX_BYTES);
       dropped++)
    set_aside_drop_first(aside);
  aside->parts[aside->count++] = *part;
  aside->bytes += part->gzip.size;
  part->gzip = (struct buffer){0};
  return dropped;
}
