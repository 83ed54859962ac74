#include "elf/source.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

bool elf_source_open(struct elf_source *source, const char *path, int flags, struct stat *status) {
  /* Checks the type before opening, since merely opening a device or a FIFO has effects. The flags
   * below limit the harm if one is swapped in after stat. */
  if (stat(path, status) != 0 || !S_ISREG(status->st_mode))
    return false;
  const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);
  if (fd < 0)
    return false;
  if (fstat(fd, status) != 0 || !S_ISREG(status->st_mode)) {
    close(fd);
    return false;
  }
  *source = elf_source_of_file(fd, (uint64_t)status->st_size);
  return true;
}

struct elf_source elf_source_of_vdso(void) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
  if (header == NULL)
    return elf_source_of_memory(NULL, 0);
  /* The kernel maps the whole file, which ends with the section headers. */
  return elf_source_of_memory(header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr));
}

bool elf_source_read(const struct elf_source *source, uint64_t offset, void *out, size_t size) {
  if (!elf_source_holds(source, offset, size))
    return false;
  if (source->bytes != NULL) {
    memcpy(out, source->bytes + offset, size);
    return true;
  }
  for (size_t i = 0; i < source->piece_count; i++) {
    const struct elf_piece *piece = &source->pieces[i];
    if (offset >= piece->offset && offset + size <= piece->offset + piece->size) {
      memcpy(out, piece->bytes + (offset - piece->offset), size);
      return true;
    }
  }
  for (size_t done = 0; done < size;) {
    const ssize_t got = pread(source->fd, (char *)out + done, size - done, (off_t)(offset + done));
    if (got > 0)
      done += (size_t)got;
    else if (got == 0 || errno != EINTR)
      return false;
  }
  return true;
}
