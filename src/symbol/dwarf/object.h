/* An ELF file with DWARF in it. A section is mapped or inflated when it is first asked for. */
#ifndef CPUPROF_SYMBOL_DWARF_OBJECT_H
#define CPUPROF_SYMBOL_DWARF_OBJECT_H

#include "elf/image.h"
#include "symbol/dwarf/cursor.h"

enum section {
  SECTION_INFO,
  SECTION_ABBREV,
  SECTION_STR,
  SECTION_STR_OFFSETS,
  SECTION_LINE,
  SECTION_LINE_STR,
  SECTION_ADDR,
  SECTION_RANGES,
  SECTION_RNGLISTS,
  SECTION_ARANGES,
  SECTION_CU_INDEX,
  SECTION_SUP,
  SECTION_ALTLINK,
  SECTION_COUNT,
};

struct object_section {
  const Elf64_Shdr *header; /* NULL if the file has none */
  struct bytes bytes;
  bool zdebug, loaded, inflated;
};

/* Zero is closed. */
struct object {
  struct bytes file;
  struct elf_image image;
  struct object_section sections[SECTION_COUNT];
  uint64_t code_start, code_end;
};

/* Takes the .dwo sections if `split`, else the ordinary ones. Returns 0 or a negative errno. */
int object_open(struct object *object, const char *path, bool split);
void object_close(struct object *object);

/* Empty if missing or damaged. The bytes are a private copy, and last until the object closes. */
struct bytes object_section(struct object *object, enum section section);

/* Gives the file's pages back to the system; they return when touched, without any changes. */
void object_release_pages(const struct object *object);

/* Linkers leave the DWARF of discarded code in place, with addresses such as 0, 1 or -1. */
static inline bool object_has_code_at(const struct object *object, uint64_t address) {
  return address && address >= object->code_start && address < object->code_end;
}

#endif
