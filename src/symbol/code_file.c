#include "symbol/code_file.h"

#include "base/memory.h"
#include "elf/debug_file.h"
#include "elf/plt.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { PAGE_MIN_BYTES = 1 << 12, PAGE_MAX_BYTES = 1 << 16, VDSO_STUB_MAX_BYTES = 32 };

/* Takes the user's file at `candidate` if it is the module. Returns 0 or -ENOMEM. */
static int stand_in_try(struct code_file *file, const char *candidate, const char *build_id) {
  if (build_id[0] == '\0' && strcmp(basename(candidate), basename(file->path)) != 0)
    return 0;
  struct binary *binary = binary_create(candidate, build_id, false);
  if (binary == NULL)
    return -ENOMEM;
  const int status = binary_open(binary);
  binary_close(binary);
  file->has_stand_in = status == 0;
  if (status == 0)
    file->binary = binary;
  else
    binary_free(binary);
  return status == -ENOMEM ? status : 0;
}

static int stand_in_find(struct code_file *file, const char *build_id) {
  int status = 0;
  for (const char *rest = file->options->binaries;
       rest != NULL && *rest != '\0' && status == 0 && file->binary == NULL; rest += *rest == ':') {
    const size_t length = strcspn(rest, ":");
    file->text.size = 0;
    buffer_append(&file->text, rest, length);
    const char *candidate = buffer_terminate(&file->text);
    status = candidate != NULL ? stand_in_try(file, candidate, build_id) : -ENOMEM;
    rest += length;
  }
  return status;
}

struct code_file *code_file_create(const char *path, const char *build_id,
                                   const struct symbolizer_options *options) {
  const size_t path_size = strlen(path) + 1;
  struct code_file *file = memory_alloc(sizeof *file + path_size);
  if (file == NULL)
    return NULL;
  memcpy(file->path, path, path_size);
  file->options = options;
  if (stand_in_find(file, build_id) == 0 && file->binary == NULL)
    file->binary = binary_create(path, build_id, options->own_process);
  if (file->binary != NULL)
    return file;
  code_file_free(file);
  return NULL;
}

void code_file_refuse_newer(struct code_file *file, uint64_t time_ns) {
  struct binary *binary = file->binary;
  if (!file->has_stand_in && binary->build_id[0] == '\0' && binary->stamp.modified_ns > time_ns)
    binary->stamp = (struct file_stamp){0};
}

void code_file_free(struct code_file *file) {
  if (file->binary != NULL)
    binary_free(file->binary);
  if (file->debug != NULL)
    binary_free(file->debug);
  mini_debug_free(&file->mini);
  ifunc_choices_free(&file->ifuncs);
  buffer_free(&file->text);
  memory_free(file);
}

/* Searches for the debug file once. The search is repeated only if memory ran out. */
static int debug_search(struct code_file *file) {
  const struct binary *binary = file->binary;
  const char *folders = file->options->debug_folders;
  const struct debug_query by_id = {.build_id = binary->build_id, .folders = folders};
  const int fd = file->is_open ? debug_file_open_for(&binary->image, &binary->source, binary->path,
                                                     folders, &file->text)
                               : debug_file_open(&by_id, &file->text);
  if (fd >= 0) {
    const char *build_id = file->is_open ? binary->image.build_id : binary->build_id;
    file->debug = binary_create((const char *)file->text.data, build_id, false);
    close(fd);
  }
  file->debug_searched = fd == -ENOENT || file->debug != NULL;
  return file->debug_searched ? 0 : -ENOMEM;
}

/* Returns 0, -ENOENT or -ENOMEM. */
static int debug_open(struct code_file *file) {
  if (file->debug_is_open)
    return 0;
  if (!file->debug_searched && debug_search(file) < 0)
    return -ENOMEM;
  const int status = file->debug != NULL ? binary_open(file->debug) : -ENOENT;
  file->debug_is_open = status == 0;
  return status;
}

int code_file_open(struct code_file *file) {
  int status = binary_open(file->binary);
  file->is_open = status == 0;
  if (status == -ENOENT)
    status = debug_open(file);
  return status == -ENOMEM ? status : 0;
}

void code_file_close(struct code_file *file) {
  file->last_bounds = (struct function_bounds){0};
  binary_close(file->binary);
  if (file->debug != NULL)
    binary_close(file->debug);
  file->is_open = false;
  file->debug_is_open = false;
}

/* Finds a mapping's link-time start from a debug file alone. Such a file keeps the addresses of the
 * segments but not their offsets, so this works only if the mapping is the whole of the only
 * segment of code. */
static bool mapping_link_start(const struct elf_image *debug, const struct mapping *mapping,
                               uint64_t *start) {
  const Elf64_Phdr *code = NULL;
  for (size_t i = 0; i < debug->segment_count; i++) {
    if (debug->segments[i].p_type != PT_LOAD || !(debug->segments[i].p_flags & PF_X))
      continue;
    if (code != NULL)
      return false;
    code = &debug->segments[i];
  }
  for (uint64_t page = PAGE_MIN_BYTES; code != NULL && page <= PAGE_MAX_BYTES; page *= 4) {
    *start = code->p_vaddr & -page;
    if (((code->p_vaddr + code->p_memsz + page - 1) & -page) - *start ==
        mapping->limit - mapping->start)
      return true;
  }
  return false;
}

bool code_file_link_address(const struct code_file *file, const struct mapping *mapping,
                            uint64_t address, uint64_t *link_address) {
  if (address < mapping->start || address >= mapping->limit)
    return false;
  const uint64_t into = address - mapping->start;
  const struct elf_image *image = &file->binary->image;
  if (elf_image_address(image, into + mapping->file_offset, link_address))
    return true;
  uint64_t start = 0;
  if (file->binary->has_image || file->debug == NULL ||
      !mapping_link_start(&file->debug->image, mapping, &start))
    return false;
  *link_address = start + into;
  return true;
}

static int symbol_name(struct code_file *file, uint64_t address, const char **name) {
  struct binary *binary = file->binary;
  int status = file->is_open ? binary_symbol(binary, address, name) : -ENOENT;
  if (status != -ENOENT)
    return status;
  status = debug_open(file);
  if (status == 0)
    status = binary_symbol(file->debug, address, name);
  if (status != -ENOENT || !file->is_open)
    return status;
  if (!file->mini_loaded && mini_debug_load(&file->mini, &binary->image, &binary->source) < 0)
    return -ENOMEM;
  file->mini_loaded = true;
  return mini_debug_name(&file->mini, address, name);
}

static int go_name(struct code_file *file, uint64_t address, const char **name) {
  const struct binary *binary = file->binary;
  if (!file->go_searched &&
      go_file_find_table(&binary->image, &binary->source, &file->go, &file->go_offset) == -ENOMEM)
    return -ENOMEM;
  file->go_searched = true;
  const int status =
      go_file_name(&file->go, file->go_offset, &binary->source, address, &file->text);
  *name = (const char *)file->text.data;
  return status;
}

static int plt_name(struct code_file *file, uint64_t address, const char **name) {
  struct buffer *text = &file->text;
  uint64_t resolver = 0;
  int status = plt_target(&file->binary->image, &file->binary->source, address, text, &resolver);
  if (status == 0 && resolver != 0)
    status = symbol_name(file, resolver, name);
  if (status < 0)
    return status;
  if (resolver != 0) {
    text->size = 0;
    buffer_puts(text, *name);
  }
  buffer_puts(text, "@plt");
  *name = buffer_terminate(text);
  return *name != NULL ? 0 : -ENOMEM;
}

static int ifunc_name(struct code_file *file, uint64_t address, const char **name) {
  const struct binary *binary = file->binary;
  if (!file->ifuncs_loaded &&
      ifunc_choices_load(&file->ifuncs, &binary->image, &binary->source) < 0)
    return -ENOMEM;
  file->ifuncs_loaded = true;
  if (file->ifuncs.sorted.count == 0)
    return -ENOENT;
  const int status = ifunc_choices_name(&file->ifuncs, &binary->source,
                                        code_file_function_start(file, address), &file->text);
  *name = (const char *)file->text.data;
  return status;
}

/* Where the code that ends at `limit` jumps with its last instruction, or 0. */
static uint64_t last_jump_target(const struct binary *binary, uint64_t limit) {
  enum { X86_JUMP = 0xe9, ARM_JUMP = 5, ARM_SIGN = 1 << 25 };
  struct __attribute__((packed)) {
    uint8_t opcode;
    int32_t word;
  } code;
  uint64_t offset = 0;
  if (!elf_image_offset(&binary->image, limit - sizeof code, &offset) ||
      !elf_source_read(&binary->source, offset, &code, sizeof code))
    return 0;
  if (binary->image.machine == EM_X86_64)
    return code.opcode == X86_JUMP ? limit + (uint64_t)(int64_t)code.word : 0;
  const int64_t words = ((code.word & (2 * ARM_SIGN - 1)) ^ ARM_SIGN) - ARM_SIGN;
  return (uint32_t)code.word >> 26 == ARM_JUMP ? limit + (uint64_t)(words - 1) * 4 : 0;
}

/* In many kernels an export of the vDSO only jumps to a nameless function that does its work. */
static int vdso_name(struct code_file *file, uint64_t address, const char **name) {
  struct binary *binary = file->binary;
  const uint64_t start = code_file_function_start(file, address);
  struct function_bounds stub;
  for (uint64_t below = UINT64_MAX; below != 0 && binary_function(binary, below - 1, &stub);
       below = stub.start)
    if (stub.limit - stub.start <= VDSO_STUB_MAX_BYTES &&
        last_jump_target(binary, stub.limit) == start)
      return binary_symbol(binary, stub.start, name);
  return -ENOENT;
}

int code_file_name(struct code_file *file, uint64_t address, const char **name) {
  int status = symbol_name(file, address, name);
  if (status == -ENOENT && file->is_open)
    status = go_name(file, address, name);
  if (status != -ENOENT || !file->is_open)
    return status;
  if (binary_is_vdso(file->binary))
    return vdso_name(file, address, name);
  status = plt_name(file, address, name);
  return status == -ENOENT ? ifunc_name(file, address, name) : status;
}

uint64_t code_file_function_start(struct code_file *file, uint64_t address) {
  if (address >= file->last_bounds.start && address < file->last_bounds.limit)
    return file->last_bounds.start;
  struct function_bounds bounds;
  if (!file->is_open || !binary_function(file->binary, address, &bounds))
    return address;
  file->last_bounds = bounds;
  if (address < bounds.limit)
    return bounds.start;
  /* A gap in the vDSO is one routine in assembly. Elsewhere it may hold many functions. */
  return binary_is_vdso(file->binary) ? bounds.limit : address;
}

static bool binary_has_dwarf(const struct binary *binary) {
  return elf_image_section_named(&binary->image, ".debug_info") != NULL ||
         elf_image_section_named(&binary->image, ".zdebug_info") != NULL;
}

int code_file_dwarf_path(struct code_file *file, struct buffer *path) {
  struct binary *holder = file->binary;
  if (!file->is_open || !binary_has_dwarf(holder)) {
    const int status = debug_open(file);
    if (status < 0)
      return status;
    holder = file->debug;
  }
  return binary_has_dwarf(holder) ? binary_path_for_child(holder, path) : -ENOENT;
}
