#include "symbol/holdings.h"

#include "base/memory.h"

#include <sys/param.h>
#include <sys/resource.h>

enum { MOST_DESCRIPTORS = 256, SHARE_OF_LIMIT = 4 };
/* One excerpt with DWARF may take this share of the bytes. It needs a descriptor to be read. */
enum { DWARF_SHARE_OF_BYTES = 4, DWARF_SHARE_OF_DESCRIPTORS = 4 };

void holdings_begin(struct holdings *holdings, size_t most_bytes) {
  struct rlimit limit = {0, 0};
  getrlimit(RLIMIT_NOFILE, &limit);
  holdings->most_descriptors = MIN(limit.rlim_cur / SHARE_OF_LIMIT, (rlim_t)MOST_DESCRIPTORS);
  holdings->most_bytes = most_bytes;
}

void holdings_free(struct holdings *holdings) {
  memory_free((void *)holdings->open.items);
  memory_free((void *)holdings->excerpted.items);
}

void holdings_add(struct holdings *holdings, struct binary *binary, int tid) {
  binary->uses++;
  if (binary->held_fd >= 0 || holdings->open.count >= holdings->most_descriptors ||
      !ARRAY_RESERVE(&holdings->open, 1))
    return;
  binary_hold(binary, tid);
  if (binary->held_fd >= 0)
    holdings->open.items[holdings->open.count++] = binary;
}

static void drop_oldest(struct holdings *holdings) {
  struct binary *binary = holdings->excerpted.items[holdings->first_excerpted++];
  holdings->bytes -= binary->excerpt->bytes;
  holdings->dwarf_count -= binary->excerpt->has_dwarf;
  binary_drop_excerpt(binary);
}

/* The caller has reserved room in the list. */
static void count_excerpt(struct holdings *holdings, struct binary *binary) {
  holdings->excerpted.items[holdings->excerpted.count++] = binary;
  holdings->bytes += binary->excerpt->bytes;
  holdings->dwarf_count += binary->excerpt->has_dwarf;
  while (holdings->bytes > holdings->most_bytes)
    drop_oldest(holdings);
}

static void make_excerpt(struct holdings *holdings, struct binary *binary) {
  const bool may_take_dwarf =
      holdings->dwarf_count < holdings->most_descriptors / DWARF_SHARE_OF_DESCRIPTORS;
  if (binary->excerpt != NULL || !ARRAY_RESERVE(&holdings->excerpted, 1) ||
      !binary_make_excerpt(binary, holdings->most_bytes,
                           may_take_dwarf ? holdings->most_bytes / DWARF_SHARE_OF_BYTES : 0))
    return;
  count_excerpt(holdings, binary);
}

static void close_at(struct holdings *holdings, size_t index) {
  struct binary *binary = holdings->open.items[index];
  holdings->open.items[index] = holdings->open.items[--holdings->open.count];
  make_excerpt(holdings, binary);
  binary_let_go(binary);
}

void holdings_take(struct holdings *holdings, struct binary *binary) {
  if (holdings->open.count < holdings->most_descriptors && ARRAY_PUSH(&holdings->open, binary))
    return;
  make_excerpt(holdings, binary);
  binary_let_go(binary);
}

/* Without a build id nothing shows that a file is the right one, so only the memory is read. It is
 * read at each load, to see whether the same path has stood for different code. */
void holdings_rescue(struct holdings *holdings, struct binary *binary, const struct load_site *site,
                     bool is_new) {
  const bool has_id = binary->build_id[0] != '\0';
  if (has_id || is_new ? binary_is_in_reach(binary) : !binary->is_from_memory)
    return;
  if (has_id && binary->held_fd < 0 &&
      binary_hold_descriptor(binary, unlinked_open(site, binary->path))) {
    holdings_take(holdings, binary);
    return;
  }
  if (ARRAY_RESERVE(&holdings->excerpted, 1) &&
      binary_take_excerpt(binary, unlinked_copy(site, holdings->most_bytes)))
    count_excerpt(holdings, binary);
}

void holdings_remove(struct holdings *holdings, struct binary *binary, bool closes_now) {
  binary->uses -= binary->uses > 0;
  for (size_t i = 0; i < holdings->open.count && binary->uses == 0 && closes_now; i++)
    if (holdings->open.items[i] == binary)
      close_at(holdings, i);
}

void holdings_sweep(struct holdings *holdings) {
  struct stat status;
  for (size_t i = holdings->open.count; i-- > 0;)
    if (holdings->open.items[i]->uses == 0 &&
        fstat(holdings->open.items[i]->held_fd, &status) == 0 && status.st_nlink == 0)
      close_at(holdings, i);
}

void holdings_forget_descriptors(struct holdings *holdings) {
  for (size_t i = 0; i < holdings->open.count; i++) {
    holdings->open.items[i]->held_fd = -1;
    holdings->open.items[i]->uses = 0;
  }
  holdings->open.count = 0;
  for (size_t i = holdings->first_excerpted; i < holdings->excerpted.count; i++)
    holdings->excerpted.items[i]->excerpt_fd = BINARY_NO_DESCRIPTOR_EVER;
}
