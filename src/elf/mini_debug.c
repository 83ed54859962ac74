#include "elf/mini_debug.h"

#include "base/memory.h"

#include <errno.h>
#include <lzma.h>
#include <sys/param.h>

/* The strongest preset of xz needs 65 MiB, of which a small file touches little. */
enum { DECODER_MAX_BYTES = 80 << 20, INPUT_STEP_BYTES = 4096, OUTPUT_STEP_BYTES = 1 << 16 };

static void *decoder_alloc(void *context, size_t count, size_t size) {
  size_t total = 0;
  return __builtin_mul_overflow(count, size, &total) ? NULL : memory_hook_alloc(context, total);
}

static int section_unpack(const Elf64_Shdr *section, const struct elf_source *source,
                          struct buffer *bytes) {
  static const lzma_allocator allocator = {.alloc = decoder_alloc, .free = memory_hook_free};
  lzma_stream stream = {.allocator = &allocator};
  uint8_t input[INPUT_STEP_BYTES];
  lzma_ret result = lzma_stream_decoder(&stream, DECODER_MAX_BYTES, 0);
  while (result == LZMA_OK && bytes->size < MINI_DEBUG_MAX_BYTES) {
    if (stream.avail_in == 0) {
      stream.next_in = input;
      stream.avail_in = MIN(section->sh_size - stream.total_in, sizeof input);
      if (!elf_source_read(source, section->sh_offset + stream.total_in, input, stream.avail_in))
        break;
    }
    stream.next_out = buffer_reserve(bytes, OUTPUT_STEP_BYTES);
    stream.avail_out = OUTPUT_STEP_BYTES;
    result = stream.next_out != NULL ? lzma_code(&stream, LZMA_RUN) : LZMA_MEM_ERROR;
    bytes->size = stream.total_out;
  }
  lzma_end(&stream);
  if (result == LZMA_MEM_ERROR)
    return -ENOMEM;
  return result == LZMA_STREAM_END ? 0 : -ENOEXEC;
}

int mini_debug_load(struct mini_debug *mini, const struct elf_image *image,
                    const struct elf_source *source) {
  *mini = (struct mini_debug){0};
  const Elf64_Shdr *section = elf_image_section_named(image, ".gnu_debugdata");
  if (section == NULL || section->sh_size > MINI_DEBUG_MAX_BYTES)
    return 0;
  struct elf_image inner = {0};
  int status = section_unpack(section, source, &mini->bytes);
  const struct elf_source unpacked = elf_source_of_memory(mini->bytes.data, mini->bytes.size);
  if (status == 0)
    status = elf_image_load(&inner, &unpacked);
  if (status == 0)
    status = elf_symbols_load(&mini->symbols, &inner, &unpacked);
  elf_image_free(&inner);
  if (status < 0)
    mini_debug_free(mini);
  /* MiniDebugInfo lists only some functions, so a symbol without a size may not cover the code
   * after it. */
  mini->symbols.complete = false;
  return status == -ENOMEM ? status : 0;
}

void mini_debug_free(struct mini_debug *mini) {
  buffer_free(&mini->bytes);
  elf_symbols_free(&mini->symbols);
}

int mini_debug_name(struct mini_debug *mini, uint64_t address, const char **name) {
  const struct elf_source unpacked = elf_source_of_memory(mini->bytes.data, mini->bytes.size);
  return elf_symbols_name(&mini->symbols, &unpacked, address, name);
}
