/* glibc exports its count of threads for debuggers from 2.34 on. Before that they read it from the
 * symbol table of libpthread's file, which distributions keep for that purpose. So do we. */
#include "compat/libc.h"

#include "elf/image.h"

#include <link.h>
#include <string.h>

static const char NAME[] = "__nptl_nthreads";

/* Its link-time address, or 0. */
static uint64_t search_table(const struct elf_image *image, const struct elf_source *source) {
  const Elf64_Shdr *table = elf_image_section_of_type(image, SHT_SYMTAB);
  if (table == NULL || table->sh_link >= image->section_count)
    return 0;
  Elf64_Sym batch[128];
  char name[sizeof NAME];
  for (uint64_t done = 0; done < table->sh_size; done += sizeof batch) {
    const size_t size = table->sh_size - done < sizeof batch ? table->sh_size - done : sizeof batch;
    if (!elf_source_read(source, table->sh_offset + done, batch, size))
      return 0;
    for (const Elf64_Sym *symbol = batch; symbol < batch + size / sizeof *batch; symbol++)
      if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_size == sizeof(unsigned) &&
          elf_source_read(source, image->sections[table->sh_link].sh_offset + symbol->st_name, name,
                          sizeof name) &&
          memcmp(name, NAME, sizeof name) == 0)
        return symbol->st_value;
  }
  return 0;
}

/* An upgrade may have replaced the file. The first page has the headers and the build id. */
static bool is_loaded_at(const struct elf_source *source, uintptr_t start) {
  char page[4096];
  return start != 0 && elf_source_read(source, 0, page, sizeof page) &&
         memcmp(page, (const void *)start, sizeof page) == 0;
}

static uintptr_t search_file(const struct link_map *map) {
  struct elf_source source;
  struct elf_image image;
  uint64_t address = 0;
  if (!elf_source_open(&source, map->l_name, 0, &(struct stat){0}))
    return 0;
  if (is_loaded_at(&source, map->l_addr) && elf_image_load(&image, &source) == 0) {
    address = search_table(&image, &source);
    elf_image_free(&image);
  }
  close(source.fd);
  return address != 0 ? map->l_addr + address : 0;
}

_Atomic unsigned *compat_find_thread_count(void) {
  void *count = dlvsym(RTLD_DEFAULT, NAME, "GLIBC_PRIVATE");
  /* A function that only libpthread has, and that nobody wraps. */
  const void *inside = count == NULL ? dlsym(RTLD_DEFAULT, "__pthread_get_minstack") : NULL;
  const struct link_map *map = NULL;
  if (inside != NULL && dladdr1(inside, &(Dl_info){0}, (void **)&map, RTLD_DL_LINKMAP) != 0)
    count = (void *)search_file(map);
  return count;
}
