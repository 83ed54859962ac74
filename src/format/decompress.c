/* Unpacks gzip and zstd. */
#include "format/compress.h"

#include "base/memory.h"

#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#define ZLIB_CONST
#include <zlib.h>
#define ZSTD_STATIC_LINKING_ONLY /* for the custom allocator */
#include <zstd.h>
#include <zstd_errors.h>

enum { OUTPUT_STEP = 256 << 10, GZIP_WRAPPER = 16 /* added to the window bits */ };

static bool is_gzip(const uint8_t *bytes, size_t size) {
  return size >= 2 && bytes[0] == 0x1f && bytes[1] == 0x8b;
}

bool decompress_recognize(const uint8_t *bytes, size_t size) {
  uint32_t magic = 0;
  if (size >= sizeof magic)
    memcpy(&magic, bytes, sizeof magic);
  return is_gzip(bytes, size) || le32toh(magic) == ZSTD_MAGICNUMBER ||
         (le32toh(magic) & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static void *allocate_items(void *unused, uInt count, uInt size) {
  return memory_hook_alloc(unused, (size_t)count * size);
}

/* These two stop early, with no failure, once `out` is past the limit. */
static int gzip_unpack(const uint8_t *bytes, size_t size, size_t limit, struct buffer *out,
                       struct error *error) {
  z_stream stream = {.zalloc = allocate_items, .zfree = memory_hook_free, .next_in = bytes};
  int status = inflateInit2(&stream, MAX_WBITS + GZIP_WRAPPER);
  size_t used = 0;
  while (status == Z_OK && out->size <= limit) {
    stream.next_out = buffer_reserve(out, OUTPUT_STEP);
    stream.avail_out = OUTPUT_STEP;
    stream.avail_in = (uInt)MIN(size - used, UINT_MAX);
    status = stream.next_out != NULL ? inflate(&stream, Z_NO_FLUSH) : Z_MEM_ERROR;
    out->size += OUTPUT_STEP - stream.avail_out;
    used = (size_t)(stream.next_in - bytes);
    if (status == Z_STREAM_END && used < size)
      status = inflateReset(&stream);
  }
  const char *cause = status == Z_BUF_ERROR ? "it is cut short" : stream.msg ?: zError(status);
  inflateEnd(&stream);
  if (status == Z_MEM_ERROR)
    return error_no_memory(error);
  return status == Z_OK || status == Z_STREAM_END
             ? 0
             : error_set(error, EBADMSG, "bad gzip data at byte %zu: %s", used, cause);
}

static int zstd_unpack(const uint8_t *bytes, size_t size, size_t limit, struct buffer *out,
                       struct error *error) {
  ZSTD_DCtx *context =
      ZSTD_createDCtx_advanced((ZSTD_customMem){memory_hook_alloc, memory_hook_free, NULL});
  if (context == NULL)
    return error_no_memory(error);
  ZSTD_inBuffer input = {bytes, size, 0};
  size_t status = 0;
  bool has_more = true;
  while (has_more && out->size <= limit && buffer_reserve(out, OUTPUT_STEP) != NULL) {
    ZSTD_outBuffer output = {out->data + out->size, OUTPUT_STEP, 0};
    status = ZSTD_decompressStream(context, &output, &input);
    out->size += output.pos;
    has_more =
        !ZSTD_isError(status) && (input.pos < size || (status != 0 && output.pos == OUTPUT_STEP));
  }
  ZSTD_freeDCtx(context);
  if (out->failed || ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
    return error_no_memory(error);
  return status == 0 || has_more
             ? 0
             : error_set(error, EBADMSG, "bad zstd data at byte %zu: %s", input.pos,
                         ZSTD_isError(status) ? ZSTD_getErrorName(status) : "it is cut short");
}

int decompress(const uint8_t *bytes, size_t size, unsigned limit_mb, struct buffer *out,
               struct error *error) {
  const size_t limit = (size_t)limit_mb << 20;
  const int result = is_gzip(bytes, size) ? gzip_unpack(bytes, size, limit, out, error)
                                          : zstd_unpack(bytes, size, limit, out, error);
  if (result == 0 && out->size > limit)
    return error_set(error, EFBIG, "it unpacks to more than the limit of %u MB", limit_mb);
  return result;
}
