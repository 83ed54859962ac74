#ifndef CPUPROF_UNWIND_COPY_FILE_RULES_H
#define CPUPROF_UNWIND_COPY_FILE_RULES_H
/* The rules for the code in one file, for walks of another process's stacks.
 *
 * They come from the first of these that covers an address: Go's table, .eh_frame, .debug_frame in
 * the file or in its debug file, and the code itself. Each is read when it is first
 * needed. All addresses here are link-time ones. */

#include "elf/go_layout.h"
#include "elf/image.h"
#include "signal/calls.h"
#include "signal/epilogue.h"

/* The owner sets the first four, which must outlast it. The rest begins as zero. */
struct file_rules {
  const struct elf_image *image;
  const struct elf_source *source;
  const char *path, *debug_folders;

  bool has_loaded, has_loaded_debug;
  struct go_table go;
  struct cfi_table eh, debug;
  struct kept_rule *cache;
};

void file_rules_free(struct file_rules *rules);

/* Working space, and the row that was last found. The caller sets epilogue.is_exact. */
struct rule_space {
  struct cfi cfi;
  struct epilogue epilogue;
  uint8_t buffer[SPAN_BUFFER_BYTES];
};

struct rule file_rules_find(struct file_rules *rules, uint64_t address, struct rule_space *space);

/* False if the address has no row. */
bool file_rules_find_row(struct file_rules *rules, uint64_t address, struct rule_space *space);
/* The same from the tables alone, which also give the bounds of the function. */
bool file_rules_find_entry(struct file_rules *rules, uint64_t address, struct cfi *cfi);

struct call_site file_rules_call_before(struct file_rules *rules, uint64_t return_address,
                                        struct rule_space *space);

/* After file_rules_find. */
static inline bool file_rules_is_go(const struct file_rules *rules, uint64_t address) {
  return address >= rules->go.text && address < rules->go.text_end;
}

bool file_rules_read_code(const struct file_rules *rules, uint64_t address, void *code,
                          size_t size);

#endif
