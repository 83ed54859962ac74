/* gperftools' binary CPU format: words of the writer's size and byte order, then text. */
#include "format/legacy/entries.h"
#include "format/legacy/readers.h"

#include <inttypes.h>

enum { HEADER_WORDS = 5, HANDLER_FRAMES_MAX = 2, SHARED_MARGIN = 32 };

struct cpu_file {
  const uint8_t *bytes;
  size_t word_bytes;
  bool is_big_endian, is_java;
  int64_t period_ns;
  size_t first, end, text; /* offsets: of the records, past them, and of the text */
  uint64_t handler_frames[HANDLER_FRAMES_MAX];
  size_t handler_frame_count;
};

/* A record is a count, a depth, and that many addresses. */
enum { WORD_COUNT, WORD_DEPTH, WORD_LEAF };

static uint64_t word_at(const struct cpu_file *file, size_t offset, size_t index) {
  const uint8_t *bytes = file->bytes + offset + index * file->word_bytes;
  uint64_t word = 0;
  for (size_t i = 0; i < file->word_bytes; i++)
    word = word << 8 | bytes[file->is_big_endian ? i : file->word_bytes - 1 - i];
  return word;
}

static size_t record_after(const struct cpu_file *file, size_t offset) {
  return offset + (WORD_LEAF + word_at(file, offset, WORD_DEPTH)) * file->word_bytes;
}

static bool header_parse(const struct reader *reader, struct cpu_file *file) {
  const size_t at = reader->position;
  for (unsigned layout = 0; layout < 4; layout++) {
    *file = (struct cpu_file){
        .bytes = reader->bytes, .word_bytes = layout < 2 ? 8 : 4, .is_big_endian = layout % 2 == 1};
    file->first = at + HEADER_WORDS * file->word_bytes;
    if (file->first > reader->size)
      continue;
    const uint64_t period_us = word_at(file, at, 3);
    if (word_at(file, at, 0) == 0 && word_at(file, at, 1) == 3 && word_at(file, at, 2) <= 1 &&
        period_us > 0 && period_us <= INT64_MAX / 1000 && word_at(file, at, 4) == 0) {
      file->is_java = word_at(file, at, 2) == 1;
      file->period_ns = (int64_t)period_us * 1000;
      return true;
    }
  }
  return false;
}

/* Finds the end of the records. After this, each of them is known to lie within the file. */
static int records_measure(struct reader *reader, struct cpu_file *file) {
  size_t at = file->first;
  for (; at < reader->size; at = record_after(file, at)) {
    const size_t words_left = (reader->size - at) / file->word_bytes;
    if (words_left < WORD_LEAF)
      return reader_fail_at(reader, at, "the file ends within a record");
    const uint64_t count = word_at(file, at, WORD_COUNT), depth = word_at(file, at, WORD_DEPTH);
    if (depth > words_left - WORD_LEAF)
      return reader_fail_at(reader, at,
                            "a record has %" PRIu64 " frames, but the file ends after %zu", depth,
                            words_left - WORD_LEAF);
    if (depth > READER_MAX_DEPTH)
      return reader_fail_at(reader, at, "a stack is deeper than %d frames", READER_MAX_DEPTH);
    if (count > (uint64_t)(INT64_MAX / file->period_ns))
      return reader_fail_at(reader, at, "a count of %" PRIu64 " is too large", count);
    if (count == 0 && depth == 1 && word_at(file, at, WORD_LEAF) == 0)
      break;
  }
  file->end = at;
  file->text = at < reader->size ? record_after(file, at) : at;
  return 0;
}

/* The index of a record's first caller, past the frames of the signal handler. */
static size_t record_first_caller(const struct cpu_file *file, size_t at) {
  const uint64_t depth = word_at(file, at, WORD_DEPTH);
  size_t index = 1;
  for (size_t i = 0; i < file->handler_frame_count; i++)
    index += index < depth && word_at(file, at, WORD_LEAF + index) == file->handler_frames[i];
  return index;
}

/* 0 if there is none. */
static uint64_t record_caller(const struct cpu_file *file, size_t at) {
  const size_t index = record_first_caller(file, at);
  return index < word_at(file, at, WORD_DEPTH) ? word_at(file, at, WORD_LEAF + index) : 0;
}

/* The caller that nearly all records share, or 0. A majority vote finds the only candidate. */
static uint64_t records_shared_caller(const struct cpu_file *file) {
  uint64_t candidate = 0;
  size_t lead = 0, count = 0, sharing = 0;
  for (size_t at = file->first; at < file->end; at = record_after(file, at), count++) {
    const uint64_t caller = record_caller(file, at);
    if (lead == 0)
      candidate = caller;
    lead = caller == candidate ? lead + 1 : lead - 1;
  }
  for (size_t at = file->first; at < file->end; at = record_after(file, at))
    sharing += record_caller(file, at) == candidate;
  return sharing >= count - count / SHARED_MARGIN ? candidate : 0;
}

/* Some unwinders leave the signal handler between the leaf and its caller. A program with one hot
 * call has a shared caller too, so only one in a library that handles the signal counts. */
static void handler_frames_find(const struct addresses *addresses, struct cpu_file *file) {
  while (file->handler_frame_count < HANDLER_FRAMES_MAX) {
    const uint64_t caller = records_shared_caller(file);
    const struct text module = addresses_module(addresses, caller);
    const bool may_be_trampoline = text_starts_with(module, "libc.so") && caller % 16 == 0;
    if (!may_be_trampoline && !text_starts_with(module, "libpthread") &&
        !text_starts_with(module, "libprofiler"))
      return;
    file->handler_frames[file->handler_frame_count++] = caller;
  }
}

static int record_add(struct addresses *addresses, const struct cpu_file *file, size_t at) {
  const uint64_t depth = word_at(file, at, WORD_DEPTH);
  const uint64_t leaf = depth > 0 ? word_at(file, at, WORD_LEAF) : 0;
  int result = depth > 0 ? addresses_push(addresses, leaf) : 0;
  const bool repeats_leaf = !file->is_java && record_caller(file, at) == leaf;
  for (size_t i = record_first_caller(file, at) + repeats_leaf; i < depth && result >= 0; i++) {
    const uint64_t address = word_at(file, at, WORD_LEAF + i);
    result = addresses_push(addresses, file->is_java ? address : address_of_call(address));
  }
  const int64_t count = (int64_t)word_at(file, at, WORD_COUNT);
  const int64_t values[] = {count, count * file->period_ns};
  return result < 0 ? result : reader_add_sample(addresses->reader, 0, values);
}

bool legacy_cpu_recognize(const struct reader *reader) {
  struct cpu_file file;
  return header_parse(reader, &file);
}

int legacy_cpu_read(struct addresses *addresses) {
  static const char *const TYPES[] = {"samples", "count", "cpu", "nanoseconds", NULL};
  struct reader *reader = addresses->reader;
  struct cpu_file file;
  if (!header_parse(reader, &file))
    return reader_fail_at(reader, reader->position, "the header of a CPU profile is missing");
  int result = records_measure(reader, &file);
  if (result >= 0)
    result = file.is_java ? addresses_read_java_names(addresses, file.text)
                          : addresses_read_map_at(addresses, file.text);
  if (result >= 0)
    result = entry_set_types(reader, TYPES, "cpu", "nanoseconds", file.period_ns);
  if (result < 0)
    return result;
  handler_frames_find(addresses, &file);
  for (size_t at = file.first; at < file.end && result >= 0; at = record_after(&file, at))
    result = record_add(addresses, &file, at);
  return result;
}
