/* Reads the output of perf script.
 *
 * The first lines show which fields the headers have. Sample types must be known before the first
 * sample, so one pass then finds the events and a second reads the samples. Each event has a type
 * that counts its samples, and one that sums its periods: different events are never added
 * together. */
#include "format/reader.h"

#include "format/perf_line.h"
#include "format/reader_times.h"

#include <limits.h>
#include <stdio.h>

enum { EVENTS_MAX = PROFILE_MAX_TYPES / 2, TYPE_NAME_MAX = 128, LAYOUT_LINES = 20000 };

enum line_kind { LINE_BLANK, LINE_IGNORED, LINE_HEADER, LINE_FRAME, LINE_OTHER };

/* Goes through the lines, and says what each is. */
struct scanner {
  struct reader *reader;
  struct perf_layout layout;
  bool is_in_graph; /* the last frame began with a tab, and its sample has not ended */
  struct text line;
  enum line_kind kind;
  struct perf_header header; /* of a LINE_HEADER */
};

struct perf_event_kind {
  struct text name;
  bool has_period, has_graphs;
  uint32_t first_type;
};

struct script {
  struct perf_layout layout;
  struct perf_event_kind events[EVENTS_MAX];
  size_t event_count;
  bool is_open;
  struct perf_header header; /* of the open sample */
  struct perf_frame frame;   /* the last one */
};

static struct perf_header header_of_nothing(void) {
  return (struct perf_header){.command = text_of(""), .event = text_of(""), .rest = text_of("")};
}

/* If so, only a line with a time is a header, and ends a sample. */
static bool has_times(struct perf_layout layout) { return (layout.required & PERF_TIME) != 0; }

static size_t address_column(struct text line, const struct perf_frame *frame) {
  return (size_t)(frame->address.end - line.at);
}

/* A frame that is laid out just as perf does it in a call graph. */
static bool is_exact_frame(struct text line) {
  struct text rest = line;
  return text_starts_with(line, "\t") && perf_begins_with_address(line, 1 + PERF_COLUMN) &&
         text_take_word(&rest).end - line.at == 1 + PERF_COLUMN;
}

/* A frame that another program wrote, or whose blanks an editor has changed. */
static bool is_loose_frame(struct text line, struct perf_frame *frame) {
  return !text_is_empty(line) && (text_is_blank(*line.at) || line.end[-1] == ')') &&
         perf_parse_frame(line, frame) &&
         (*line.at == '\t' || frame->address.end != line.end ||
          address_column(line, frame) > 1 + PERF_COLUMN);
}

static bool frame_follows(const struct reader *reader, bool needs_tab) {
  struct reader lookahead = *reader;
  struct text line;
  struct perf_frame frame;
  return reader_next_line(&lookahead, &line) && is_loose_frame(line, &frame) &&
         (!needs_tab || *line.at == '\t');
}

/* Whether a line is a frame of a call graph whose tab has become spaces. The header of a thread
 * with an empty name is indented as far, but has its address beyond a second column. */
static bool is_expanded_frame(struct text line) {
  struct perf_frame frame;
  return perf_find_frame(line, &frame) && frame.address.at == text_trim(line).at &&
         address_column(line, &frame) > 1 + PERF_COLUMN &&
         address_column(line, &frame) < 2 * PERF_COLUMN;
}

/* Without a time to go by, a header must hold its frame or have one under it. */
static bool is_untimed_header(struct scanner *scanner) {
  const struct text line = scanner->line;
  struct perf_header *header = &scanner->header;
  struct perf_frame frame;
  if (*line.at == '\t' || is_expanded_frame(line))
    return false;
  if (perf_parse_header(line, scanner->layout, header)) {
    if (frame_follows(scanner->reader, true))
      return true;
    if (scanner->is_in_graph && header->fields == 0)
      return false;
    if (perf_find_frame(header->rest, &frame) &&
        (header->fields != 0 || perf_begins_with_address(header->rest, PERF_COLUMN)))
      return true;
    return *line.at != '#' && ((header->fields & PERF_EVENT) != 0 ||
                               (!text_is_blank(*line.at) && frame_follows(scanner->reader, false)));
  }
  *header = header_of_nothing();
  header->command = line;
  return !text_is_blank(*line.at) && *line.at != '#' && !is_loose_frame(line, &frame) &&
         frame_follows(scanner->reader, false);
}

/* -F +srcline indents by two spaces. With the sample's tail or the next frame after it, such a line
 * could pass for a header that has no time. */
static bool is_source_line(const struct scanner *scanner) {
  const struct text line = scanner->line;
  struct text file;
  struct perf_frame frame;
  return text_starts_with(line, "  ") && !text_starts_with(line, "   ") &&
         perf_parse_srcline(line, &file, &(uint32_t){0}) &&
         (scanner->is_in_graph ||
          (!perf_find_frame(line, &frame) && !frame_follows(scanner->reader, true)));
}

static enum line_kind classify(struct scanner *scanner) {
  const struct text line = scanner->line, content = text_trim(line);
  if (text_is_empty(content))
    return LINE_BLANK;
  if (perf_is_detail(line))
    return LINE_IGNORED;
  if (is_exact_frame(line))
    return LINE_FRAME;
  if (!has_times(scanner->layout) && is_source_line(scanner))
    return LINE_OTHER;
  if (has_times(scanner->layout) ? perf_parse_header(line, scanner->layout, &scanner->header)
                                 : is_untimed_header(scanner))
    return LINE_HEADER;
  if (*content.at == '#')
    return LINE_IGNORED;
  /* After a call graph comes the tail of the sample, which may begin with a physical address. */
  if (scanner->is_in_graph && *line.at == ' ' && perf_begins_with_address(line, PERF_COLUMN))
    return LINE_IGNORED;
  return is_loose_frame(line, &(struct perf_frame){0}) ? LINE_FRAME : LINE_OTHER;
}

static bool scan(struct scanner *scanner) {
  if (!reader_next_line(scanner->reader, &scanner->line))
    return false;
  scanner->kind = classify(scanner);
  if (scanner->kind != LINE_OTHER)
    scanner->is_in_graph = scanner->kind == LINE_FRAME && *scanner->line.at == '\t';
  return true;
}

/* The --show options and -F +metric print lines that begin like a sample's. */
static bool is_sample(const struct perf_header *header) {
  return !text_starts_with(header->event, "PERF_RECORD_") && !text_equals(header->event, "metric");
}

/* Whether what looks like the time in a header is better taken for a part of the thread's name. */
static bool time_is_in_name(const struct reader *reader, struct text line,
                            const struct perf_header *timed) {
  struct perf_header best;
  return perf_parse_header(line, (struct perf_layout){0}, &best) &&
         (best.fields & PERF_TIME) == 0 && best.rest.at > timed->rest.at &&
         (!text_is_empty(best.rest) || frame_follows(reader, true));
}

static bool has_timed_sample(const struct reader *reader) {
  struct reader lookahead = {.bytes = reader->bytes, .size = reader->size};
  struct perf_header header;
  struct perf_frame frame;
  struct text line;
  for (int count = 0; count < READER_RECOGNIZE_LINES && reader_next_line(&lookahead, &line);) {
    const struct text content = text_trim(line);
    count += !text_is_empty(content) && *content.at != '#';
    if (perf_parse_header(line, (struct perf_layout){.required = PERF_TIME}, &header) &&
        !time_is_in_name(&lookahead, line, &header) &&
        (!text_is_empty(header.event) || perf_find_frame(header.rest, &frame) ||
         frame_follows(&lookahead, false)))
      return true;
  }
  return false;
}

/* With no times to go by, many lines must hold a frame that is hard to mistake: one that names an
 * object, or whose address is padded as perf does it and is not the count of a folded stack. */
static bool has_plain_frame(const struct scanner *scanner) {
  struct perf_frame frame;
  if (scanner->kind == LINE_HEADER
          ? !perf_find_frame(scanner->header.rest, &frame)
          : scanner->kind != LINE_FRAME || !perf_parse_frame(scanner->line, &frame))
    return false;
  if (text_starts_with(frame.object, "/") || text_starts_with(frame.object, "["))
    return true;
  if (scanner->kind == LINE_FRAME)
    return is_exact_frame(scanner->line);
  return address_column(scanner->line, &frame) > PERF_COLUMN &&
         (!text_is_decimal(frame.address, &(uint64_t){0}) ||
          (!text_is_empty(frame.symbol) && !text_is_digit(*frame.symbol.at))) &&
         perf_begins_with_address(
             (struct text){frame.address.end - PERF_COLUMN - 1, frame.address.end},
             PERF_COLUMN + 1);
}

bool perf_recognize(struct reader *reader) {
  if (has_timed_sample(reader))
    return true;
  size_t lines = 0, frames = 0;
  for (struct scanner scanner = {.reader = reader};
       lines < READER_RECOGNIZE_LINES && scan(&scanner);) {
    lines += scanner.kind != LINE_BLANK && scanner.kind != LINE_IGNORED;
    frames += has_plain_frame(&scanner);
  }
  return frames > 0 && frames * 3 >= lines;
}

static struct perf_layout find_layout(const struct reader *reader) {
  struct reader lookahead = {.bytes = reader->bytes, .size = reader->size};
  struct scanner scanner = {.reader = &lookahead,
                            .layout.required = has_timed_sample(reader) ? PERF_TIME : 0};
  struct perf_layout layout = scanner.layout;
  while (lookahead.line_number < LAYOUT_LINES && scan(&scanner))
    if (scanner.kind == LINE_HEADER && is_sample(&scanner.header))
      layout.doubtful |= ~scanner.header.fields;
  /* A name ends before the time, so nothing after the time can be a part of it. */
  if (has_times(layout))
    layout.doubtful &= PERF_TIME - 1;
  return layout;
}

static struct perf_event_kind *event_find(struct script *script, struct text name) {
  for (struct perf_event_kind *event = script->events; event < script->events + script->event_count;
       event++)
    if (text_length(event->name) == text_length(name) &&
        memcmp(event->name.at, name.at, text_length(name)) == 0)
      return event;
  return NULL;
}

static void find_events(const struct reader *reader, struct script *script) {
  struct reader lookahead = {.bytes = reader->bytes, .size = reader->size};
  struct perf_event_kind *event = NULL;
  for (struct scanner scanner = {.reader = &lookahead, .layout = script->layout}; scan(&scanner);) {
    const struct perf_header *header = &scanner.header;
    if (scanner.kind == LINE_FRAME && event != NULL)
      event->has_graphs = true;
    if (scanner.kind != LINE_HEADER)
      continue;
    event = event_find(script, header->event);
    if (event == NULL && script->event_count < EVENTS_MAX && is_sample(header) &&
        (!text_is_empty(header->event) || script->event_count == 0)) {
      event = &script->events[script->event_count++];
      event->name = header->event;
    }
    if (event != NULL)
      event->has_period |= (header->fields & PERF_PERIOD) != 0;
  }
  if (script->event_count == 0)
    script->events[script->event_count++].name = text_of("");
}

static int add_types(struct profile *profile, struct perf_event_kind *event) {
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

/* A frame without a symbol is named after its module, as in [libz.so.1], or else by its address. */
static struct text frame_name(const struct perf_frame *frame, char room[NAME_MAX + 3]) {
  static const char DELETED[] = " (deleted)";
  if (!text_is_empty(frame->symbol) && !text_equals(frame->symbol, PROFILE_FRAME_UNKNOWN))
    return frame->symbol;
  struct text module = frame->object;
  const char *slash = memrchr(module.at, '/', text_length(module));
  module.at = slash != NULL ? slash + 1 : module.at;
  if (text_length(module) > strlen(DELETED) &&
      text_equals((struct text){module.end - strlen(DELETED), module.end}, DELETED))
    module.end -= strlen(DELETED);
  uint64_t address;
  if (slash == NULL && text_starts_with(module, "["))
    return module;
  if (!text_is_empty(module) && !text_equals(frame->object, "inlined"))
    (void)snprintf(room, NAME_MAX + 3, "[%.*s]",
                   text_length(module) < NAME_MAX ? (int)text_length(module) : NAME_MAX, module.at);
  else if (text_is_empty(frame->symbol) && text_is_hex(frame->address, &address))
    (void)snprintf(room, NAME_MAX + 3, "0x%llx", (unsigned long long)address);
  else
    return text_of(PROFILE_FRAME_UNKNOWN);
  return text_of(room);
}

static int push_frame(struct reader *reader, const struct perf_frame *frame, struct text file,
                      uint32_t line) {
  char room[NAME_MAX + 3];
  return reader_push(reader, reader_add_frame(reader, frame_name(frame, room), file, line))
             ?: reader_check_size(reader);
}

static int sample_close(struct reader *reader, struct script *script) {
  const struct perf_header *header = &script->header;
  const struct perf_event_kind *event = script->is_open ? event_find(script, header->event) : NULL;
  script->is_open = false;
  if (event == NULL) {
    reader->stack.count = 0;
    return 0;
  }
  int64_t values[PROFILE_MAX_TYPES] = {0};
  values[event->first_type] = 1;
  if (event->has_period)
    values[event->first_type + 1] = (int64_t)header->period;
  int result = 0;
  if (reader->stack.count == 0)
    result = push_frame(reader, &script->frame, text_of(""), 0);
  if (result == 0)
    result = reader_add_thread(reader, header->command);
  if (result >= 0)
    result = reader_add_sample(reader, (uint32_t)result, values);
  const struct event moment = {perf_time_ns(header), 0, reader->last_sample, perf_tid(header)};
  return result ?: reader_add_event(reader, moment, values);
}

static int sample_open(struct reader *reader, struct script *script,
                       const struct perf_header *header) {
  const int result = sample_close(reader, script);
  if (result < 0)
    return result;
  if (header->period > INT64_MAX)
    return reader_fail(reader, "the period does not fit in 63 bits");
  const struct perf_event_kind *event = event_find(script, header->event);
  if (is_sample(header) && event == NULL)
    reader_skip_line(reader);
  script->is_open = true;
  script->header = *header;
  /* Above a call graph, even an empty one, an address in the header is that of data. */
  if (event == NULL || event->has_graphs || !perf_find_frame(header->rest, &script->frame))
    script->frame = (struct perf_frame){text_of(""), text_of(""), text_of("")};
  return 0;
}

static int read_frame(struct reader *reader, struct script *script, struct text line) {
  if (has_times(script->layout) && !script->is_open) {
    reader_skip_line(reader);
    return 0;
  }
  /* With -F ip,sym a call graph has no header. */
  const struct perf_header header = header_of_nothing();
  const int result = script->is_open ? 0 : sample_open(reader, script, &header);
  perf_parse_frame(line, &script->frame);
  return result ?: push_frame(reader, &script->frame, text_of(""), 0);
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
  return push_frame(reader, &script->frame, file, number);
}

int perf_read(struct reader *reader) {
  struct script script = {.layout = find_layout(reader)};
  find_events(reader, &script);
  int result = 0;
  for (size_t i = 0; result >= 0 && i < script.event_count; i++)
    result = reader_check(reader, add_types(reader->profile, &script.events[i]));
  reader->profile->default_type = 0;
  for (struct scanner scanner = {.reader = reader, .layout = script.layout};
       result >= 0 && scan(&scanner);) {
    if (scanner.kind == LINE_HEADER)
      result = sample_open(reader, &script, &scanner.header);
    else if (scanner.kind == LINE_FRAME)
      result = read_frame(reader, &script, scanner.line);
    else if (scanner.kind == LINE_OTHER)
      result = read_other(reader, &script, scanner.line);
    else if (scanner.kind == LINE_BLANK && !has_times(script.layout))
      result = sample_close(reader, &script);
  }
  if (result >= 0)
    result = sample_close(reader, &script);
  if (result == 0)
    reader_count_from_start(reader);
  return result;
}
