/* Reads the output of perf script.
 *
 * Sample types must be known before the first sample, so one pass finds the events and a second
 * reads the samples. Each event has a type that counts its samples, and one that sums its periods:
 * different events are never added together. */
#include "format/reader.h"

#include "format/perf_line.h"

#include <stdio.h>

enum { EVENTS_MAX = PROFILE_MAX_TYPES / 2, TYPE_NAME_MAX = 128 };

enum line_kind { LINE_BLANK, LINE_COMMENT, LINE_HEADER, LINE_FRAME, LINE_OTHER };

struct event {
  struct text name;
  bool has_period;
  uint32_t first_type;
};

struct script {
  bool has_times; /* if so, only a line with a time is a header, and ends a sample */
  struct event events[EVENTS_MAX];
  size_t event_count;
  bool is_open;
  struct perf_header header; /* of the open sample */
  struct text symbol;        /* of the last frame */
};

static struct perf_header header_of_command(struct text command) {
  return (struct perf_header){.command = command, .event = text_of(""), .rest = text_of("")};
}

static bool is_frame(struct text line, struct text *symbol) {
  return !text_is_empty(line) && (text_is_blank(*line.at) || line.end[-1] == ')') &&
         perf_parse_frame(line, symbol);
}

static bool frame_follows(const struct reader *reader) {
  struct reader lookahead = *reader;
  struct text line, symbol;
  return reader_next_line(&lookahead, &line) && is_frame(line, &symbol);
}

/* Without call graphs a header is indented too, and a command such as "dd" looks like an address.
 */
static enum line_kind classify(const struct reader *reader, bool has_times, struct text line,
                               struct perf_header *header, struct text *symbol) {
  const struct text content = text_trim(line);
  if (text_is_empty(content))
    return LINE_BLANK;
  if (*content.at == '#')
    return LINE_COMMENT;
  const bool may_be_header = !has_times || memchr(line.at, ':', text_length(line)) != NULL;
  const bool is_header = may_be_header && perf_parse_header(line, header);
  if (is_header && header->has_time)
    return LINE_HEADER;
  if (has_times)
    return is_frame(line, symbol) ? LINE_FRAME : LINE_OTHER;
  if (is_header && *line.at != '\t' && !text_is_empty(header->command) &&
      perf_parse_frame(header->rest, symbol))
    return LINE_HEADER;
  if (is_frame(line, symbol) && (*line.at == '\t' || !is_header || !text_is_empty(header->rest)))
    return LINE_FRAME;
  if ((!is_header && text_is_blank(*line.at)) || !frame_follows(reader) ||
      (text_is_blank(*line.at) && text_is_empty(header->event) && !text_is_empty(header->rest)))
    return LINE_OTHER;
  if (!is_header)
    *header = header_of_command(content);
  return LINE_HEADER;
}

static bool is_sample(const struct perf_header *header) {
  return !text_starts_with(header->event, "PERF_RECORD_");
}

static bool has_timed_sample(const struct reader *reader) {
  struct reader lookahead = {.bytes = reader->bytes, .size = reader->size};
  struct perf_header header;
  struct text line, symbol;
  for (int i = 0; i < READER_RECOGNIZE_LINES && reader_next_content(&lookahead, &line); i++)
    if (perf_parse_header(line, &header) && header.has_time &&
        (!text_is_empty(header.event) || perf_parse_frame(header.rest, &symbol) ||
         frame_follows(&lookahead)))
      return true;
  return false;
}

/* With no times to go by, most lines must hold a frame that is hard to mistake: one that names an
 * object, or whose address is padded to 16 columns as perf does. */
static bool is_plain_frame(struct text line, struct text frame) {
  const struct text address = text_take_word(&frame);
  const bool has_object = memmem(frame.at, text_length(frame), " (/", 3) != NULL ||
                          memmem(frame.at, text_length(frame), " ([", 3) != NULL;
  return (has_object && line.end[-1] == ')') ||
         (*line.at == '\t' && address.end - line.at == 1 + 16);
}

bool perf_recognize(struct reader *reader) {
  if (has_timed_sample(reader))
    return true;
  size_t lines = 0, frames = 0;
  struct perf_header header;
  for (struct text line, symbol;
       lines < READER_RECOGNIZE_LINES && reader_next_line(reader, &line);) {
    const enum line_kind kind = classify(reader, false, line, &header, &symbol);
    lines += kind != LINE_BLANK && kind != LINE_COMMENT;
    if (kind == LINE_FRAME || kind == LINE_HEADER)
      frames += is_plain_frame(line, kind == LINE_FRAME ? line : header.rest);
  }
  return frames > 0 && frames * 3 >= lines;
}

static struct event *event_find(struct script *script, struct text name) {
  for (struct event *event = script->events; event < script->events + script->event_count; event++)
    if (text_length(event->name) == text_length(name) &&
        memcmp(event->name.at, name.at, text_length(name)) == 0)
      return event;
  return NULL;
}

static void find_events(const struct reader *reader, struct script *script) {
  struct reader lookahead = {.bytes = reader->bytes, .size = reader->size};
  struct perf_header header;
  for (struct text line, symbol; reader_next_line(&lookahead, &line);) {
    if (classify(&lookahead, script->has_times, line, &header, &symbol) != LINE_HEADER ||
        !is_sample(&header) || (text_is_empty(header.event) && script->event_count > 0))
      continue;
    struct event *event = event_find(script, header.event);
    if (event == NULL && script->event_count < EVENTS_MAX) {
      event = &script->events[script->event_count++];
      event->name = header.event;
    }
    if (event != NULL)
      event->has_period |= header.has_period;
  }
  if (script->event_count == 0)
    script->events[script->event_count++].name = text_of("");
}

static int add_types(struct profile *profile, struct event *event) {
  const bool is_first = profile->type_count == 0;
  const bool is_clock =
      text_starts_with(event->name, "cpu-clock") || text_starts_with(event->name, "task-clock");
  char name[TYPE_NAME_MAX];
  const int prefix = snprintf(name, sizeof name, "samples:");
  (void)snprintf(
      name + prefix, sizeof name - (size_t)prefix, "%.*s",
      (int)(text_length(event->name) < sizeof name ? text_length(event->name) : sizeof name),
      event->name.at);
  event->first_type = profile->type_count;
  const int result = profile_add_type(profile, is_first ? "samples" : name, "count");
  if (result < 0 || !event->has_period)
    return result;
  const char *type = text_is_empty(event->name) ? "period" : name + prefix;
  return profile_add_type(profile, is_first && is_clock ? "cpu" : type,
                          is_clock ? "nanoseconds" : "count");
}

static int push_frame(struct reader *reader, struct text symbol, struct text file, uint32_t line) {
  return reader_push(reader, reader_add_frame(reader, symbol, file, line));
}

static int sample_close(struct reader *reader, struct script *script) {
  const struct perf_header *header = &script->header;
  const struct event *event = script->is_open ? event_find(script, header->event) : NULL;
  script->is_open = false;
  if (event == NULL) {
    reader->stack.count = 0;
    return 0;
  }
  int64_t values[PROFILE_MAX_TYPES] = {0};
  values[event->first_type] = 1;
  if (event->has_period && header->has_period)
    values[event->first_type + 1] = (int64_t)header->period;
  int result = 0;
  if (reader->stack.count == 0)
    result = push_frame(reader, script->symbol, text_of(""), 0);
  if (result == 0)
    result = reader_add_thread(reader, header->command);
  return result < 0 ? result : reader_add_sample(reader, (uint32_t)result, values);
}

static int sample_open(struct reader *reader, struct script *script,
                       const struct perf_header *header) {
  const int result = sample_close(reader, script);
  if (result < 0)
    return result;
  if (header->has_period && header->period > INT64_MAX)
    return reader_fail(reader, "the period does not fit in 63 bits");
  if (is_sample(header) && event_find(script, header->event) == NULL)
    reader_skip_line(reader);
  script->is_open = true;
  script->header = *header;
  if (!perf_parse_frame(header->rest, &script->symbol))
    script->symbol = text_of("[unknown]");
  return 0;
}

static int read_frame(struct reader *reader, struct script *script, struct text line,
                      struct text symbol) {
  if (script->has_times && !script->is_open) {
    reader_skip_line(reader);
    return 0;
  }
  /* With -F ip,sym there are no headers, and only the frames of a call graph begin with a tab. */
  const bool is_headless =
      text_is_empty(script->header.command) && text_is_empty(script->header.event);
  if (!script->is_open || (!script->has_times && is_headless && *line.at != '\t')) {
    const struct perf_header header = header_of_command(text_of(""));
    const int result = sample_open(reader, script, &header);
    if (result < 0)
      return result;
  }
  script->symbol = symbol;
  return push_frame(reader, symbol, text_of(""), 0) ?: reader_check_size(reader);
}

static int read_other(struct reader *reader, struct script *script, struct text line) {
  struct text file;
  uint32_t number;
  if (!script->is_open || !perf_parse_srcline(line, &file, &number)) {
    reader_skip_line(reader);
    return 0;
  }
  if (number == 0)
    return 0;
  reader->stack.count -= reader->stack.count > 0;
  return push_frame(reader, script->symbol, file, number) ?: reader_check_size(reader);
}

int perf_read(struct reader *reader) {
  struct script script = {.has_times = has_timed_sample(reader)};
  find_events(reader, &script);
  int result = 0;
  for (size_t i = 0; result >= 0 && i < script.event_count; i++)
    result = reader_check(reader, add_types(reader->profile, &script.events[i]));
  reader->profile->default_type = 0;
  struct perf_header header;
  for (struct text line, symbol; result >= 0 && reader_next_line(reader, &line);) {
    const enum line_kind kind = classify(reader, script.has_times, line, &header, &symbol);
    if (kind == LINE_HEADER)
      result = sample_open(reader, &script, &header);
    else if (kind == LINE_FRAME)
      result = read_frame(reader, &script, line, symbol);
    else if (kind == LINE_OTHER)
      result = read_other(reader, &script, line);
    else if (kind == LINE_BLANK && !script.has_times)
      result = sample_close(reader, &script);
  }
  return result < 0 ? result : sample_close(reader, &script);
}
