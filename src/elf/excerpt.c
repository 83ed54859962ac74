#include "elf/excerpt.h"

#include "base/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_PIECES = 256 };

static bool is_named(const struct elf_image *image, const Elf64_Shdr *section, const char *start) {
  return section->sh_name + strlen(start) <= image->section_names_size &&
         memcmp(image->section_names + section->sh_name, start, strlen(start)) == 0;
}

static bool is_dwarf(const struct elf_image *image, const Elf64_Shdr *section) {
  return is_named(image, section, ".debug_") || is_named(image, section, ".zdebug_");
}

/* Code and data are most of a file, and no name depends on them. */
static bool gives_names(const struct elf_image *image, const Elf64_Shdr *section) {
  if (section->sh_type != SHT_PROGBITS)
    return section->sh_type != SHT_NOBITS;
  return is_named(image, section, ".eh_frame") || is_named(image, section, ".plt") ||
         is_named(image, section, ".gnu_debug");
}

struct plan {
  struct elf_piece pieces[MOST_PIECES];
  size_t count;
  uint64_t bytes;
  bool has_dwarf;
};

/* A piece that follows the last one closely joins it. */
static void plan_add(struct plan *plan, const struct elf_source *source, uint64_t offset,
                     uint64_t size) {
  enum { MOST_GAP = 64 };
  if (size == 0 || !elf_source_holds(source, offset, size) || plan->count == MOST_PIECES)
    return;
  struct elf_piece *last = &plan->pieces[plan->count - (plan->count > 0)];
  const uint64_t gap = offset - (last->offset + last->size);
  if (plan->count > 0 && gap <= MOST_GAP)
    last->size += size += gap;
  else
    plan->pieces[plan->count++] = (struct elf_piece){offset, size, NULL};
  plan->bytes += size;
}

static void plan_make(struct plan *plan, const struct elf_image *image,
                      const struct elf_source *source, const Elf64_Ehdr *header, bool with_dwarf) {
  plan->count = plan->bytes = plan->has_dwarf = 0;
  plan->pieces[0] = (struct elf_piece){0, 0, NULL};
  plan_add(plan, source, header->e_shoff, image->section_count * sizeof(Elf64_Shdr));
  plan_add(plan, source, 0, sizeof *header);
  plan_add(plan, source, header->e_phoff, image->segment_count * sizeof(Elf64_Phdr));
  for (size_t i = 0; i < image->section_count; i++) {
    const Elf64_Shdr *section = &image->sections[i];
    const bool takes_dwarf = with_dwarf && is_dwarf(image, section);
    plan->has_dwarf |= takes_dwarf;
    if (takes_dwarf || gives_names(image, section))
      plan_add(plan, source, section->sh_offset, section->sh_size);
  }
  for (size_t i = 0; i < image->segment_count; i++)
    if (image->segments[i].p_type == PT_NOTE)
      plan_add(plan, source, image->segments[i].p_offset, image->segments[i].p_filesz);
}

struct elf_excerpt *elf_excerpt_create(const struct elf_image *image,
                                       const struct elf_source *source, size_t most,
                                       size_t most_with_dwarf) {
  struct plan plan;
  Elf64_Ehdr header;
  if (!elf_source_read(source, 0, &header, sizeof header))
    return NULL;
  plan_make(&plan, image, source, &header, true);
  if (plan.bytes > MIN(most, most_with_dwarf))
    plan_make(&plan, image, source, &header, false);
  const size_t head_bytes = sizeof(struct elf_excerpt) + plan.count * sizeof(struct elf_piece);
  struct elf_excerpt *excerpt = plan.bytes <= most ? memory_alloc(head_bytes + plan.bytes) : NULL;
  if (excerpt == NULL)
    return NULL;
  excerpt->source = (struct elf_source){
      .pieces = excerpt->pieces, .piece_count = plan.count, .fd = -1, .size = source->size};
  excerpt->bytes = head_bytes + plan.bytes;
  excerpt->has_dwarf = plan.has_dwarf;
  uint8_t *room = (uint8_t *)excerpt + head_bytes;
  for (size_t i = 0; i < plan.count; room += plan.pieces[i++].size) {
    excerpt->pieces[i] = (struct elf_piece){plan.pieces[i].offset, plan.pieces[i].size, room};
    if (!elf_source_read(source, plan.pieces[i].offset, room, plan.pieces[i].size)) {
      memory_free(excerpt);
      return NULL;
    }
  }
  return excerpt;
}

int elf_excerpt_open(const struct elf_excerpt *excerpt) {
  const int fd = memfd_create("cpuprof-excerpt", MFD_CLOEXEC);
  bool is_whole = fd >= 0 && ftruncate(fd, (off_t)excerpt->source.size) == 0;
  for (size_t i = 0; i < excerpt->source.piece_count && is_whole; i++) {
    const struct elf_piece *piece = &excerpt->pieces[i];
    is_whole = pwrite(fd, piece->bytes, piece->size, (off_t)piece->offset) == (ssize_t)piece->size;
  }
  if (fd >= 0 && !is_whole)
    close(fd);
  return is_whole ? fd : -1;
}
