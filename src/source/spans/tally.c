#include "source/spans/tally.h"

#include "base/memory.h"
#include "profile/timeline.h"

#include <errno.h>
#include <string.h>

enum { PLACE_BITS = 9, PLACES = 1 << PLACE_BITS, PROBES = 8, CLASS_BITS = 3 };

struct tally {
  size_t used;
  uint32_t keys[PLACES]; /* a hash of the name, above the class; 0 in a free place */
  struct span_record spans[PLACES];
};

struct tally *tally_create(void) {
  const int saved_errno = errno;
  struct tally *tally = memory_alloc(sizeof *tally);
  errno = saved_errno;
  return tally;
}

static uint32_t key_of(const struct span_record *span) {
  uint64_t hash = 0;
  for (size_t i = 0; i < COUNT_OF(span->name.words) && span->name.words[i] != 0; i++)
    hash = (hash ^ span->name.words[i]) * 0x9e3779b97f4a7c15U;
  return (uint32_t)(hash >> 42) << 10 | (span_class(span->end_ns - span->begin_ns, CLASS_BITS) + 1);
}

bool tally_add(struct tally *tally, const struct span_record *span, tally_taker *take,
               void *context) {
  const uint32_t key = key_of(span);
  const uint32_t first = key * 0x9e3779b1U >> (32 - PLACE_BITS);
  uint32_t place = first;
  for (; place < first + PROBES && tally->keys[place % PLACES] != 0; place++) {
    struct span_record *known = &tally->spans[place % PLACES];
    if (tally->keys[place % PLACES] != key ||
        memcmp(known->name.words, span->name.words, sizeof span->name.words) != 0)
      continue;
    known->count++;
    if (span->end_ns - span->begin_ns > known->end_ns - known->begin_ns) {
      known->begin_ns = span->begin_ns;
      known->end_ns = span->end_ns;
    }
    return true;
  }
  if (place == first + PROBES) {
    place = first + key % PROBES;
    if (!take(&tally->spans[place % PLACES], context))
      return false;
    tally->used--;
  }
  tally->used++;
  tally->keys[place % PLACES] = key;
  tally->spans[place % PLACES] = *span;
  return true;
}

void tally_empty(struct tally *tally, tally_taker *take, void *context) {
  for (size_t i = 0; tally != NULL && tally->used > 0 && i < PLACES; i++) {
    if (tally->keys[i] != 0 && take(&tally->spans[i], context)) {
      tally->keys[i] = 0;
      tally->used--;
    }
  }
}
