#include "unwind/copy/file_rules.h"

#include "base/hash.h"
#include "base/memory.h"
#include "elf/debug_file.h"
#include "elf/go_file.h"
#include "elf/section.h"
#include "signal/go_table.h"
#include "signal/stubs.h"

#include <unistd.h>

enum { CACHE_SIZE = 1 << 13 };

struct kept_rule {
  uint64_t address_plus_one;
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

static void load_from_debug_file(struct file_rules *rules, struct cfi *cfi) {
  struct buffer path = {0};
  struct elf_image image = {0};
  struct stat status;
  const int fd =
      debug_file_open_for(rules->image, rules->source, rules->path, rules->debug_folders, &path);
  buffer_free(&path);
  if (fd < 0)
    return;
  const struct elf_source source =
      elf_source_of_file(fd, fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0);
  if (elf_image_load(&image, &source) == 0)
    frame_table_load_debug(&rules->debug, &image, &source, cfi);
  elf_image_free(&image);
  close(fd);
}

bool file_rules_find_row(struct file_rules *rules, uint64_t address, struct cfi *cfi) {
  if (!rules->has_loaded)
    load(rules, cfi);
  if (file_rules_is_go(rules, address))
    return false;
  if (frame_table_find_row(&rules->eh, address, cfi))
    return true;
  if (!rules->has_loaded_debug) {
    rules->has_loaded_debug = true;
    frame_table_load_debug(&rules->debug, rules->image, rules->source, cfi);
    if (rules->debug.bytes == NULL)
      load_from_debug_file(rules, cfi);
  }
  return frame_table_find_row(&rules->debug, address, cfi);
}

bool file_rules_read_code(const struct file_rules *rules, uint64_t address, void *code,
                          size_t size) {
  uint64_t offset = 0;
  return elf_image_offset(rules->image, address, &offset) &&
         elf_source_read(rules->source, offset, code, size);
}

static struct rule evaluate(struct file_rules *rules, uint64_t address, struct cfi *cfi) {
  if (file_rules_find_row(rules, address, cfi))
    return cfi_rule(cfi);
  if (file_rules_is_go(rules, address))
    return go_table_rule(&rules->go, address);
  uint8_t code[STUB_SIZE];
  return file_rules_read_code(rules, address - address % STUB_SIZE, code, sizeof code)
             ? stub_rule(code, address % STUB_SIZE)
             : (struct rule){.kind = RULE_GUESS};
}

struct rule file_rules_find(struct file_rules *rules, uint64_t address, struct cfi *cfi) {
  if (rules->cache == NULL)
    return evaluate(rules, address, cfi);
  struct kept_rule *kept = &rules->cache[hash_word(address) % CACHE_SIZE];
  if (kept->address_plus_one != address + 1)
    *kept = (struct kept_rule){address + 1, evaluate(rules, address, cfi)};
  return kept->rule;
}
