/* Feeds jansson line by line, which lets a title and comments be left out and keeps its line
 * numbers true. jansson's memory is counted, and the input is cut off once that is over the limit.
 * jansson handles an early end of input everywhere, but not a failed allocation. */
#include "format/json/reader.h"

#include "format/json/formats.h"
#include "format/reader_times.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

struct feed {
  struct reader *reader;
  struct text line; /* what is left of it */
  bool has_begun, owes_newline, is_over_limit;
  bool owes_bracket; /* to close an array of trace events that was left open */
};

static size_t tree_bytes;

static size_t block_bytes(void *block) {
  return block != NULL ? malloc_usable_size(block) + sizeof(size_t) : 0;
}

static void *tree_allocate(size_t size) {
  void *block = malloc(size);
  tree_bytes += block_bytes(block);
  return block;
}

static void tree_release(void *block) {
  tree_bytes -= block_bytes(block);
  free(block);
}

/* A folded stack may begin with a brace or a bracket too, as "{main}" and "[unknown]" do. */
static bool begins_document(struct text line) {
  if (text_take(&line, "[")) {
    text_skip_blanks(&line);
    if (text_is_empty(line) || text_equals(line, "]"))
      return true;
  }
  if (!text_take(&line, "{"))
    return false;
  text_skip_blanks(&line);
  return text_is_empty(line) || *line.at == '"' || *line.at == '}';
}

/* The trace format lets a writer stop after any event, with or without a comma. */
static bool array_is_left_open(struct reader *reader) {
  size_t size = reader->size;
  while (size > 0 && strchr(" \t\r\n,", reader->bytes[size - 1]) != NULL)
    size--;
  if (size == 0 || reader->bytes[size - 1] != '}')
    return false;
  reader->size = size;
  reader->line_feed = reader->line_feed < size ? reader->line_feed : size;
  return true;
}

static bool feed_next_line(struct feed *feed) {
  struct text *line = &feed->line;
  if (!reader_next_line(feed->reader, line)) {
    *line = text_of(feed->owes_bracket ? "]" : "");
    feed->owes_bracket = false;
    return !text_is_empty(*line);
  }
  const struct text content = text_trim(*line);
  if (!feed->has_begun && begins_document(content)) {
    feed->has_begun = true;
    feed->owes_bracket = *content.at == '[' && array_is_left_open(feed->reader);
    const char *end = (const char *)feed->reader->bytes + feed->reader->size;
    line->end = line->end < end ? line->end : end;
  }
  const bool is_comment = text_starts_with(content, "#") || text_starts_with(content, "//") ||
                          text_starts_with(content, "```");
  if (!feed->has_begun && !is_comment && !text_is_empty(*line))
    reader_skip_line(feed->reader);
  if (!feed->has_begun || is_comment)
    line->at = line->end;
  feed->owes_newline = feed->reader->position < feed->reader->size;
  return true;
}

static size_t feed_fill(void *room, size_t capacity, void *context) {
  struct feed *feed = context;
  feed->is_over_limit |= tree_bytes > (size_t)JSON_MAX_TREE_MB << 20;
  if (feed->is_over_limit ||
      (text_is_empty(feed->line) && !feed->owes_newline && !feed_next_line(feed)))
    return 0;
  size_t size = text_length(feed->line) < capacity ? text_length(feed->line) : capacity;
  memcpy(room, feed->line.at, size);
  feed->line.at += size;
  if (size < capacity && feed->owes_newline) {
    ((char *)room)[size++] = '\n';
    feed->owes_newline = false;
  }
  return size;
}

static int fail_to_parse(struct reader *reader, const json_error_t *fault) {
  const enum json_error_code code = json_error_code(fault);
  if (code == json_error_out_of_memory || fault->text[0] == '\0')
    return error_no_memory(reader->error);
  if (code == json_error_stack_overflow)
    return error_set(reader->error, EFBIG,
                     "line %d: the JSON is nested past the limit of %d levels", fault->line,
                     JSON_PARSER_MAX_DEPTH);
  return error_set(reader->error, EBADMSG, "line %d, character %d: bad JSON: %s", fault->line,
                   fault->column, fault->text);
}

static int read_undated(struct reader *reader, const json_t *document) {
  if (json_object_get(document, "profiles") != NULL || json_object_get(document, "shared") != NULL)
    return speedscope_read(reader, document);
  if (json_object_get(document, "traceEvents") != NULL)
    return trace_read(reader, json_object_get(document, "traceEvents"));
  for (size_t i = 0; i < json_array_size(document); i++)
    if (json_object_get(json_array_get(document, i), "ph") != NULL)
      return trace_read(reader, document);
  /* The inspector's Profiler.stop wraps the profile. */
  document = json_object_get(document, "result") ?: document;
  document = json_object_get(document, "profile") ?: document;
  if (json_object_get(document, "nodes") != NULL || json_object_get(document, "head") != NULL)
    return cpuprofile_read(reader, document, 0, 0);
  return reader_fail(reader,
                     "it is JSON, but neither a .cpuprofile, a Chrome trace, a speedscope file "
                     "nor a profile of the Firefox Profiler");
}

static int read_document(struct reader *reader, const json_t *document) {
  reader->line_number = 0; /* from here on, places are paths */
  if (json_object_get(document, "meta") != NULL && json_object_get(document, "threads") != NULL)
    return firefox_read(reader, document);
  const int result = read_undated(reader, document);
  if (result == 0)
    reader_count_from_start(reader);
  return result;
}

static int read_json(struct reader *reader) {
  json_malloc_t allocate;
  json_free_t release;
  json_get_alloc_funcs(&allocate, &release);
  json_set_alloc_funcs(tree_allocate, tree_release);
  struct feed feed = {.reader = reader};
  json_error_t fault = {0};
  json_t *document = json_load_callback(feed_fill, &feed, JSON_ALLOW_NUL, &fault);
  int result;
  if (feed.is_over_limit)
    result =
        error_set(reader->error, EFBIG, "line %zu: the JSON is over the limit of %d MB in memory",
                  reader->line_number, JSON_MAX_TREE_MB);
  else
    result = document != NULL ? read_document(reader, document) : fail_to_parse(reader, &fault);
  json_decref(document);
  json_set_alloc_funcs(allocate, release);
  return result;
}

static bool recognize_json(struct reader *reader) {
  enum { TITLE_MAX_LINES = 8 };
  struct text line;
  for (int titles = 0; titles <= TITLE_MAX_LINES && reader_next_content(reader, &line);) {
    if (begins_document(line))
      return true;
    titles += !text_starts_with(line, "//");
  }
  return false;
}

const struct reader_format json_reader = {true, recognize_json, read_json};

int document_add_frame(struct reader *reader, const json_t *name, const json_t *file, double line) {
  const char *text = json_string_value(name) ?: "";
  const int result = reader_check_size(reader);
  return result < 0 ? result
                    : reader_add_frame(reader, text_of(*text != '\0' ? text : "(anonymous)"),
                                       text_of(json_string_value(file) ?: ""),
                                       line >= 1 && line <= UINT32_MAX ? (uint32_t)line : 0);
}

long double document_number(const json_t *number) {
  return json_is_integer(number) ? (long double)json_integer_value(number)
                                 : json_number_value(number);
}

void document_read_sample_weight(struct profile *profile, const json_t *object) {
  int64_t weight;
  if (document_integer(json_object_get(object, "sampleWeight"), &weight) && weight > 0) {
    profile->period_type = profile->types[profile->default_type];
    profile->period = weight;
  }
}

int32_t document_tid(const json_t *object) {
  const json_t *id = json_object_get(object, "tid");
  uint64_t tid = (uint64_t)json_integer_value(id);
  if (json_is_string(id) && !text_is_decimal(text_of(json_string_value(id)), &tid))
    return 0;
  return tid <= INT32_MAX ? (int32_t)tid : 0;
}

bool document_integer(const json_t *number, int64_t *out) {
  *out = json_integer_value(number);
  if (!json_is_real(number))
    return json_is_integer(number);
  return document_round(json_real_value(number), out) && (double)*out == json_real_value(number);
}

bool document_round(long double number, int64_t *out) {
  if (!(number > -0x1p63L && number < 0x1p63L))
    return false;
  const int64_t whole = (int64_t)number;
  const long double fraction = number - (long double)whole;
  return !__builtin_add_overflow(whole, (fraction >= 0.5L) - (fraction <= -0.5L), out);
}
