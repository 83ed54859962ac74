/* Reads any bytes as an ELF file, and asks for names all over it.
 *
 * Sources: src/base/array.c src/base/buffer.c src/base/memory.c src/base/lock.c
 * Sources: src/elf/debug_file.c src/elf/excerpt.c src/elf/function_bounds.c
 * Sources: src/elf/ifunc.c src/elf/image.c src/elf/loaded.c
 * Sources: src/elf/mini_debug.c src/elf/plt.c src/elf/source.c src/elf/symbols.c */
#include "base/memory.h"
#include "elf/debug_file.h"
#include "elf/excerpt.h"
#include "elf/function_bounds.h"
#include "elf/ifunc.h"
#include "elf/loaded.h"
#include "elf/mini_debug.h"
#include "elf/plt.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SECTIONS_PROBED = 40 };

struct subject {
  struct elf_source source;
  struct elf_image image;
  struct elf_symbols symbols;
  struct function_index functions;
  struct mini_debug mini;
  struct ifunc_choices ifuncs;
  struct buffer text;
};

static void require(bool condition) {
  if (!condition)
    abort();
}

static void address_probe(struct subject *subject, uint64_t address) {
  const char *name = NULL;
  if (elf_symbols_name(&subject->symbols, &subject->source, address, &name) == 0)
    require(strlen(name) != 0);
  if (mini_debug_name(&subject->mini, address, &name) == 0)
    require(strlen(name) != 0);
  if (ifunc_choices_name(&subject->ifuncs, &subject->source, address, &subject->text) == 0)
    require(subject->text.size != 0);
  struct function_bounds bounds;
  if (function_bounds_find(&subject->functions, &subject->image, &subject->source, address,
                           &bounds))
    require(bounds.start <= address);
  uint64_t resolver = 0;
  if (plt_target(&subject->image, &subject->source, address, &subject->text, &resolver) == 0)
    require(resolver != 0 || strlen((const char *)subject->text.data) == subject->text.size);
}

/* Whatever an excerpt gives is what the file had there. */
static void excerpt_probe(const struct subject *subject) {
  const struct elf_source *file = &subject->source;
  struct elf_excerpt *excerpt = elf_excerpt_create(&subject->image, file, 1 << 20, 1 << 12);
  uint8_t bytes[16];
  for (uint64_t at = 0; excerpt != NULL && at < file->size; at += file->size / 16 + 1)
    require(!elf_source_read(&excerpt->source, at, bytes, sizeof bytes) ||
            memcmp(bytes, file->bytes + at, sizeof bytes) == 0);
  memory_free(excerpt);
}

/* A file is much like the memory of a process that has loaded it at address 0. */
static void loaded_probe(const struct subject *subject) {
  enum { MOST_BYTES = 1 << 16 };
  struct elf_excerpt *excerpt = elf_loaded_copy(&subject->source, 0, 0, MOST_BYTES);
  struct elf_image image = {0};
  struct elf_symbols symbols = {0};
  require(excerpt == NULL || excerpt->bytes <= MOST_BYTES);
  if (excerpt != NULL && elf_image_load(&image, &excerpt->source) == 0)
    require(elf_symbols_load(&symbols, &image, &excerpt->source) == 0);
  elf_symbols_free(&symbols);
  elf_image_free(&image);
  memory_free(excerpt);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct subject subject = {.source = elf_source_of_memory(data, size)};
  const struct elf_image *image = &subject.image;
  if (elf_image_load(&subject.image, &subject.source) < 0)
    return 0;
  require(elf_symbols_load(&subject.symbols, image, &subject.source) == 0);
  require(mini_debug_load(&subject.mini, image, &subject.source) == 0);
  require(ifunc_choices_load(&subject.ifuncs, image, &subject.source) == 0);
  for (size_t i = 0; i < image->section_count && i < SECTIONS_PROBED; i++) {
    address_probe(&subject, image->sections[i].sh_addr + image->sections[i].sh_size / 2);
    address_probe(&subject, image->sections[i].sh_addr + image->sections[i].sh_size - 1);
  }
  excerpt_probe(&subject);
  loaded_probe(&subject);
  uint64_t address = 0;
  if (elf_image_address(image, size / 3, &address))
    address_probe(&subject, address);
  const int fd = debug_file_open_for(image, &subject.source, "subject", NULL, &subject.text);
  if (fd >= 0)
    close(fd);
  buffer_free(&subject.text);
  ifunc_choices_free(&subject.ifuncs);
  mini_debug_free(&subject.mini);
  elf_symbols_free(&subject.symbols);
  function_index_free(&subject.functions);
  elf_image_free(&subject.image);
  return 0;
}
