#include "format/compress.h"

#include "base/memory.h"
#include "format/pprof_writer.h"

#include <errno.h>
#include <limits.h>
#include <sys/param.h>

#define ZLIB_CONST
#include <zlib.h>
#define ZSTD_STATIC_LINKING_ONLY /* for the custom allocator */
#include <zstd.h>
#include <zstd_errors.h>

enum {
  STORED_MAX = UINT8_MAX, /* up to this size, compressing costs more than it saves */
  GZIP_MIN_WINDOW_BITS = 10,
  GZIP_WRAPPER = 16, /* added to the window bits */
  OUTPUT_STEP = 16384,
};

/* RFC 8878's single-segment frame with a one-byte size, and one final raw block. */
static void zstd_store(const struct buffer *plain, struct buffer *out) {
  const uint8_t size = (uint8_t)plain->size;
  const uint8_t header[] = {0x28,
                            0xb5,
                            0x2f,
                            0xfd, /* the magic number */
                            0x20,
                            size,
                            (uint8_t)(size << 3 | 1),
                            (uint8_t)(size >> 5),
                            0};
  buffer_append(out, header, sizeof header);
  buffer_append(out, plain->data, size);
}

static void *gzip_allocate(void *unused, uInt count, uInt size) {
  return memory_hook_alloc(unused, (size_t)count * size);
}

static uInt at_most_uint(size_t size) { return size < UINT_MAX ? (uInt)size : UINT_MAX; }

static int gzip_begin(z_stream *stream, size_t plain_size, int level) {
  int window_bits = GZIP_MIN_WINDOW_BITS;
  while (window_bits < MAX_WBITS && (size_t)2 << window_bits < plain_size)
    window_bits++;
  const int memory_level = window_bits - 7; /* a hash table of as many entries as the window */
  *stream = (z_stream){.zalloc = gzip_allocate, .zfree = memory_hook_free};
  return deflateInit2(stream, level, Z_DEFLATED, window_bits + GZIP_WRAPPER, memory_level,
                      Z_DEFAULT_STRATEGY);
}

/* Returns zlib's status. */
static int gzip_feed(z_stream *stream, const struct buffer *plain, bool is_last,
                     struct buffer *out) {
  int status = plain->failed ? Z_MEM_ERROR : Z_OK;
  stream->next_in = plain->data;
  for (size_t left = plain->size; status == Z_OK && (is_last || left > 0);) {
    stream->next_out = buffer_reserve(out, OUTPUT_STEP);
    if (stream->next_out == NULL)
      return Z_MEM_ERROR;
    const uInt offered = at_most_uint(left);
    stream->avail_out = OUTPUT_STEP;
    stream->avail_in = offered;
    status = deflate(stream, is_last && offered == left ? Z_FINISH : Z_NO_FLUSH);
    left -= offered - stream->avail_in;
    out->size += OUTPUT_STEP - stream->avail_out;
  }
  return status;
}

static int gzip_end(z_stream *stream, int status, struct error *error) {
  deflateEnd(stream);
  if (status == Z_MEM_ERROR)
    return error_no_memory(error);
  return status == Z_STREAM_END ? 0 : error_set(error, EIO, "zlib failed: %s", zError(status));
}

static int gzip_compress(const struct buffer *plain, int level, struct buffer *out,
                         struct error *error) {
  z_stream stream;
  const int status = gzip_begin(&stream, plain->size, level);
  return gzip_end(&stream, status == Z_OK ? gzip_feed(&stream, plain, true, out) : status, error);
}

static int zstd_compress(const struct buffer *plain, struct buffer *out, struct error *error) {
  const size_t capacity = ZSTD_compressBound(plain->size);
  uint8_t *room = buffer_reserve(out, capacity);
  if (room == NULL)
    return error_no_memory(error);
  ZSTD_CCtx *context =
      ZSTD_createCCtx_advanced((ZSTD_customMem){memory_hook_alloc, memory_hook_free, NULL});
  if (context == NULL)
    return error_no_memory(error);
  const size_t size = ZSTD_compressCCtx(context, room, capacity, plain->data, plain->size, 1);
  ZSTD_freeCCtx(context);
  if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation)
    return error_no_memory(error);
  if (ZSTD_isError(size))
    return error_set(error, EIO, "zstd failed: %s", ZSTD_getErrorName(size));
  out->size += size;
  return 0;
}

static int append(enum format format, bool is_cheap, const struct buffer *plain, struct buffer *out,
                  struct error *error) {
  const bool is_small = plain->size <= STORED_MAX;
  const size_t old_size = out->size;
  int result = 0;
  if (plain->failed)
    return error_no_memory(error);
  if (format != FORMAT_PPROF_ZSTD)
    result =
        gzip_compress(plain, is_small || is_cheap ? Z_NO_COMPRESSION : Z_BEST_SPEED, out, error);
  else if (is_small)
    zstd_store(plain, out);
  else
    result = zstd_compress(plain, out, error);
  if (result == 0 && out->failed)
    result = error_no_memory(error);
  if (result < 0)
    out->size = old_size;
  return result;
}

int compress_append(enum format format, const struct buffer *plain, struct buffer *out,
                    struct error *error) {
  return append(format, false, plain, out, error);
}

int compress_append_cheaply(enum format format, const struct buffer *plain, struct buffer *out,
                            struct error *error) {
  return append(format, true, plain, out, error);
}

/* Empties `plain`, and fills it again. Returns whether there may be more. */
static bool next_piece(const struct profile *profile, struct pprof_cursor *written,
                       struct buffer *plain) {
  plain->size = 0;
  return pprof_write_piece(profile, written, PPROF_PIECE_BYTES, plain);
}

/* `plain` has the first piece. They all go into one member, as some viewers read only the first. */
static int gzip_pieces(const struct profile *profile, struct pprof_cursor *written,
                       struct buffer *plain, struct buffer *out, struct error *error) {
  z_stream stream;
  int status = gzip_begin(&stream, plain->size, Z_BEST_SPEED);
  for (bool has_more = true; status == Z_OK;) {
    status = gzip_feed(&stream, plain, !has_more, out);
    has_more = has_more && next_piece(profile, written, plain);
  }
  return gzip_end(&stream, status, error);
}

int compress_profile(enum format format, const struct profile *profile, bool is_cheap,
                     struct buffer *out, struct error *error) {
  const size_t old_size = out->size;
  struct pprof_cursor written = {0};
  struct buffer plain = {0};
  bool has_more = next_piece(profile, &written, &plain);
  int result;
  if (has_more && format != FORMAT_PPROF_ZSTD) {
    result = gzip_pieces(profile, &written, &plain, out, error);
  } else {
    while ((result = append(format, is_cheap, &plain, out, error)) == 0 && has_more)
      has_more = next_piece(profile, &written, &plain);
  }
  pprof_samples_end(&written.samples);
  buffer_free(&plain);
  if (result < 0)
    out->size = old_size;
  return result;
}
