/* Reads any bytes as another process's file, and as its stack too, and walks from all over its
 * code.
 *
 * Sources: src/base/array.c src/base/buffer.c src/base/memory.c src/base/lock.c
 * Sources: src/elf/debug_file.c src/elf/go_file.c src/elf/go_layout.c src/elf/image.c
 * Sources: src/elf/section.c src/elf/source.c
 * Sources: src/signal/cfi.c src/signal/cfi_step.c src/signal/go_table.c src/signal/safe_read.c
 * Sources: src/signal/calls.c src/signal/effects.c src/signal/epilogue.c src/signal/x86.c
 * Sources: src/signal/span.c src/signal/stack.c src/signal/step.c src/signal/stubs.c
 * Sources: src/unwind/copy/patterns.c src/unwind/copy/file_rules.c src/unwind/frame_table.c
 * Sources: src/unwind/copy/system_call.c src/unwind/copy/walk.c */
#include "elf/go_file.h"
#include "unwind/copy/system_call.h"

#include <stdlib.h>
#include <string.h>

enum { SP = 1 << 30, STACK_WORDS = 128, STARTS = 24 };

struct loader loader; /* only a walk of our own stack uses it */

static bool find(void *rules, uintptr_t address, struct code_place *place) {
  *place = (struct code_place){rules, address, 1};
  return address < SP;
}

static bool read_word(void *context, uintptr_t address, uintptr_t *word) {
  *word = address;
  return context == NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static struct copy_walk walk;
  const struct elf_source source = elf_source_of_memory(data, size);
  struct elf_image image;
  uintptr_t words[STACK_WORDS];
  if (size < sizeof words || elf_image_load(&image, &source) < 0)
    return 0;
  struct file_rules rules = {.image = &image, .source = &source, .path = "subject"};
  const struct code_finder code = {find, NULL, &rules};
  const Elf64_Shdr *text = elf_image_section_named(&image, ".text");
  const uint64_t first = text != NULL ? text->sh_addr % (SP / 2) : 0;
  for (size_t i = 0; i < STACK_WORDS; i++)
    words[i] =
        (data[size - 1 - i] % 2 ? first : SP) + 4 * (uintptr_t)data[size - 1 - STACK_WORDS - i];
  for (uint64_t i = 0; i < STARTS; i++) {
    struct stack_copy copy = {.bytes = (const uint8_t *)words,
                              .size = sizeof words,
                              .reaches_end = i % 2,
                              .chain = words,
                              .chain_depth = i};
    all_registers_set(&copy.registers, MACHINE_PC, first + 29 * i);
    all_registers_set(&copy.registers, MACHINE_SP, SP);
    all_registers_set(&copy.registers, MACHINE_FP, words[i]);
    copy_walk(&walk, &copy, code);
    if (walk.depth == 0 || walk.depth > WALK_MAX_DEPTH)
      abort();
  }
  const uint64_t root = walk.frames[walk.depth - 1];
  system_call_find(&walk,
                   &(struct still_stack){.words = words,
                                         .low = SP,
                                         .size = sizeof words,
                                         .outer = &root,
                                         .outer_depth = 1,
                                         .root_sp = SP + sizeof words,
                                         .read_word = read_word},
                   code);
  struct go_table table;
  struct buffer name = {0};
  uint64_t offset;
  if (go_file_find_table(&image, &source, &table, &offset) == 0)
    go_file_name(&table, offset, &source, table.text, &name);
  buffer_free(&name);
  file_rules_free(&rules);
  elf_image_free(&image);
  return 0;
}
