#include "unwind/copy/file_rules.h"

#include "base/hash.h"
#include "base/memory.h"
#include "elf/go_file.h"
#include "elf/section.h"
#include "signal/go_table.h"
#include "signal/stubs.h"
#include "unwind/frame_table.h"

#include <sys/param.h>

enum { CACHE_SIZE = 1 << 13 };

struct kept_rule {
  uint64_t key; /* 0 if it is empty */
  struct rule rule;
};

void file_rules_free(struct file_rules *rules) {
  memory_free((void *)rules->go.bytes);
  frame_table_free(&rules->eh);
  frame_table_free(&rules->debug);
  memory_free(rules->cache);
}

static void load(struct file_rules *rules, struct cfi *cfi) {
  uint64_t offset = 0;
  rules->has_loaded = true;
  rules->cache = memory_alloc(CACHE_SIZE * sizeof *rules->cache);
  frame_table_load_eh(&rules->eh, rules->image, rules->source, cfi);
  if (go_file_find_table(rules->image, rules->source, &rules->go, &offset) == 0)
    rules->go.bytes = elf_bytes_read(rules->source, offset, rules->go.size);
  if (rules->go.bytes == NULL)
    rules->go = (struct go_table){.text = 0};
}

bool file_rules_find_entry(struct file_rules *rules, uint64_t address, struct cfi *cfi) {
  if (!rules->has_loaded)
    load(rules, cfi);
  if (file_rules_is_go(rules, address))
    return false;
  if (cfi_find_row_in(cfi, &rules->eh, address))
    return true;
  if (!rules->has_loaded_debug)
    frame_table_load_debug(&rules->debug, rules->image, rules->source, rules->path,
                           rules->debug_folders, cfi);
  rules->has_loaded_debug = true;
  return cfi_find_row_in(cfi, &rules->debug, address);
}

static size_t fetch_code(void *rules, uint8_t *buffer, uintptr_t address) {
  const struct file_rules *self = rules;
  const struct elf_image *image = self->image;
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *at = &image->segments[i];
    if (at->p_type != PT_LOAD || (at->p_flags & PF_X) == 0 || address - at->p_vaddr >= at->p_filesz)
      continue;
    const size_t size = MIN(at->p_vaddr + at->p_filesz - address, (uint64_t)SPAN_BUFFER_BYTES);
    return elf_source_read(self->source, at->p_offset + (address - at->p_vaddr), buffer, size)
               ? size
               : 0;
  }
  return 0;
}

static struct span *open_code(struct file_rules *rules, struct rule_space *space) {
  space->cfi.span = (struct span){.buffer = space->buffer, .fetch = fetch_code, .context = rules};
  return &space->cfi.span;
}

static bool find_row_in_code(struct file_rules *rules, uint64_t address, struct rule_space *space) {
  open_code(rules, space);
  space->epilogue.is_jit = false;
  return epilogue_find_row(&space->epilogue, &space->cfi, address);
}

struct call_site file_rules_call_before(struct file_rules *rules, uint64_t return_address,
                                        struct rule_space *space) {
  return call_before(open_code(rules, space), return_address);
}

static bool find_checked_entry(struct file_rules *rules, uint64_t address,
                               struct rule_space *space) {
  if (!file_rules_find_entry(rules, address, &space->cfi))
    return false;
  if (epilogue_doubts_row(&space->cfi))
    find_row_in_code(rules, address, space);
  return true;
}

bool file_rules_find_row(struct file_rules *rules, uint64_t address, struct rule_space *space) {
  return find_checked_entry(rules, address, space) ||
         (!file_rules_is_go(rules, address) && find_row_in_code(rules, address, space));
}

bool file_rules_read_code(const struct file_rules *rules, uint64_t address, void *code,
                          size_t size) {
  uint64_t offset = 0;
  return elf_image_offset(rules->image, address, &offset) &&
         elf_source_read(rules->source, offset, code, size);
}

static struct rule evaluate(struct file_rules *rules, uint64_t address, struct rule_space *space) {
  if (find_checked_entry(rules, address, space))
    return cfi_rule(&space->cfi);
  if (file_rules_is_go(rules, address))
    return go_table_rule(&rules->go, address);
  uint8_t code[STUB_SIZE];
  const struct rule rule =
      file_rules_read_code(rules, address - address % STUB_SIZE, code, sizeof code)
          ? stub_rule(code, address % STUB_SIZE)
          : (struct rule){.kind = RULE_GUESS};
  return rule.kind == RULE_GUESS && find_row_in_code(rules, address, space) ? cfi_rule(&space->cfi)
                                                                            : rule;
}

struct rule file_rules_find(struct file_rules *rules, uint64_t address, struct rule_space *space) {
  if (rules->cache == NULL)
    return evaluate(rules, address, space);
  const uint64_t key = 2 * address + 1 + space->epilogue.is_exact;
  struct kept_rule *kept = &rules->cache[hash_word(key) % CACHE_SIZE];
  if (kept->key != key)
    *kept = (struct kept_rule){key, evaluate(rules, address, space)};
  return kept->rule;
}
