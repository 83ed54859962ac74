#include "format/reader.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

/* What the hash index and the allocator add to an item, at worst. */
enum { ITEM_OVERHEAD_BYTES = 32 };

bool reader_next_line(struct reader *reader, struct text *line) {
  if (reader->position >= reader->size)
    return false;
  const char *text = (const char *)reader->bytes;
  const char *start = text + reader->position;
  /* The place of the next LF is remembered. Otherwise a file with only CRs would be searched to its
   * end for each line. */
  if (reader->line_feed <= reader->position) {
    const char *found = memchr(start, '\n', reader->size - reader->position);
    reader->line_feed = found != NULL ? (size_t)(found - text) : reader->size;
  }
  const char *feed = text + reader->line_feed;
  const char *end = memchr(start, '\r', (size_t)(feed - start)) ?: feed;
  reader->position = (size_t)((end + 1 == feed ? feed : end) - text) + 1;
  if (reader->position > reader->size)
    reader->position = reader->size;
  reader->line_number++;
  while (end > start && (text_is_blank(end[-1]) || end[-1] == '\x1a' /* DOS's end of file */))
    end--;
  *line = (struct text){start, end};
  text_take(line, "\xef\xbb\xbf"); /* files that were joined keep their byte-order marks */
  return true;
}

bool reader_next_content(struct reader *reader, struct text *line) {
  while (reader_next_line(reader, line)) {
    text_skip_blanks(line);
    if (!text_is_empty(*line) && *line->at != '#')
      return true;
  }
  return false;
}

void reader_skip_line(struct reader *reader) {
  if (reader->skipped_count++ == 0)
    reader->first_skipped_line = reader->line_number;
}

static int fail_on_line(struct reader *reader, int code, const char *cause) {
  return reader->line_number == 0
             ? error_set(reader->error, code, "%s", cause)
             : error_set(reader->error, code, "line %zu: %s", reader->line_number, cause);
}

int reader_fail(struct reader *reader, const char *format, ...) {
  char cause[ERROR_TEXT_MAX];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  return fail_on_line(reader, EBADMSG, cause);
}

int reader_fail_at(struct reader *reader, size_t offset, const char *format, ...) {
  char cause[ERROR_TEXT_MAX];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  return error_set(reader->error, EBADMSG, "byte %zu: %s", offset, cause);
}

static int fail_over_limit(struct reader *reader, const char *what, int limit, const char *unit) {
  struct error cause;
  error_set(&cause, EFBIG, "%s over the limit of %d %s", what, limit, unit);
  return fail_on_line(reader, EFBIG, cause.text);
}

int reader_check(struct reader *reader, int result) {
  if (result >= 0)
    return result;
  return result == -ENOMEM ? error_no_memory(reader->error)
                           : fail_on_line(reader, EFBIG, "a table has too many items");
}

#define BYTES_OF(array) ((array).count * sizeof *(array).items)

int reader_check_size(struct reader *reader) {
  const struct profile *profile = reader->profile;
  while (reader->counted_strings < profile->strings.count)
    reader->text_bytes += strlen(profile->strings.items[reader->counted_strings++]);
  const size_t indexed = profile->strings.count + profile->mappings.count +
                         profile->functions.count + profile->locations.count +
                         profile->label_sets.count + profile->samples.count;
  const size_t bytes =
      reader->text_bytes + indexed * ITEM_OVERHEAD_BYTES + BYTES_OF(profile->strings) +
      BYTES_OF(profile->mappings) + BYTES_OF(profile->functions) + BYTES_OF(profile->lines) +
      BYTES_OF(profile->locations) + BYTES_OF(profile->labels) + BYTES_OF(profile->label_sets) +
      BYTES_OF(profile->frames) + BYTES_OF(profile->samples) + BYTES_OF(profile->values);
  const size_t time_bytes = BYTES_OF(profile->timeline.events) +
                            BYTES_OF(profile->timeline.values) + BYTES_OF(profile->timeline.spans);
  if (bytes + (reader->times.are_bounded ? 0 : time_bytes) > (size_t)READER_MAX_PROFILE_MB << 20)
    return fail_over_limit(reader, "the profile is", READER_MAX_PROFILE_MB, "MB in memory");
  return 0;
}

int reader_check_depth(struct reader *reader, size_t depth) {
  if (depth > READER_MAX_DEPTH)
    return fail_over_limit(reader, "a stack is", READER_MAX_DEPTH, "frames");
  reader->frame_count += depth;
  if (reader->frame_count > READER_MAX_FRAMES)
    return fail_over_limit(reader, "the stacks are", READER_MAX_FRAMES, "frames in all");
  return 0;
}

int reader_push(struct reader *reader, int location) {
  if (location < 0)
    return location == -EFBIG ? location : reader_check(reader, location);
  if (reader->stack.count == READER_MAX_DEPTH)
    return reader_check_depth(reader, READER_MAX_DEPTH + 1);
  return ARRAY_PUSH(&reader->stack, (uint32_t)location) ? 0 : error_no_memory(reader->error);
}

int reader_add_sample(struct reader *reader, uint32_t label_set, const int64_t *values) {
  const size_t depth = reader->stack.count;
  reader->stack.count = 0;
  int result = reader_check_depth(reader, depth);
  if (result == 0)
    result = reader_check(
        reader, profile_add_sample(reader->profile, reader->stack.items, depth, label_set, values));
  if (result < 0)
    return result;
  reader->last_sample = (uint32_t)result;
  return reader_check_size(reader);
}

static int add_text(struct reader *reader, struct text text) {
  return text_is_empty(text)
             ? 0
             : reader_check(reader, profile_add_text(reader->profile, text.at, text_length(text)));
}

int reader_add_frame(struct reader *reader, struct text name, struct text file, uint32_t line) {
  const int name_id = add_text(reader, name);
  const int file_id = name_id < 0 ? name_id : add_text(reader, file);
  if (file_id < 0)
    return file_id;
  const struct function function = {
      .name = (string_id)name_id, .system_name = (string_id)name_id, .file = (string_id)file_id};
  int result = profile_add_function(reader->profile, &function);
  if (result >= 0)
    result = profile_add_location(reader->profile, PROFILE_NO_MAPPING, 0,
                                  &(struct line){.function = (uint32_t)result, .line = line}, 1);
  return reader_check(reader, result);
}

int reader_add_thread(struct reader *reader, struct text name) {
  const int text = add_text(reader, name);
  if (text <= 0)
    return text;
  const int key = add_text(reader, text_of(PROFILE_LABEL_THREAD));
  if (key < 0)
    return key;
  const struct label label = {.key = (string_id)key, .text = (string_id)text};
  return reader_check(reader, profile_add_label_set(reader->profile, &label, 1));
}
