#include "elf/symbols.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

enum {
  BATCH_SYMBOLS = 1024,
  SIZE_BITS = 28,
  SIZE_LIMIT = (1 << SIZE_BITS) - 1,
  NESTED_MAX = 256, /* symbols passed over in search of one that encloses them */
  ALIASES_MAX = 32, /* names compared; folded code can have thousands */
};

struct elf_symbol {
  uint64_t start; /* first, as the key of searches */
  uint32_t name;
  uint32_t size : SIZE_BITS; /* of a label: to the end of its section */
  uint32_t is_label : 1;     /* it states no size */
  uint32_t is_ifunc : 1;
  uint32_t is_local : 1;
  uint32_t is_dynamic : 1;
};

/* The bytes from a symbol to the end of its section; 0 unless it lies in code. */
static uint64_t symbol_room(const struct elf_image *image, const Elf64_Sym *raw) {
  if (raw->st_shndx == SHN_XINDEX)
    return ELF64_ST_TYPE(raw->st_info) == STT_FUNC ? raw->st_size : 0;
  if (raw->st_shndx == SHN_UNDEF || raw->st_shndx >= SHN_LORESERVE ||
      raw->st_shndx >= image->section_count)
    return 0;
  const Elf64_Shdr *section = &image->sections[raw->st_shndx];
  const uint64_t into = raw->st_value - section->sh_addr;
  return (section->sh_flags & SHF_EXECINSTR) && into < section->sh_size ? section->sh_size - into
                                                                        : 0;
}

/* Adds a symbol to the index, in which the caller has reserved room. */
static void symbol_add(struct elf_symbols *symbols, const struct elf_image *image,
                       const Elf64_Sym *raw, bool is_dynamic) {
  const unsigned type = ELF64_ST_TYPE(raw->st_info);
  const uint64_t room = symbol_room(image, raw);
  if (room == 0 || raw->st_name == 0 || type == STT_SECTION)
    return;

  const uint64_t size = raw->st_size != 0 ? MIN(raw->st_size, room) : room;
  const bool is_local = ELF64_ST_BIND(raw->st_info) == STB_LOCAL;
  symbols->sorted.items[symbols->sorted.count++] = (struct elf_symbol){
      .start = raw->st_value,
      .name = raw->st_name,
      .size = MIN(size, (uint64_t)SIZE_LIMIT) & SIZE_LIMIT,
      .is_label = raw->st_size == 0,
      .is_ifunc = type == STT_GNU_IFUNC,
      .is_local = is_local,
      .is_dynamic = is_dynamic,
  };
  if (is_local && type == STT_FUNC && !is_dynamic)
    symbols->complete = true;
}

static bool table_load(struct elf_symbols *symbols, const struct elf_image *image,
                       const struct elf_source *source, uint32_t type) {
  const Elf64_Shdr *table = elf_image_section_of_type(image, type);
  if (table == NULL || table->sh_entsize != sizeof(Elf64_Sym) ||
      table->sh_link >= image->section_count ||
      image->sections[table->sh_link].sh_type != SHT_STRTAB ||
      !elf_source_holds(source, table->sh_offset, table->sh_size) ||
      table->sh_size / sizeof(Elf64_Sym) > ELF_SYMBOLS_MAX)
    return true;
  const bool is_dynamic = type == SHT_DYNSYM;
  symbols->strings[is_dynamic] = image->sections[table->sh_link];

  const size_t total = table->sh_size / sizeof(Elf64_Sym);
  if (!ARRAY_RESERVE(&symbols->sorted, total))
    return false;
  Elf64_Sym *batch = memory_alloc(BATCH_SYMBOLS * sizeof *batch);
  if (batch == NULL)
    return false;
  for (size_t done = 0; done < total; done += BATCH_SYMBOLS) {
    const size_t count = MIN(total - done, (size_t)BATCH_SYMBOLS);
    if (!elf_source_read(source, table->sh_offset + done * sizeof *batch, batch,
                         count * sizeof *batch)) {
      symbols->complete = false;
      break;
    }
    for (size_t i = 0; i < count; i++)
      symbol_add(symbols, image, &batch[i], is_dynamic);
  }
  memory_free(batch);
  return true;
}

/* One stable pass of a radix sort, by the byte of `start` at `shift`. */
static void symbols_distribute(const struct elf_symbol *from, struct elf_symbol *to, size_t count,
                               unsigned shift) {
  uint32_t next[UINT8_MAX + 2] = {0};
  for (size_t i = 0; i < count; i++)
    next[(uint8_t)(from[i].start >> shift) + 1]++;
  for (size_t digit = 1; digit < COUNT_OF(next); digit++)
    next[digit] += next[digit - 1];
  for (size_t i = 0; i < count; i++)
    to[next[(uint8_t)(from[i].start >> shift)]++] = from[i];
}

/* Sorts by address with a radix sort. Comparisons would be most of the cost of loading a large
 * library. */
static bool symbols_sort(struct elf_symbols *symbols) {
  const size_t count = symbols->sorted.count;
  if (count == 0)
    return true;
  struct elf_symbol *spare = memory_alloc(count * sizeof *spare);
  if (spare == NULL)
    return false;
  struct elf_symbol *items = symbols->sorted.items;
  uint64_t varying = 0;
  for (size_t i = 0; i < count; i++)
    varying |= items[i].start ^ items[0].start;
  for (unsigned shift = 0; shift < 64 && varying >> shift != 0; shift += 16) {
    symbols_distribute(items, spare, count, shift);
    symbols_distribute(spare, items, count, shift + 8);
  }
  memory_free(spare);
  return true;
}

int elf_symbols_load(struct elf_symbols *symbols, const struct elf_image *image,
                     const struct elf_source *source) {
  *symbols = (struct elf_symbols){0};
  if (table_load(symbols, image, source, SHT_SYMTAB) &&
      (symbols->complete || table_load(symbols, image, source, SHT_DYNSYM)) &&
      symbols_sort(symbols))
    return 0;
  elf_symbols_free(symbols);
  return -ENOMEM;
}

void elf_symbols_free(struct elf_symbols *symbols) {
  memory_free(symbols->sorted.items);
  buffer_free(&symbols->name);
  buffer_free(&symbols->alias);
  *symbols = (struct elf_symbols){0};
}

/* Finds the innermost symbol that covers an address (the last, if there are several), or NULL. A
 * symbol with a size is preferred to a label. A label counts only if no symbol lies between it and
 * the address, and no symbol at its own address has a size. */
static const struct elf_symbol *symbol_find(const struct elf_symbols *symbols, uint64_t address) {
  const size_t end = array_count_up_to(symbols->sorted.items, symbols->sorted.count,
                                       sizeof(struct elf_symbol), address);
  if (end == 0)
    return NULL;
  const struct elf_symbol *nearest = &symbols->sorted.items[end - 1];
  bool nearest_has_size = false;
  for (size_t back = 0; back < MIN(end, (size_t)NESTED_MAX); back++) {
    const struct elf_symbol *symbol = nearest - back;
    if (symbol->is_label)
      continue;
    if (address - symbol->start < symbol->size)
      return symbol;
    nearest_has_size |= symbol->start == nearest->start;
  }
  const uint64_t reach = symbols->complete ? nearest->size : 1;
  return !nearest_has_size && address - nearest->start < reach ? nearest : NULL;
}

/* Reads a symbol's name into `alias`. */
static int alias_read(struct elf_symbols *symbols, const struct elf_source *source,
                      const struct elf_symbol *symbol) {
  struct buffer *alias = &symbols->alias;
  const int status =
      elf_string_read(source, &symbols->strings[symbol->is_dynamic], symbol->name, alias);
  if (status < 0)
    return status;
  char *text = (char *)alias->data;
  alias->size = strcspn(text, "@");
  text[alias->size] = '\0';
  /* Assemblers leave labels such as aarch64's $x, which name no function. */
  const bool is_nameless = symbol->is_label && (text[0] == '$' || text[0] == '.');
  return alias->size == 0 || is_nameless ? -ENOENT : 0;
}

/* Ranks one of several names for an address; the lowest rank is shown. An IFUNC's name comes last,
 * as its address is really that of its resolver. Among the others, exported names come first, then
 * those with fewer underscores in front, then short ones. */
static uint64_t alias_rank(const struct elf_symbol *symbol, const struct buffer *name) {
  return (uint64_t)symbol->is_ifunc << 63 | (uint64_t)symbol->is_local << 62 |
         (uint64_t)strspn((const char *)name->data, "_") << 32 | name->size;
}

int elf_symbols_name(struct elf_symbols *symbols, const struct elf_source *source, uint64_t address,
                     const char **name) {
  const struct elf_symbol *last = symbol_find(symbols, address);
  if (last == NULL)
    return -ENOENT;
  *name = (const char *)symbols->name.data;
  if (last == symbols->named && address >= symbols->named_start && address < symbols->named_limit)
    return 0;
  symbols->named = NULL;
  symbols->named_start = address;
  symbols->named_limit = UINT64_MAX;
  const size_t count = MIN((size_t)(last - symbols->sorted.items) + 1, (size_t)ALIASES_MAX);
  uint64_t best_rank = UINT64_MAX;
  for (size_t back = 0; back < count && (last - back)->start == last->start; back++) {
    const struct elf_symbol *symbol = last - back;
    if (address - symbol->start >= symbol->size)
      continue;
    symbols->named_limit = MIN(symbols->named_limit, symbol->start + symbol->size);
    const int status = alias_read(symbols, source, symbol);
    if (status == -ENOMEM)
      return status;
    if (status < 0)
      continue;
    const uint64_t rank = alias_rank(symbol, &symbols->alias);
    if (rank < best_rank || (rank == best_rank && memcmp(symbols->alias.data, symbols->name.data,
                                                         symbols->name.size) < 0)) {
      const struct buffer beaten = symbols->name;
      symbols->name = symbols->alias;
      symbols->alias = beaten;
      best_rank = rank;
    }
  }
  if (best_rank == UINT64_MAX)
    return -ENOENT;
  symbols->named = last;
  *name = (const char *)symbols->name.data;
  return 0;
}

uint64_t elf_symbols_start(const struct elf_symbols *symbols, uint64_t address) {
  const size_t count = array_count_up_to(symbols->sorted.items, symbols->sorted.count,
                                         sizeof(struct elf_symbol), address);
  return count > 0 ? symbols->sorted.items[count - 1].start : address;
}
