#include "unwind/file_tables.h"

#include "base/bulky.h"
#include "base/memory.h"
#include "signal/code_map.h"
#include "signal/go_table.h"
#include "unwind/frame_table.h"
#include "unwind/modules.h"

#include <string.h>
#include <unistd.h>

/* The memory is the host's. */
enum { MOST_BYTES = 32 << 20 };
/* Compiled code has an entry for each few hundred bytes. Start-up code brings a few of its own. */
enum { SPARSE_BYTES_PER_ENTRY = 8 << 10, STARTUP_ENTRIES = 4 };

static const struct module_tables no_tables;

static bool is_file_of(const struct module *module, const struct elf_image *image,
                       const struct elf_source *source) {
  uint32_t fingerprint;
  return strcmp(image->build_id, module->build_id) == 0 &&
         (!module->has_weak_fingerprint || module->is_permanent ||
          (elf_source_read(source, offsetof(Elf64_Ehdr, e_shoff), &fingerprint,
                           sizeof fingerprint) &&
           fingerprint == module->fingerprint));
}

static bool find_bias(const struct module *module, const struct elf_image *image, uintptr_t *bias) {
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *at = &image->segments[i];
    *bias = module->text_start - (at->p_vaddr & ~(MACHINE_PAGE - 1));
    if (at->p_type == PT_LOAD && (at->p_flags & PF_X) != 0)
      return true;
  }
  return false;
}

static const struct module_tables *read_tables(const struct module *module,
                                               const struct elf_image *image,
                                               const struct elf_source *source,
                                               const char *folders) {
  static struct cfi cfi BULKY;
  static uint64_t used_bytes;
  struct module_tables tables = {.bias = 0};
  if (!is_file_of(module, image, source) || !find_bias(module, image, &tables.bias))
    return &no_tables;
  if (module->cfi_header == 0)
    frame_table_load_eh(&tables.eh, image, source, &cfi);
  frame_table_load_debug(&tables.debug, image, source, module_path(module), folders, &cfi);
  const uint64_t size = tables.eh.size + tables.debug.size;
  struct module_tables *kept =
      size > 0 && used_bytes + size <= MOST_BYTES ? memory_alloc(sizeof *kept) : NULL;
  if (kept == NULL) {
    frame_table_free(&tables.eh);
    frame_table_free(&tables.debug);
    return &no_tables;
  }
  used_bytes += size;
  *kept = tables;
  return kept;
}

static void give_tables(struct module *module, const char *folders) {
  const struct module_tables *tables = &no_tables;
  struct elf_source source;
  struct elf_image image;
  struct stat status;
  if (elf_source_open(&source, module_path(module), 0, &status)) {
    if (elf_image_load(&image, &source) == 0)
      tables = read_tables(module, &image, &source, folders);
    elf_image_free(&image);
    close(source.fd);
  }
  atomic_store_explicit(&module->tables, tables, memory_order_release);
  if (tables != &no_tables)
    code_map_forget_guesses();
}

void file_tables_serve(const char *debug_folders) {
  if (!atomic_exchange_explicit(&code_map.wants_tables, false, memory_order_relaxed))
    return;
  for (size_t id = 1; id <= module_count(); id++) {
    struct module *module = (struct module *)module_by_id(id);
    if (module != NULL && atomic_load_explicit(&module->wants_tables, memory_order_relaxed) &&
        atomic_load_explicit(&module->tables, memory_order_relaxed) == NULL)
      give_tables(module, debug_folders);
  }
}

/* .eh_frame_hdr has its count of entries in its third word. */
void file_tables_prepare(const char *debug_folders) {
  struct module *program = (struct module *)module_main();
  if (program == NULL || go_table.text != 0)
    return;
  const uint32_t count = program->cfi_header != 0 ? ((const uint32_t *)program->cfi_header)[2] : 0;
  if (count < STARTUP_ENTRIES + (program->text_end - program->text_start) / SPARSE_BYTES_PER_ENTRY)
    give_tables(program, debug_folders);
}
