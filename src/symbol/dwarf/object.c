#include "symbol/dwarf/object.h"

#include "elf/section.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
  ZDEBUG_HEADER_BYTES = 12,
};

static const uint64_t INFLATED_MAX_BYTES = UINT64_C(1) << 32;

static const char *const SECTION_NAMES[SECTION_COUNT] = {
    [SECTION_INFO] = "debug_info",
    [SECTION_ABBREV] = "debug_abbrev",
    [SECTION_STR] = "debug_str",
    [SECTION_STR_OFFSETS] = "debug_str_offsets",
    [SECTION_LINE] = "debug_line",
    [SECTION_LINE_STR] = "debug_line_str",
    [SECTION_ADDR] = "debug_addr",
    [SECTION_RANGES] = "debug_ranges",
    [SECTION_RNGLISTS] = "debug_rnglists",
    [SECTION_ARANGES] = "debug_aranges",
    [SECTION_CU_INDEX] = "debug_cu_index",
    [SECTION_SUP] = "debug_sup",
    [SECTION_ALTLINK] = "gnu_debugaltlink",
};

static int file_map(const char *path, struct bytes *file) {
  /* Paths come from the DWARF, and may name a pipe or a device. */
  struct stat status;
  if (stat(path, &status))
    return -errno;
  if (!S_ISREG(status.st_mode) || !status.st_size)
    return -ENOEXEC;
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0)
    return -errno;
  size_t size = (size_t)status.st_size;
  void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
  int result = data == MAP_FAILED ? -errno : 0;
  close(fd);
  if (!result)
    *file = (struct bytes){data, size};
  return result;
}

/* Of several with one name the last counts: gcc puts type units in sections before it. */
static void section_note(struct object *object, const Elf64_Shdr *header, const char *name,
                         bool split) {
  if (!name || name[0] != '.' || header->sh_type == SHT_NOBITS)
    return;
  bool zdebug = name[1] == 'z';
  name += zdebug ? 2 : 1;
  for (size_t i = 0; i < SECTION_COUNT; i++) {
    size_t length = strlen(SECTION_NAMES[i]);
    const char *suffix = split && i != SECTION_CU_INDEX ? ".dwo" : "";
    if (!strncmp(name, SECTION_NAMES[i], length) && !strcmp(name + length, suffix))
      object->sections[i] = (struct object_section){.header = header, .zdebug = zdebug};
  }
}

static void sections_find(struct object *object, bool split) {
  const struct elf_image *image = &object->image;
  struct cursor field = cursor_at(object->file, offsetof(Elf64_Ehdr, e_shstrndx));
  uint64_t index = cursor_number(&field, 2);
  if (index == SHN_XINDEX && image->section_count)
    index = image->sections[0].sh_link;
  if (index >= image->section_count)
    return;
  struct bytes names =
      bytes_slice(object->file, image->sections[index].sh_offset, image->sections[index].sh_size);

  object->code_start = UINT64_MAX;
  for (size_t i = 0; i < image->section_count; i++) {
    const Elf64_Shdr *header = &image->sections[i];
    section_note(object, header, bytes_string(names, header->sh_name), split);
    if (!(header->sh_flags & SHF_EXECINSTR))
      continue;
    if (header->sh_addr < object->code_start)
      object->code_start = header->sh_addr;
    if (header->sh_addr + header->sh_size > object->code_end)
      object->code_end = header->sh_addr + header->sh_size;
  }
}

int object_open(struct object *object, const char *path, bool split) {
  *object = (struct object){0};
  int result = file_map(path, &object->file);
  if (result)
    return result;
  struct elf_source source = elf_source_of_memory(object->file.data, object->file.size);
  result = elf_image_load(&object->image, &source);
  if (result)
    object_close(object);
  else
    sections_find(object, split);
  return result;
}

void object_close(struct object *object) {
  for (size_t i = 0; i < SECTION_COUNT; i++)
    if (object->sections[i].inflated)
      free(object->sections[i].bytes.data);
  if (object->file.data)
    munmap(object->file.data, object->file.size);
  elf_image_free(&object->image);
  *object = (struct object){0};
}

void object_release_pages(const struct object *object) {
  if (object->file.data)
    madvise(object->file.data, object->file.size, MADV_DONTNEED);
}

static struct bytes bytes_inflate(struct bytes stored, size_t header_size, uint64_t method,
                                  uint64_t size) {
  if (stored.size <= header_size || !size || size > INFLATED_MAX_BYTES)
    return (struct bytes){0};
  uint8_t *data = malloc(size);
  if (data && elf_inflate(method, stored.data + header_size, stored.size - header_size, data, size))
    return (struct bytes){data, size};
  free(data);
  return (struct bytes){0};
}

static void section_load(const struct object *object, struct object_section *section) {
  const Elf64_Shdr *header = section->header;
  struct bytes stored = bytes_slice(object->file, header->sh_offset, header->sh_size);
  struct cursor cursor = cursor_at(stored, 0);
  section->loaded = true;
  section->inflated = section->zdebug || header->sh_flags & SHF_COMPRESSED;
  if (!section->inflated) {
    section->bytes = stored;
    return;
  }
  uint64_t method = cursor_number(&cursor, 4);
  if (section->zdebug) {
    uint64_t size = __builtin_bswap64(cursor_number(&cursor, 8));
    section->bytes = bytes_inflate(stored, ZDEBUG_HEADER_BYTES, ELFCOMPRESS_ZLIB, size);
  } else {
    cursor.offset = offsetof(Elf64_Chdr, ch_size);
    section->bytes = bytes_inflate(stored, sizeof(Elf64_Chdr), method, cursor_number(&cursor, 8));
  }
}

struct bytes object_section(struct object *object, enum section section) {
  struct object_section *found = &object->sections[section];
  if (found->header && !found->loaded)
    section_load(object, found);
  return found->bytes;
}
