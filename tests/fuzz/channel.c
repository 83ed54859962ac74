/* Reads any bytes as the messages of a tree of processes, and makes its profiles.
 *
 * Sources: src/profile/timeline.c src/profile/coarsen.c src/profile/select.c
 * Sources: src/collect/times.c src/collect/slow_filter.c
 * Sources: src/base/arena.c src/base/array.c src/base/buffer.c src/base/error.c src/base/file.c
 * Sources: src/base/hash.c src/base/lock.c src/base/memory.c src/base/utf8.c
 * Sources: src/profile/python.c src/profile/thin.c
 * Sources: src/profile/location.c src/profile/merge.c src/profile/profile.c
 * Sources: src/profile/quality.c src/profile/sample.c src/profile/table.c src/elf/debug_file.c
 * Sources: src/elf/function_bounds.c src/elf/image.c src/elf/mini_debug.c src/elf/plt.c
 * Sources: src/elf/source.c src/elf/symbols.c src/symbol/binary.c src/symbol/code_file.c
 * Sources: src/symbol/rust_name.c
 * Sources: src/symbol/demangle.c src/symbol/perf_map.c src/symbol/symbolizer.c
 * Sources: src/symbol/text_scan.c src/collect/tree/harvest.c src/collect/tree/image.c
 * Sources: src/collect/tree/inbox.c src/collect/tree/tree.c src/collect/counted.c
 * Sources: src/collect/label_table.c src/collect/session.c src/collect/stack_table.c
 * Sources: src/elf/excerpt.c src/symbol/holdings.c src/collect/lockstep.c
 * Sources: src/collect/jit.c src/elf/ifunc.c src/elf/loaded.c src/symbol/code_ranges.c
 * Sources: src/symbol/unlinked.c src/symbol/kernel.c src/elf/go_file.c src/elf/go_layout.c
 * Sources: src/collect/taken_sample.c src/signal/ring.c */
#include "collect/tree/inbox.h"
#include "collect/tree/tree.h"
#include "signal/stamp.h"

#include <stdlib.h>
#include <string.h>

/* A fixed clock, so that an input always does the same. */
int64_t stamp_now_ns(void) { return 1; }
int64_t stamp_epoch_ns(void) { return INT64_C(1800000000000000000); }

/* Each message is its type, its image and the number of words in its body, a byte each, and then
 * the body. It gets a block of just its size, so that a read past its end is seen. */
static void take_all(struct process_tree *tree, const uint8_t *bytes, size_t size) {
  for (size_t at = 0; at + 3 <= size && at + 3 + bytes[at + 2] * sizeof(uint64_t) <= size;) {
    const size_t body_size = bytes[at + 2] * sizeof(uint64_t);
    struct message *message = malloc(sizeof *message + body_size);
    *message = (struct message){.type = bytes[at],
                                .image = bytes[at + 1] % 4,
                                .round = 1,
                                .size = (uint16_t)(sizeof *message + body_size)};
    memcpy(message + 1, bytes + at + 3, body_size);
    if (inbox_is_well_formed(message, message->size))
      process_tree_take(message, tree);
    free(message);
    at += 3 + body_size;
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  static struct cell cells[CHANNEL_CELLS];
  static const enum kind kinds[] = {KIND_CPU, KIND_HEAP, KIND_BLOCK, KIND_HOLDERS};
  struct process_tree *tree = process_tree_create(&(struct process_tree_options){
      .kinds = 1U << KIND_CPU | KINDS_IN_CELLS, .sampling.keeps_time = true, .cells = cells});
  take_all(tree, bytes, size);
  process_tree_end(tree, 0, 0);
  for (size_t i = 0; i < COUNT_OF(kinds); i++)
    if (harvest_complete(process_tree_harvest(tree, kinds[i]), NULL) < 0)
      abort();
  process_tree_free(tree);
  return 0;
}
