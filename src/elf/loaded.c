#include "elf/loaded.h"

#include "base/memory.h"
#include "elf/symbols.h"

#include <string.h>
#include <sys/param.h>

enum { PAGE_MIN_BYTES = 1 << 12, HEADER_SEARCH_BYTES = 1 << 18 };
enum { SEGMENTS_MAX = 64, PIECES_MAX = SEGMENTS_MAX + 8, DYNAMIC_MAX = 1024, BATCH_WORDS = 256 };
enum { SECTION_CODE = 1, SECTION_SYMBOLS, SECTION_STRINGS, SECTION_COUNT };

struct loaded {
  const struct elf_source *memory;
  uint64_t base, bias; /* the address of the header, and what the loader added to each address */
  Elf64_Ehdr header;
  Elf64_Phdr segments[SEGMENTS_MAX];
  struct elf_image image; /* has only those segments */
  Elf64_Shdr sections[SECTION_COUNT];
  struct elf_piece pieces[PIECES_MAX];
  uint64_t addresses[PIECES_MAX]; /* of the pieces in `memory` */
  size_t piece_count, bytes, most;
};

static bool read_linked(const struct loaded *loaded, uint64_t address, void *out, size_t size) {
  return elf_source_read(loaded->memory, loaded->bias + address, out, size);
}

/* Whether the header at `base` is that of a module with this segment of code. */
static bool header_try(struct loaded *loaded, uint64_t code_start, uint64_t code_offset) {
  const Elf64_Ehdr *header = &loaded->header;
  if (!elf_source_read(loaded->memory, loaded->base, &loaded->header, sizeof *header) ||
      memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_phnum > SEGMENTS_MAX ||
      !elf_source_read(loaded->memory, loaded->base + header->e_phoff, loaded->segments,
                       header->e_phnum * sizeof(Elf64_Phdr)))
    return false;
  loaded->image =
      (struct elf_image){.segments = loaded->segments, .segment_count = header->e_phnum};
  uint64_t first = 0;
  if (!elf_image_address(&loaded->image, 0, &first))
    return false;
  loaded->bias = loaded->base - first;
  for (const Elf64_Phdr *at = loaded->segments; at < loaded->segments + header->e_phnum; at++)
    if (at->p_type == PT_LOAD && (at->p_flags & PF_X) != 0 &&
        loaded->bias + at->p_vaddr - at->p_offset == code_start - code_offset)
      return true;
  return false;
}

/* Some linkers put the code further from the header in memory than in the file. */
static bool header_find(struct loaded *loaded, uint64_t code_start, uint64_t code_offset) {
  for (uint64_t gap = 0; gap <= HEADER_SEARCH_BYTES; gap += PAGE_MIN_BYTES) {
    loaded->base = code_start - code_offset - gap;
    if (header_try(loaded, code_start, code_offset))
      return true;
  }
  return false;
}

/* Plans to copy the bytes at a link-time address. Returns their offset in the file, or 0. */
static uint64_t piece_add(struct loaded *loaded, uint64_t address, uint64_t size) {
  uint64_t offset = 0;
  if (size > loaded->most - loaded->bytes || loaded->piece_count == PIECES_MAX ||
      !elf_image_offset(&loaded->image, address, &offset) || offset > UINT32_MAX)
    return 0;
  loaded->addresses[loaded->piece_count] = loaded->bias + address;
  loaded->pieces[loaded->piece_count++] = (struct elf_piece){offset, size, NULL};
  loaded->bytes += size;
  return offset;
}

/* The table states no count. Its last symbol ends the chain that begins at the highest bucket. */
static uint64_t gnu_hash_count(const struct loaded *loaded, uint64_t table) {
  struct {
    uint32_t buckets, first_symbol, filter_words, shift;
  } head;
  uint32_t words[BATCH_WORDS], last = 0;
  if (!read_linked(loaded, table, &head, sizeof head) || head.buckets > ELF_SYMBOLS_MAX)
    return 0;
  const uint64_t buckets = table + sizeof head + head.filter_words * sizeof(uint64_t);
  for (size_t done = 0; done < head.buckets; done += BATCH_WORDS) {
    const size_t count = MIN(head.buckets - done, (size_t)BATCH_WORDS);
    if (!read_linked(loaded, buckets + done * sizeof *words, words, count * sizeof *words))
      return 0;
    for (size_t i = 0; i < count; i++)
      last = MAX(last, words[i]);
  }
  const uint64_t chains = buckets + ((uint64_t)head.buckets - head.first_symbol) * sizeof *words;
  for (uint64_t i = last; last >= head.first_symbol && i < (uint64_t)last + BATCH_WORDS; i++)
    if (read_linked(loaded, chains + i * sizeof *words, words, sizeof *words) && (*words & 1) != 0)
      return i + 1;
  return 0;
}

/* glibc adds the bias to the addresses in the dynamic section, and musl does not. */
static void symbols_plan(struct loaded *loaded, const Elf64_Phdr *dynamic) {
  uint64_t symbols = 0, strings = 0, strings_size = 0, count = 0;
  Elf64_Dyn entry;
  for (size_t i = 0;
       i < DYNAMIC_MAX &&
       read_linked(loaded, dynamic->p_vaddr + i * sizeof entry, &entry, sizeof entry) &&
       entry.d_tag != DT_NULL;
       i++) {
    const uint64_t value = entry.d_un.d_val;
    const uint64_t address = value >= loaded->base ? value - loaded->bias : value;
    uint32_t hash_head[2];
    if (entry.d_tag == DT_SYMTAB)
      symbols = address;
    else if (entry.d_tag == DT_STRTAB)
      strings = address;
    else if (entry.d_tag == DT_STRSZ)
      strings_size = value;
    else if (entry.d_tag == DT_GNU_HASH && count == 0)
      count = gnu_hash_count(loaded, address);
    else if (entry.d_tag == DT_HASH && read_linked(loaded, address, hash_head, sizeof hash_head))
      count = hash_head[1];
  }
  const uint64_t size = count * sizeof(Elf64_Sym);
  const uint64_t symbols_offset = symbols != 0 ? piece_add(loaded, symbols, size) : 0;
  const uint64_t strings_offset =
      symbols_offset != 0 ? piece_add(loaded, strings, strings_size) : 0;
  if (strings_offset == 0)
    return;
  loaded->sections[SECTION_SYMBOLS] = (Elf64_Shdr){.sh_type = SHT_DYNSYM,
                                                   .sh_offset = symbols_offset,
                                                   .sh_size = size,
                                                   .sh_link = SECTION_STRINGS,
                                                   .sh_entsize = sizeof(Elf64_Sym)};
  loaded->sections[SECTION_STRINGS] =
      (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = strings_offset, .sh_size = strings_size};
}

/* Nothing states the size of .eh_frame, but little follows it in its segment. */
static void unwind_tables_plan(struct loaded *loaded, const Elf64_Phdr *index) {
  int32_t distance = 0;
  if (!read_linked(loaded, index->p_vaddr + sizeof distance, &distance, sizeof distance))
    return;
  const uint64_t frames = index->p_vaddr + sizeof distance + (uint64_t)(int64_t)distance;
  const uint64_t start = MIN(frames, index->p_vaddr);
  for (const Elf64_Phdr *at = loaded->segments; at < loaded->segments + loaded->header.e_phnum;
       at++)
    if (at->p_type == PT_LOAD && start - at->p_vaddr < at->p_filesz)
      piece_add(loaded, start, at->p_vaddr + at->p_filesz - start);
}

static void pieces_plan(struct loaded *loaded) {
  const Elf64_Phdr *const end = loaded->segments + loaded->header.e_phnum;
  const uint64_t first = loaded->base - loaded->bias;
  uint64_t low = UINT64_MAX, high = 0;
  piece_add(loaded, first + loaded->header.e_phoff, loaded->header.e_phnum * sizeof *end);
  for (const Elf64_Phdr *at = loaded->segments; at < end; at++) {
    if (at->p_type == PT_NOTE) {
      piece_add(loaded, at->p_vaddr, at->p_filesz);
    } else if (at->p_type == PT_DYNAMIC) {
      symbols_plan(loaded, at);
    } else if (at->p_type == PT_LOAD && (at->p_flags & PF_X) != 0) {
      low = MIN(low, at->p_vaddr);
      high = MAX(high, at->p_vaddr + at->p_memsz);
    }
  }
  for (const Elf64_Phdr *at = loaded->segments; at < end; at++)
    if (at->p_type == PT_GNU_EH_FRAME)
      unwind_tables_plan(loaded, at);
  loaded->sections[SECTION_CODE] = (Elf64_Shdr){.sh_type = SHT_NOBITS,
                                                .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                                .sh_addr = low,
                                                .sh_size = high - low};
}

/* The symbols refer to the file's sections. All that may be code are moved to ours. */
static void symbols_renumber(uint8_t *bytes, size_t size) {
  for (Elf64_Sym symbol; size >= sizeof symbol; bytes += sizeof symbol, size -= sizeof symbol) {
    memcpy(&symbol, bytes, sizeof symbol);
    const unsigned type = ELF64_ST_TYPE(symbol.st_info);
    const bool is_code = symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS &&
                         (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE);
    symbol.st_shndx = is_code ? SECTION_CODE : SHN_UNDEF;
    memcpy(bytes, &symbol, sizeof symbol);
  }
}

/* The first two pieces are the header and the section headers, which go after all the rest. */
static struct elf_excerpt *excerpt_fill(struct loaded *loaded) {
  Elf64_Ehdr *header = &loaded->header;
  header->e_shoff = sizeof *header;
  for (size_t i = 0; i < loaded->piece_count; i++)
    header->e_shoff = MAX(header->e_shoff, loaded->pieces[i].offset + loaded->pieces[i].size);
  header->e_shentsize = sizeof(Elf64_Shdr);
  header->e_shnum = SECTION_COUNT;
  header->e_shstrndx = SHN_UNDEF;
  const size_t count = loaded->piece_count + 2;
  const size_t head_bytes = sizeof(struct elf_excerpt) + count * sizeof(struct elf_piece);
  const size_t bytes = head_bytes + sizeof *header + sizeof loaded->sections + loaded->bytes;
  struct elf_excerpt *excerpt = bytes <= loaded->most ? memory_alloc(bytes) : NULL;
  if (excerpt == NULL)
    return NULL;
  excerpt->bytes = bytes;
  excerpt->source = (struct elf_source){.pieces = excerpt->pieces,
                                        .piece_count = count,
                                        .fd = -1,
                                        .size = header->e_shoff + sizeof loaded->sections};
  uint8_t *room = (uint8_t *)excerpt + head_bytes;
  excerpt->pieces[0] = (struct elf_piece){0, sizeof *header, room};
  room = mempcpy(room, header, sizeof *header);
  excerpt->pieces[1] = (struct elf_piece){header->e_shoff, sizeof loaded->sections, room};
  room = mempcpy(room, loaded->sections, sizeof loaded->sections);
  for (size_t i = 0; i < loaded->piece_count; room += loaded->pieces[i++].size) {
    const struct elf_piece piece = {loaded->pieces[i].offset, loaded->pieces[i].size, room};
    if (!elf_source_read(loaded->memory, loaded->addresses[i], room, piece.size)) {
      memory_free(excerpt);
      return NULL;
    }
    if (piece.offset == loaded->sections[SECTION_SYMBOLS].sh_offset)
      symbols_renumber(room, piece.size);
    excerpt->pieces[i + 2] = piece;
  }
  return excerpt;
}

struct elf_excerpt *elf_loaded_copy(const struct elf_source *memory, uint64_t code_start,
                                    uint64_t code_offset, size_t most) {
  struct loaded *loaded = memory_alloc(sizeof *loaded);
  struct elf_excerpt *excerpt = NULL;
  if (loaded == NULL)
    return NULL;
  loaded->memory = memory;
  loaded->most = most;
  if (header_find(loaded, code_start, code_offset)) {
    pieces_plan(loaded);
    excerpt = excerpt_fill(loaded);
  }
  memory_free(loaded);
  return excerpt;
}
