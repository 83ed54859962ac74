#include "elf/section.h"

#include "base/memory.h"

#include <string.h>
#include <zlib.h>
#define ZSTD_STATIC_LINKING_ONLY /* for the custom allocator */
#include <zstd.h>

enum { COMPRESSED_BY_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which an older elf.h lacks */

void *elf_bytes_read(const struct elf_source *source, uint64_t offset, uint64_t size) {
  void *bytes = size - 1 < ELF_TABLE_MAX_BYTES && elf_source_holds(source, offset, size)
                    ? memory_alloc(size)
                    : NULL;
  if (bytes == NULL || elf_source_read(source, offset, bytes, size))
    return bytes;
  memory_free(bytes);
  return NULL;
}

static void *zlib_alloc(void *context, unsigned count, unsigned size) {
  return memory_hook_alloc(context, (size_t)count * size);
}

/* The libraries' one-call forms would use malloc, which the collector must not. */
bool elf_inflate(uint64_t method, const void *packed, size_t packed_size, void *bytes,
                 size_t size) {
  if (method == COMPRESSED_BY_ZSTD) {
    ZSTD_DCtx *context =
        ZSTD_createDCtx_advanced((ZSTD_customMem){memory_hook_alloc, memory_hook_free, NULL});
    const bool is_whole =
        context != NULL && ZSTD_decompressDCtx(context, bytes, size, packed, packed_size) == size;
    ZSTD_freeDCtx(context);
    return is_whole;
  }
  z_stream stream = {.next_in = (Bytef *)packed,
                     .avail_in = (uInt)packed_size,
                     .next_out = bytes,
                     .avail_out = (uInt)size,
                     .zalloc = zlib_alloc,
                     .zfree = memory_hook_free};
  if (method != ELFCOMPRESS_ZLIB || inflateInit(&stream) != Z_OK)
    return false;
  const bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.total_out == size;
  inflateEnd(&stream);
  return is_whole;
}

void *elf_section_read(const struct elf_source *source, const Elf64_Shdr *section, uint64_t *size) {
  uint8_t *stored = elf_bytes_read(source, section->sh_offset, section->sh_size);
  *size = section->sh_size;
  if (stored == NULL || (section->sh_flags & SHF_COMPRESSED) == 0)
    return stored;
  Elf64_Chdr header = {0};
  if (section->sh_size > sizeof header)
    memcpy(&header, stored, sizeof header);
  uint8_t *bytes = header.ch_size - 1 < ELF_TABLE_MAX_BYTES ? memory_alloc(header.ch_size) : NULL;
  if (bytes != NULL && !elf_inflate(header.ch_type, stored + sizeof header,
                                    section->sh_size - sizeof header, bytes, header.ch_size)) {
    memory_free(bytes);
    bytes = NULL;
  }
  memory_free(stored);
  *size = header.ch_size;
  return bytes;
}
