#include "format/load.h"

#include "base/memory.h"
#include "format/compress.h"
#include "format/encoding.h"
#include "format/legacy/readers.h"
#include "format/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_STEP = 256 << 10 };

/* The first that recognizes the content reads it. Those with no signature stay last. */
static const struct reader_format formats[] = {
    {false, legacy_binary_recognize, legacy_binary_read},
    {true, legacy_text_recognize, legacy_text_read},
    {true, perf_recognize, perf_read},
    {true, folded_recognize, folded_read},
    {false, pprof_recognize, pprof_read},
};

struct loading {
  const char *name;
  struct load_options options;
  struct reader reader;
  struct buffer owned; /* the reader's bytes, unless they are the caller's */
};

static struct loading loading_begin(const char *name, const struct load_options *options) {
  struct loading loading = {.name = name};
  if (options != NULL)
    loading.options = *options;
  loading.options.max_mb = loading.options.max_mb ?: LOAD_MAX_MB;
  if (loading.options.warning != NULL)
    loading.options.warning->text[0] = '\0';
  return loading;
}

/* Frees the earlier form of the bytes, so that no more than two are ever held. */
static void loading_adopt(struct loading *loading, struct buffer bytes) {
  buffer_free(&loading->owned);
  loading->owned = bytes;
  loading->reader.bytes = bytes.data;
  loading->reader.size = bytes.size;
}

static const struct reader_format *format_find(const struct reader *reader, bool is_text) {
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    struct reader lookahead = {.bytes = reader->bytes, .size = reader->size};
    if (formats[i].is_text == is_text && formats[i].recognize(&lookahead))
      return &formats[i];
  }
  return NULL;
}

static int fail_unknown(struct reader *reader) {
  return reader_fail(reader, "it is not in a format that can be read: give pprof, gperftools, "
                             "jemalloc, folded stacks, perf script, .cpuprofile, "
                             "a Chrome trace, speedscope or .firefox.json");
}

static int read_text(struct loading *loading) {
  struct reader *reader = &loading->reader;
  const struct reader_format *format = loading->options.json;
  struct reader lookahead = {.bytes = reader->bytes, .size = reader->size};
  struct text first;
  if (format == NULL || !format->recognize(&lookahead))
    format = format_find(reader, true);
  lookahead = (struct reader){.bytes = reader->bytes, .size = reader->size};
  if (format == NULL && !reader_next_content(&lookahead, &first))
    return reader_fail(reader, "it is empty but for blank lines and comments");
  if (format == NULL && loading->options.json == NULL &&
      (*first.at == '{' || text_equals(first, "[") || text_starts_with(first, "[{")))
    return reader_fail(reader, "only the command reads JSON: use cpuprof convert");
  if (format == NULL)
    return fail_unknown(reader);
  const uint8_t *zero = memchr(reader->bytes, 0, reader->size);
  if (zero != NULL)
    return reader_fail_at(reader, (size_t)(zero - reader->bytes), "the text holds a zero byte");
  return format->read(reader);
}

static int read_unpacked(struct loading *loading) {
  struct reader *reader = &loading->reader;
  if (reader->size == 0)
    return reader_fail(reader, "it is empty");
  const enum encoding encoding = encoding_detect(reader->bytes, reader->size);
  /* A binary CPU profile may follow any amount of text that names its addresses. */
  struct reader lookahead = {.bytes = reader->bytes, .size = reader->size};
  if (encoding == ENCODING_BINARY || legacy_binary_recognize(&lookahead)) {
    const struct reader_format *format = format_find(reader, false);
    if (format != NULL)
      return format->read(reader);
    if (reader->size >= 8 && memcmp(reader->bytes, "PERFILE2", 8) == 0)
      return reader_fail(reader, "it is perf's own data: give the output of perf script");
  } else if (encoding != ENCODING_BYTES) {
    struct buffer text = {0};
    const int result = encoding_convert_utf16(encoding, reader->bytes, reader->size,
                                              loading->options.max_mb, &text, reader->error);
    loading_adopt(loading, text);
    if (result < 0)
      return result;
  }
  if (reader->size >= 3 && memcmp(reader->bytes, "\xef\xbb\xbf", 3) == 0) {
    reader->bytes += 3;
    reader->size -= 3;
  }
  return read_text(loading);
}

static int loading_finish(struct loading *loading, struct profile **out, struct error *error) {
  struct error cause;
  struct reader *reader = &loading->reader;
  reader->error = &cause;
  reader->profile = profile_create();
  const char *stage = "";
  int result = reader->profile != NULL ? 0 : error_no_memory(&cause);
  if (result == 0 && decompress_recognize(reader->bytes, reader->size)) {
    struct buffer plain = {0};
    result = decompress(reader->bytes, reader->size, loading->options.max_mb, &plain, &cause);
    loading_adopt(loading, plain);
    stage = result == 0 ? " (unpacked)" : "";
  }
  if (result == 0)
    result = read_unpacked(loading);
  buffer_free(&loading->owned);
  memory_free(reader->stack.items);
  reader->error = NULL;
  if (result < 0) {
    profile_free(reader->profile);
    return error_set(error, -result, "cannot read %.400s%s: %s", loading->name, stage, cause.text);
  }
  if (reader->skipped_count > 0)
    error_set(loading->options.warning, 0, "%.400s: skipped %zu %s not understood (%sline %zu)",
              loading->name, reader->skipped_count,
              reader->skipped_count == 1 ? "line that was" : "lines that were",
              reader->skipped_count == 1 ? "" : "the first is ", reader->first_skipped_line);
  if (loading->options.pruning != NULL)
    *loading->options.pruning = (struct load_pruning){reader->drop_frames, reader->keep_frames};
  *out = reader->profile;
  return 0;
}

int load_memory(const char *name, const uint8_t *bytes, size_t size,
                const struct load_options *options, struct profile **out, struct error *error) {
  struct loading loading = loading_begin(name, options);
  loading.reader = (struct reader){.bytes = bytes, .size = size};
  return loading_finish(&loading, out, error);
}

int load_read_all(int fd, unsigned limit_mb, struct buffer *bytes) {
  const size_t limit = (size_t)limit_mb << 20;
  struct stat status;
  if (fstat(fd, &status) == 0 && status.st_size > (off_t)limit)
    return -EFBIG;
  while (bytes->size <= limit) {
    uint8_t *room = buffer_reserve(bytes, READ_STEP);
    if (room == NULL)
      return -ENOMEM;
    const ssize_t count = read(fd, room, READ_STEP);
    if (count == 0)
      return 0;
    if (count > 0)
      bytes->size += (size_t)count;
    else if (errno != EINTR)
      return -errno;
  }
  return -EFBIG;
}

int load_descriptor(const char *name, int fd, const struct load_options *options,
                    struct profile **out, struct error *error) {
  struct loading loading = loading_begin(name, options);
  const unsigned max_mb = loading.options.max_mb;
  struct buffer bytes = {0};
  const int result = load_read_all(fd, max_mb, &bytes);
  loading_adopt(&loading, bytes);
  if (result == 0)
    return loading_finish(&loading, out, error);
  buffer_free(&loading.owned);
  if (result == -EFBIG)
    return error_set(error, EFBIG, "cannot read %.400s: it is over the limit of %u MB", name,
                     max_mb);
  return error_system(error, -result, "cannot read %.400s", name);
}

int load_path(const char *path, const struct load_options *options, struct profile **out,
              struct error *error) {
  const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  if (fd < 0)
    return error_system(error, errno, "cannot read %.400s", path);
  const int result = load_descriptor(path, fd, options, out, error);
  close(fd);
  return result;
}

int load_file(const char *path, struct profile **out, struct error *error) {
  return load_path(path, NULL, out, error);
}

int load_bytes(const char *name, const uint8_t *bytes, size_t size, struct profile **out,
               struct error *error) {
  return load_memory(name, bytes, size, NULL, out, error);
}
