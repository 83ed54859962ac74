/* Counts of stacks: Go's goroutine and threadcreate text, and the threadz page of C++ servers. */
#include "format/legacy/entries.h"
#include "format/legacy/readers.h"

enum { TYPE_MAX_BYTES = 128 };

static int type_add(struct reader *reader, const char *type) {
  return entry_set_types(reader, (const char *const[]){type, "count", NULL}, type, "count", 1);
}

static bool counts_is_header(struct text line) {
  int64_t total;
  return text_length(text_take_word(&line)) < TYPE_MAX_BYTES &&
         text_equals(text_take_word(&line), "profile:") &&
         text_equals(text_take_word(&line), "total") && entry_take_number(&line, &total) &&
         text_is_empty(line);
}

static int counts_entry_read(struct addresses *addresses, struct text line) {
  struct text rest = line;
  int64_t count;
  if (!entry_take_number(&rest, &count) || !entry_take_char(&rest, '@'))
    return entry_reject(addresses->reader, line, "COUNT @ ADDRESSES");
  const int result = entry_push_stack(addresses, rest);
  return result < 0 ? result : reader_add_sample(addresses->reader, 0, &count);
}

static int counts_read(struct addresses *addresses, struct text header) {
  struct reader *reader = addresses->reader;
  const struct text name = text_take_word(&header);
  char type[TYPE_MAX_BYTES] = {0};
  memcpy(type, name.at, text_length(name));
  int result = type_add(reader, type);
  for (struct text line; result >= 0 && reader_next_content(reader, &line);)
    result = counts_entry_read(addresses, line);
  return result;
}

const struct legacy_format legacy_counts = {counts_is_header, counts_read};

struct thread_block {
  bool is_open, repeats_previous;
  uint64_t leaf;
  size_t address_count;
  int previous_sample; /* or -1 */
};

static bool line_opens_thread(struct text line) {
  return text_starts_with(line, "--- Thread ") && entry_find(line, " stack: ---") != NULL;
}

static bool threads_is_header(struct text line) {
  return text_starts_with(line, "--- threadz ") || line_opens_thread(line);
}

static int block_close(struct reader *reader, struct thread_block *block) {
  const int64_t one = 1;
  const int result = reader_check_depth(reader, reader->stack.count);
  if (result < 0)
    return result;
  int sample = block->previous_sample;
  if (block->is_open && block->repeats_previous && sample >= 0)
    ++*profile_values(reader->profile, (size_t)sample);
  else if (block->is_open)
    sample = reader_check(reader, profile_add_sample(reader->profile, reader->stack.items,
                                                     reader->stack.count, 0, &one));
  const bool has_failed = block->is_open && sample < 0;
  reader->stack.count = 0;
  *block = (struct thread_block){.previous_sample = sample};
  return has_failed ? sample : reader_check_size(reader);
}

/* "PC: 0x4a1b: name", "0x4a1b: name", or any number of bare addresses. */
static int block_line_read(struct addresses *addresses, struct thread_block *block,
                           struct text line) {
  struct reader *reader = addresses->reader;
  int result = 0;
  if (entry_find(line, "0x") == NULL)
    reader_skip_line(reader);
  while (result >= 0 && (line.at = entry_find(line, "0x")) != NULL) {
    uint64_t address;
    if (!text_take_hex(&line, &address))
      return reader_fail(reader, "an address is damaged");
    const size_t index = block->address_count++;
    if (index == 0)
      block->leaf = address;
    if (index == 1 && address == block->leaf)
      continue;
    if (text_take(&line, ":") && !text_is_empty(line) && entry_find(line, "(unknown)") == NULL)
      return reader_push(reader, reader_add_frame(reader, text_trim(line), text_of(""), 0));
    result = addresses_push(addresses, index == 0 ? address : address_of_call(address));
  }
  return result;
}

static int threads_read(struct addresses *addresses, struct text header) {
  struct reader *reader = addresses->reader;
  struct thread_block block = {.is_open = line_opens_thread(header), .previous_sample = -1};
  int result = type_add(reader, "thread");
  for (struct text line; result >= 0 && reader_next_content(reader, &line);) {
    if (text_starts_with(line, "---")) {
      result = block_close(reader, &block);
      block.is_open = text_starts_with(line, "--- Thread ");
    } else if (!block.is_open) {
      reader_skip_line(reader);
    } else if (entry_find(line, "same as previous thread") != NULL) {
      block.repeats_previous = true;
    } else {
      result = block_line_read(addresses, &block, line);
    }
  }
  return result < 0 ? result : block_close(reader, &block);
}

const struct legacy_format legacy_threads = {threads_is_header, threads_read};
