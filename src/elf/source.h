/* The bytes of an ELF image, in a file or in memory. Every read is checked against its size. */
#ifndef CPUPROF_ELF_SOURCE_H
#define CPUPROF_ELF_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

struct elf_piece {
  uint64_t offset, size;
  const uint8_t *bytes;
};

/* It has bytes, or pieces, or else a descriptor. It owns none of them. */
struct elf_source {
  const uint8_t *bytes;
  const struct elf_piece *pieces;
  size_t piece_count;
  int fd;
  uint64_t size;
};

static inline struct elf_source elf_source_of_file(int fd, uint64_t size) {
  return (struct elf_source){.fd = fd, .size = size};
}

static inline struct elf_source elf_source_of_memory(const void *bytes, size_t size) {
  return (struct elf_source){.bytes = bytes, .fd = -1, .size = size};
}

/* Opens `path` if it is a regular file, with `flags` added. The caller closes source->fd. */
bool elf_source_open(struct elf_source *source, const char *path, int flags, struct stat *status);

/* This process's vDSO; empty if it has none. */
struct elf_source elf_source_of_vdso(void);

static inline bool elf_source_holds(const struct elf_source *source, uint64_t offset,
                                    uint64_t size) {
  return offset <= source->size && size <= source->size - offset;
}

/* False unless all `size` bytes were read. */
bool elf_source_read(const struct elf_source *source, uint64_t offset, void *out, size_t size);

#endif
