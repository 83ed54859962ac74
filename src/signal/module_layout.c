/* Reads a module's program headers and path from the memory of this process. */
#include "base/deleted.h"
#include "base/starts_with.h"
#include "signal/machine.h"
#include "signal/module.h"
#include "signal/safe_read.h"

#include <fcntl.h>

enum { MAX_PROGRAM_HEADERS = 64, NAME_STEP_BYTES = 64 };

bool module_read(const struct module_draft *draft, void *to, uintptr_t from, size_t size) {
  return (draft->may_vanish ? safe_read(to, from, size) : safe_read_own(to, from, size)) == size;
}

static void add_segment(struct module *module, const Elf64_Phdr *header, uintptr_t bias) {
  const uintptr_t skew = header->p_vaddr % MACHINE_PAGE;
  const uintptr_t start = bias + header->p_vaddr - skew;
  const uintptr_t limit = (start + skew + header->p_memsz + MACHINE_PAGE - 1) & ~(MACHINE_PAGE - 1);
  if (module->segment_count == 0)
    module->text_start = start;
  module->text_end = limit;
  if (module->segment_count < MODULE_MAX_SEGMENTS)
    module->segments[module->segment_count++] =
        (struct module_segment){start, limit, header->p_offset - skew};
}

static void read_build_id(struct module_draft *draft) {
  const Elf64_Phdr *header = &draft->header;
  const uintptr_t notes = draft->bias + header->p_vaddr;
  const size_t size = header->p_memsz < sizeof draft->text ? header->p_memsz : sizeof draft->text;
  size_t offset = 0;
  const size_t length = module_read(draft, draft->text, notes, size)
                            ? build_id_find(draft->text, size, header->p_align, &offset)
                            : 0;
  build_id_to_hex((const uint8_t *)draft->text + offset, length, draft->module.build_id);
  if (length >= sizeof draft->module.fingerprint) {
    draft->module.fingerprint_address = notes + offset;
    draft->module.has_weak_fingerprint = false;
  }
}

static void note_header(struct module_draft *draft) {
  const Elf64_Phdr *header = &draft->header;
  if (header->p_type == PT_LOAD && (header->p_flags & PF_X) != 0)
    add_segment(&draft->module, header, draft->bias);
  else if (header->p_type == PT_NOTE && draft->module.build_id[0] == '\0')
    read_build_id(draft);
  else if (header->p_type == PT_GNU_EH_FRAME)
    draft->module.cfi_header = draft->bias + header->p_vaddr;
}

static void note_cfi_segment(struct module_draft *draft) {
  const Elf64_Phdr *header = &draft->header;
  const uintptr_t start = draft->bias + header->p_vaddr;
  if (header->p_type == PT_LOAD && (header->p_flags & PF_R) != 0 &&
      draft->module.cfi_header - start < header->p_filesz) {
    draft->module.cfi_low = start;
    draft->module.cfi_high = start + header->p_filesz;
  }
}

static bool read_elf_header(struct module_draft *draft, uintptr_t address) {
  const unsigned char *magic = draft->elf_header.e_ident;
  return module_read(draft, &draft->elf_header, address, sizeof draft->elf_header) &&
         magic[0] == ELFMAG0 && magic[1] == ELFMAG1 && magic[2] == ELFMAG2 && magic[3] == ELFMAG3;
}

bool module_read_layout(struct module_draft *draft, uintptr_t map_start) {
  struct module *module = &draft->module;
  uintptr_t headers = loader.program_headers;
  size_t count = loader.program_header_count;
  module->has_weak_fingerprint = true;
  module->segment_count = module->fingerprint = 0;
  module->cfi_header = module->cfi_low = module->cfi_high = 0;
  module->build_id[0] = '\0';
  if (map_start != 0) {
    /* Where a module has gaps, the loader reports only the segment that was asked for. */
    const uintptr_t start = read_elf_header(draft, map_start) ? map_start : draft->bias;
    if (start != map_start && !read_elf_header(draft, start))
      return false;
    headers = start + draft->elf_header.e_phoff;
    count = draft->elf_header.e_phnum;
    /* Without a build id, the place of the section headers is what changes most between builds. */
    module->fingerprint_address = start + offsetof(Elf64_Ehdr, e_shoff);
  }
  count = count < MAX_PROGRAM_HEADERS ? count : MAX_PROGRAM_HEADERS;
  for (size_t i = 0; i < 2 * count; i++) { /* twice over */
    if (!module_read(draft, &draft->header, headers + i % count * sizeof(Elf64_Phdr),
                     sizeof(Elf64_Phdr)))
      return false;
    if (i < count)
      note_header(draft);
    else
      note_cfi_segment(draft);
  }
  return module->segment_count > 0 &&
         (map_start == 0 || module_read(draft, &module->fingerprint, module->fingerprint_address,
                                        sizeof module->fingerprint));
}

/* Copies a string into draft->text from `at` on, and sets the size of the path. It goes by aligned
 * blocks, which never cross a page. */
static bool append_name(struct module_draft *draft, size_t at, uintptr_t name) {
  for (size_t size; at + NAME_STEP_BYTES <= sizeof draft->text; name += size) {
    size = NAME_STEP_BYTES - name % NAME_STEP_BYTES;
    if (!module_read(draft, draft->text + at, name, size))
      return false;
    for (const size_t end = at + size; at < end; at++) {
      draft->module.path_size = (uint32_t)at + 1;
      if (draft->text[at] == '\0')
        return true;
    }
  }
  return false;
}

static char *put_hex(char *to, uintptr_t number) {
  for (int shift = (63 - __builtin_clzl(number | 1)) & ~3; shift >= 0; shift -= 4)
    *to++ = "0123456789abcdef"[number >> shift & 15];
  return to;
}

/* A relative name was relative to a directory that the host may have left, so ask the kernel. */
static bool read_mapped_path(struct module_draft *draft) {
  static const char folder[] = "/proc/self/map_files/";
  copy_bytes(draft->link, folder, sizeof folder);
  char *end = put_hex(draft->link + sizeof folder - 1, draft->module.segments[0].start);
  *end++ = '-';
  *put_hex(end, draft->module.segments[0].limit) = '\0';
  long length = machine_syscall(SYS_readlinkat, AT_FDCWD, (long)draft->link, (long)draft->text,
                                sizeof draft->text - 1);
  if (length > 0)
    length = (long)deleted_cut(draft->text, (size_t)length);
  draft->text[length > 0 ? length : 0] = '\0';
  draft->module.path_size = (uint32_t)length + 1;
  return length > 0;
}

bool module_read_path(struct module_draft *draft, uintptr_t name) {
  if (!append_name(draft, 0, draft->module.map_start == loader.vdso ? (uintptr_t)"[vdso]" : name))
    return false;
  draft->module.name_hash = 0;
  for (const char *at = draft->text; *at != '\0'; at++)
    draft->module.name_hash = (draft->module.name_hash + (uint8_t)*at) * 0x9e3779b97f4a7c15U;
  /* A path through a descriptor, as for a memfd, means something else to each who follows it. */
  if (starts_with(draft->text, "/proc/") || starts_with(draft->text, "/dev/fd/"))
    return read_mapped_path(draft) || append_name(draft, 0, name);
  if (draft->text[0] == '/' || draft->module.map_start == loader.vdso || read_mapped_path(draft))
    return true;
  /* The size of the working directory includes its terminator, which becomes the slash. */
  const long size = machine_syscall(SYS_getcwd, (long)draft->text, sizeof draft->text, 0, 0);
  if (size > 1)
    draft->text[size - 1] = '/';
  return (size > 1 && append_name(draft, (size_t)size, name)) || append_name(draft, 0, name);
}
