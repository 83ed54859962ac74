/* The heap text of gperftools and Go, and jemalloc's dumps. */
#include "format/legacy/entries.h"
#include "format/legacy/readers.h"

/* The order of the sample types. A profile with two has only the last pair. */
enum { ALLOCATED = 0, IN_USE = 2, VALUE_COUNT = 4 };

static const char *const ALL_TYPES[] = {"alloc_objects", "count",         "alloc_space",
                                        "bytes",         "inuse_objects", "count",
                                        "inuse_space",   "bytes",         NULL};
static const char *const *const IN_USE_TYPES = ALL_TYPES + 4;
static const char *const PLAIN_TYPES[] = {"objects", "count", "space", "bytes", NULL};

static bool pair_take(struct text *line, int64_t pair[2]) {
  return entry_take_number(line, &pair[0]) && entry_take_char(line, ':') &&
         entry_take_number(line, &pair[1]);
}

/* "n: b [n2: b2]" */
static bool values_take(struct text *line, int64_t values[VALUE_COUNT]) {
  return pair_take(line, values + IN_USE) && entry_take_char(line, '[') &&
         pair_take(line, values + ALLOCATED) && entry_take_char(line, ']');
}

static bool location_is_in_allocator(const struct profile *profile, uint32_t location) {
  const struct text module =
      text_of(basename(profile_module(profile, &profile->locations.items[location])));
  return text_starts_with(module, "libjemalloc") || text_starts_with(module, "libtcmalloc");
}

/* Adds the reader's stack without the frames in the allocator's library, which begin every one. */
static int allocation_add(struct reader *reader, const int64_t values[VALUE_COUNT]) {
  size_t inner = 0;
  while (inner < reader->stack.count &&
         location_is_in_allocator(reader->profile, reader->stack.items[inner]))
    inner++;
  if (inner > 0 && inner < reader->stack.count) {
    reader->stack.count -= inner;
    memmove(reader->stack.items, reader->stack.items + inner,
            reader->stack.count * sizeof(uint32_t));
  }
  return reader_add_sample(reader, 0, values + VALUE_COUNT - reader->profile->type_count);
}

static bool heap_is_header(struct text line) {
  int64_t count;
  return text_take(&line, "heap profile:") && entry_take_number(&line, &count) &&
         entry_take_char(&line, ':');
}

/* The mean distance between samples, by the header's "KIND/RATE": 1 if exact, 0 if unknown. */
static int64_t heap_rate_bytes(struct text kind) {
  if (text_starts_with(kind, "heapprofile") || text_starts_with(kind, "growth") ||
      text_starts_with(kind, "fragmentation"))
    return 1;
  const bool is_second_version = text_take(&kind, "heap_v2") || text_take(&kind, "heapz_v2");
  if (!is_second_version && !text_take(&kind, "heap"))
    return 0;
  int64_t rate = 1;
  if (!text_is_empty(kind) && !(text_take(&kind, "/") && entry_take_number(&kind, &rate)))
    return 0;
  rate = is_second_version ? rate : rate / 2;
  return rate > 1 ? rate : 1;
}

static int heap_header_read(struct reader *reader, struct text line) {
  int64_t totals[VALUE_COUNT];
  if (!text_take(&line, "heap profile:") || !values_take(&line, totals))
    return reader_fail(reader, "the header should read \"heap profile: N: B [N: B] @ KIND\"");
  /* The oldest files name no kind, and are exact. */
  const struct text kind = entry_take_char(&line, '@') ? text_take_word(&line) : text_of("heap");
  const int64_t rate_bytes = heap_rate_bytes(kind);
  if (rate_bytes == 0)
    return reader_fail(reader, "the kind of heap profile after the @ is unknown");
  bool has_allocated = false;
  for (int i = 0; i < 2; i++)
    has_allocated |= totals[ALLOCATED + i] != 0 && totals[ALLOCATED + i] != totals[IN_USE + i];
  return entry_set_types(reader, has_allocated ? ALL_TYPES : PLAIN_TYPES, "space", "bytes",
                         rate_bytes);
}

static int heap_entry_read(struct addresses *addresses, struct text line) {
  struct reader *reader = addresses->reader;
  struct text rest = line;
  int64_t values[VALUE_COUNT];
  if (!values_take(&rest, values) || !entry_take_char(&rest, '@'))
    return entry_reject(reader, line, "COUNT: BYTES [COUNT: BYTES] @ ADDRESSES");
  unsample_pair(values + IN_USE, reader->profile->period);
  if (reader->profile->type_count == VALUE_COUNT)
    unsample_pair(values + ALLOCATED, reader->profile->period);
  const int result = entry_push_stack(addresses, rest);
  return result < 0 ? result : allocation_add(reader, values);
}

static int heap_read(struct addresses *addresses, struct text header) {
  int result = heap_header_read(addresses->reader, header);
  for (struct text line; result >= 0 && reader_next_content(addresses->reader, &line);)
    result = heap_entry_read(addresses, line);
  return result;
}

const struct legacy_format legacy_heap = {heap_is_header, heap_read};

struct jemalloc_dump {
  bool has_stack;                /* one that waits for its "t*:" row */
  double fractions[VALUE_COUNT]; /* carried from entry to entry, so that the totals lose none */
};

static bool jemalloc_is_header(struct text line) {
  int64_t rate;
  return text_take(&line, "heap_v2/") && entry_take_number(&line, &rate) && text_is_empty(line);
}

static int jemalloc_header_read(struct reader *reader, struct text line) {
  int64_t rate_bytes, totals[VALUE_COUNT];
  if (!text_take(&line, "heap_v2/") || !entry_take_number(&line, &rate_bytes))
    return reader_fail(reader, "the header should read \"heap_v2/RATE\"");
  struct reader ahead = *reader;
  bool has_allocated = false;
  while (!has_allocated && reader_next_content(&ahead, &line))
    has_allocated = text_take(&line, "t*:") && values_take(&line, totals) && totals[ALLOCATED] != 0;
  return entry_set_types(reader, has_allocated ? ALL_TYPES : IN_USE_TYPES, "space", "bytes",
                         rate_bytes);
}

static int jemalloc_total_read(struct reader *reader, struct jemalloc_dump *dump, struct text row) {
  int64_t values[VALUE_COUNT];
  if (!values_take(&row, values))
    return reader_fail(reader, "the row should read \"t*: COUNT: BYTES [COUNT: BYTES]\"");
  if (!dump->has_stack)
    return 0;
  dump->has_stack = false;
  for (int pair = 0; pair < VALUE_COUNT; pair += 2) {
    const double factor = unsample_factor(values[pair], values[pair + 1], reader->profile->period);
    for (int i = pair; i < pair + 2 && factor > 1; i++) {
      const double exact = (double)values[i] * factor + dump->fractions[i];
      values[i] = entry_truncate(exact);
      dump->fractions[i] = exact > 0 && exact < 0x1p53 ? exact - (double)values[i] : 0;
    }
  }
  return allocation_add(reader, values);
}

/* Such as "t3:" for one thread, or "f:". */
static bool jemalloc_is_detail(struct text line) {
  const struct text word = text_take_word(&line);
  return word.end[-1] == ':' &&
         (text_length(word) == 2 || (word.at[0] == 't' && text_is_digit(word.at[1])));
}

static int jemalloc_read(struct addresses *addresses, struct text header) {
  struct reader *reader = addresses->reader;
  struct jemalloc_dump dump = {0};
  int result = jemalloc_header_read(reader, header);
  for (struct text line; result >= 0 && reader_next_content(reader, &line);) {
    if (text_take(&line, "t*:")) {
      result = jemalloc_total_read(reader, &dump, line);
    } else if (text_take(&line, "@")) {
      if (dump.has_stack)
        break;
      dump.has_stack = true;
      result = entry_push_stack(addresses, line);
    } else if (!jemalloc_is_detail(line)) {
      reader_skip_line(reader);
    }
  }
  if (result >= 0 && dump.has_stack)
    return reader_fail(reader, "the last stack has no \"t*:\" row");
  return result;
}

const struct legacy_format legacy_jemalloc = {jemalloc_is_header, jemalloc_read};
