#include "source/heap/loaded.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__aarch64__)
enum { BIND_PLT = R_AARCH64_JUMP_SLOT, BIND_GOT = R_AARCH64_GLOB_DAT, BIND_DATA = R_AARCH64_ABS64 };
#else
enum { BIND_PLT = R_X86_64_JUMP_SLOT, BIND_GOT = R_X86_64_GLOB_DAT, BIND_DATA = R_X86_64_64 };
#endif

static const ElfW(Phdr) * segment_at(const struct dl_phdr_info *info, uintptr_t address) {
  for (const ElfW(Phdr) *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++)
    if (at->p_type == PT_LOAD && address - info->dlpi_addr - at->p_vaddr < at->p_memsz)
      return at;
  return NULL;
}

static const ElfW(Phdr) * header_of(const struct dl_phdr_info *info, uint32_t type) {
  for (const ElfW(Phdr) *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++)
    if (at->p_type == type)
      return at;
  return NULL;
}

bool loaded_holds(const struct dl_phdr_info *info, uintptr_t address) {
  return segment_at(info, address) != NULL;
}

/* The loader has added the module's base to these entries, unless they are read-only. */
static const void *table_at(const struct dl_phdr_info *info, uintptr_t address) {
  if (!loaded_holds(info, address))
    address += info->dlpi_addr;
  return loaded_holds(info, address) ? (const void *)address : NULL;
}

struct loaded loaded_read(const struct dl_phdr_info *info) {
  struct loaded module = {.info = *info};
  const ElfW(Phdr) *dynamic = header_of(info, PT_DYNAMIC);
  if (dynamic == NULL)
    return module;
  for (const ElfW(Dyn) *at = (const void *)(info->dlpi_addr + dynamic->p_vaddr);
       at->d_tag != DT_NULL; at++) {
    const uintptr_t value = at->d_un.d_val;
    if (at->d_tag == DT_SYMTAB)
      module.symbols = table_at(info, value);
    else if (at->d_tag == DT_STRTAB)
      module.strings = table_at(info, value);
    else if (at->d_tag == DT_GNU_HASH)
      module.gnu_hash = table_at(info, value);
    else if (at->d_tag == DT_HASH)
      module.old_hash = table_at(info, value);
    else if (at->d_tag == DT_RELA)
      module.eager.items = table_at(info, value);
    else if (at->d_tag == DT_RELASZ)
      module.eager.count = value / sizeof(ElfW(Rela));
    else if (at->d_tag == DT_JMPREL)
      module.plt.items = table_at(info, value);
    else if (at->d_tag == DT_PLTRELSZ)
      module.plt.count = value / sizeof(ElfW(Rela));
  }
  return module.symbols != NULL && module.strings != NULL ? module : (struct loaded){.info = *info};
}

static uintptr_t symbol_match(const struct loaded *module, uint32_t index, const char *name) {
  const ElfW(Sym) *symbol = &module->symbols[index];
  return symbol->st_shndx != SHN_UNDEF && strcmp(module->strings + symbol->st_name, name) == 0
             ? module->info.dlpi_addr + symbol->st_value
             : 0;
}

/* The table has a head of four words, a Bloom filter, the buckets, and a word for each hashed
 * symbol, whose lowest bit ends a bucket. */
static uintptr_t gnu_hash_find(const struct loaded *module, const char *name) {
  const uint32_t *head = module->gnu_hash;
  const uint32_t bucket_count = head[0], first_hashed = head[1];
  const uint32_t *buckets = head + 4 + head[2] * (sizeof(ElfW(Addr)) / sizeof *head);
  uint32_t hash = 5381;
  for (const char *at = name; *at != '\0'; at++)
    hash = hash * 33 + (uint8_t)*at;
  uintptr_t found = 0;
  uint32_t index = bucket_count > 0 ? buckets[hash % bucket_count] : 0;
  for (bool is_last = index == 0; !is_last && found == 0; index++) {
    found = symbol_match(module, index, name);
    is_last = buckets[bucket_count + index - first_hashed] & 1;
  }
  return found;
}

uintptr_t loaded_find(const struct loaded *module, const char *name) {
  if (module->gnu_hash != NULL)
    return gnu_hash_find(module, name);
  uintptr_t found = 0;
  for (uint32_t i = 0; module->old_hash != NULL && i < module->old_hash[1] && found == 0; i++)
    found = symbol_match(module, i, name);
  return found;
}

bool loaded_next_binding(const struct loaded *module, size_t *cursor, struct binding *binding) {
  const size_t eager_count = module->eager.items != NULL ? module->eager.count : 0;
  const size_t count = eager_count + (module->plt.items != NULL ? module->plt.count : 0);
  while (*cursor < count) {
    const size_t i = (*cursor)++;
    const ElfW(Rela) *at =
        i < eager_count ? &module->eager.items[i] : &module->plt.items[i - eager_count];
    const uint32_t type = ELF64_R_TYPE(at->r_info);
    if ((type != BIND_PLT && type != BIND_GOT && type != BIND_DATA) || at->r_addend != 0 ||
        at->r_offset % sizeof(uintptr_t) != 0)
      continue;
    *binding =
        (struct binding){.name = module->strings + module->symbols[ELF64_R_SYM(at->r_info)].st_name,
                         .slot = (uintptr_t *)(module->info.dlpi_addr + at->r_offset),
                         .may_be_lazy = type == BIND_PLT};
    return true;
  }
  return false;
}

/* The loader rounds both ends of the RELRO segment down to a page. */
static bool page_is_relro(const struct dl_phdr_info *info, uintptr_t page, uintptr_t page_bytes) {
  const ElfW(Phdr) *relro = header_of(info, PT_GNU_RELRO);
  if (relro == NULL)
    return false;
  const uintptr_t start = info->dlpi_addr + relro->p_vaddr;
  return page >= (start & -page_bytes) && page < ((start + relro->p_memsz) & -page_bytes);
}

bool loaded_rebind(const struct loaded *module, uintptr_t *slot, uintptr_t address) {
  const ElfW(Phdr) *segment = segment_at(&module->info, (uintptr_t)slot);
  const uintptr_t page_bytes = (uintptr_t)getpagesize(), page = (uintptr_t)slot & -page_bytes;
  const bool is_relro = page_is_relro(&module->info, page, page_bytes);
  if (segment == NULL || (segment->p_flags & (PF_W | PF_X)) != PF_W ||
      (is_relro && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) != 0))
    return false;
  *(volatile uintptr_t *)slot = address;
  if (is_relro)
    mprotect((void *)page, page_bytes, PROT_READ);
  return true;
}
