#include "elf/program.h"

#include "base/syscall.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>

enum { HEAD_BYTES = 1024 };

union head {
  Elf64_Ehdr elf;
  char text[HEAD_BYTES];
};

static long read_at(long fd, union head *head, uint64_t offset) {
  const long size =
      machine_syscall(SYS_pread64, fd, (long)head->text, sizeof head->text - 1, (long)offset);
  head->text[size > 0 ? size : 0] = '\0';
  return size;
}

long program_open(int folder, const char *path) {
  return machine_syscall(SYS_openat, folder, (long)path,
                         O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0);
}

bool program_is_glibcs_loader(const char *path) {
  return strstr(path, "ld-linux") != NULL || strstr(path, "/ld.so") != NULL;
}

/* Linkers list the libraries first. */
static bool needs_no_library(long fd, union head *head, uint64_t dynamic_offset) {
  const long size = read_at(fd, head, dynamic_offset);
  Elf64_Dyn entry;
  for (long at = 0; at + (long)sizeof entry <= size; at += (long)sizeof entry) {
    memcpy(&entry, head->text + at, sizeof entry);
    if (entry.d_tag == DT_NEEDED || entry.d_tag == DT_NULL)
      return entry.d_tag == DT_NULL;
  }
  return false;
}

/* A pure Go program that is position-independent has glibc's loader, but no libc. */
static bool elf_is_foreign(long fd, union head *head, size_t size) {
  const Elf64_Ehdr elf = head->elf;
  Elf64_Phdr segment, loader = {.p_type = PT_NULL}, dynamic = {.p_type = PT_NULL};
  if (elf.e_ident[EI_CLASS] != ELFCLASS64 || elf.e_phoff > size)
    return false;
  for (size_t i = 0; i < elf.e_phnum && elf.e_phoff + (i + 1) * sizeof segment <= size; i++) {
    memcpy(&segment, head->text + elf.e_phoff + i * sizeof segment, sizeof segment);
    if (segment.p_type == PT_INTERP || segment.p_type == PT_DYNAMIC)
      *(segment.p_type == PT_INTERP ? &loader : &dynamic) = segment;
  }
  if (loader.p_type == PT_NULL)
    return true;
  const bool is_in_head = loader.p_offset < size && loader.p_filesz <= size - loader.p_offset;
  if (!is_in_head)
    read_at(fd, head, loader.p_offset);
  return !program_is_glibcs_loader(head->text + (is_in_head ? loader.p_offset : 0)) ||
         (dynamic.p_type != PT_NULL && needs_no_library(fd, head, dynamic.p_offset));
}

bool program_is_foreign(long fd) {
  union head head;
  long size = read_at(fd, &head, 0);
  if (size > 2 && memcmp(head.text, "#!", 2) == 0) {
    char *interpreter = head.text + 2 + strspn(head.text + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    machine_syscall(SYS_close, fd, 0, 0, 0);
    fd = program_open(AT_FDCWD, interpreter);
    size = read_at(fd, &head, 0);
  }
  const bool is_foreign = size >= (long)sizeof head.elf &&
                          memcmp(head.text, ELFMAG, SELFMAG) == 0 &&
                          elf_is_foreign(fd, &head, (size_t)size);
  machine_syscall(SYS_close, fd, 0, 0, 0);
  return is_foreign;
}
