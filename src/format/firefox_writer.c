/* Writes version 55 of the Firefox Profiler's processed format, which later viewers upgrade.
 *
 * Perfetto reads it too, if "meta" comes first, but counts rows and ignores their weights. So a
 * value of many periods is split into as many rows. Objects named "cpuprof" hold what our own
 * reader needs and the format has no place for. */
#include "format/format.h"

#include "base/memory.h"
#include "format/firefox_tables.h"
#include "format/json_string.h"
#include "format/time_unit.h"
#include "format/tracks.h"
#include "profile/sample_weight.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

/* No real thread has an id as high as FIRST_MADE_UP_TID. */
enum { MOST_SPLIT_ROWS = 1 << 21, FIRST_MADE_UP_TID = 1 << 30, MS_NS = 1000000 };

struct row {
  uint64_t time_ns; /* after the origin */
  int64_t value;
  uint32_t stack;
};

struct writer {
  const struct profile *profile;
  struct buffer *out;
  struct tracks tracks;
  struct firefox_tables tables;
  ARRAY(struct row) rows; /* of one thread */
  const char *type, *unit;
  int count_type;                         /* or -1 */
  int64_t unit_ns;                        /* 0 unless the values are times */
  double period_value, periods_in_row;    /* the first is 0 if it is not known */
  int64_t origin_ns, end_ns, interval_ns; /* the origin is a whole millisecond */
};

static double periods_of(const struct writer *writer, const struct track_part *part) {
  const int64_t value = part->values[writer->profile->default_type];
  if (value <= 0)
    return 0;
  if (writer->count_type >= 0 && part->values[writer->count_type] > 0)
    return (double)part->values[writer->count_type];
  return writer->period_value >= 1 ? (double)value / writer->period_value : 0;
}

static void measure(struct writer *writer) {
  const struct profile *profile = writer->profile;
  writer->type = profile_string(profile, profile->types[profile->default_type].type);
  writer->unit = profile_string(profile, profile->types[profile->default_type].unit);
  writer->unit_ns = time_unit_ns(writer->unit);
  writer->count_type = profile_find_type(profile, "samples", "count");
  if (writer->unit_ns != 0)
    writer->period_value = sample_weight_stated(profile, profile->default_type);
  const int64_t period_unit_ns = time_unit_ns(profile_string(profile, profile->period_type.unit));
  const double period_ns = writer->period_value > 0
                               ? writer->period_value * (double)writer->unit_ns
                               : (double)profile->period * (double)period_unit_ns;
  writer->interval_ns = period_ns >= 1 && period_ns <= 1e9 ? (int64_t)period_ns : MS_NS;
  writer->origin_ns = writer->end_ns = MAX(profile->time_ns, 0);
  double periods = 0;
  for (size_t i = 0; i < writer->tracks.parts.count; i++) {
    const struct track_part *part = &writer->tracks.parts.items[i];
    periods += part->values != NULL ? periods_of(writer, part) : 0;
    if (!writer->tracks.list.items[part->track].has_times)
      continue;
    /* An undated profile may still hold Unix times. */
    const bool is_first = i == 0 && profile->time_ns <= 0;
    writer->origin_ns = is_first ? part->begin_ns : MIN(writer->origin_ns, part->begin_ns);
    writer->end_ns = MAX(writer->end_ns, part->begin_ns + part->spread_ns);
  }
  writer->origin_ns -= writer->origin_ns % MS_NS;
  writer->periods_in_row = MAX(periods / MOST_SPLIT_ROWS, 1);
}

/* With no timeline, rows follow each other. Beside one, what has no time stands at its end. */
static void add_rows(struct writer *writer, const struct track *track,
                     const struct track_part *part) {
  const __int128_t value = part->values[writer->profile->default_type];
  if (value == 0)
    return;
  const int64_t count = MAX((int64_t)(periods_of(writer, part) / writer->periods_in_row + 0.5), 1);
  const uint32_t stack = firefox_stack(&writer->tables, part->item);
  for (int64_t i = 0; i < count; i++) {
    int64_t time_ns = (int64_t)writer->rows.count * writer->interval_ns;
    if (track->has_times)
      time_ns =
          part->begin_ns - writer->origin_ns + (int64_t)((__int128_t)part->spread_ns * i / count);
    else if (writer->tracks.has_times)
      time_ns = writer->end_ns - writer->origin_ns;
    const int64_t share = (int64_t)(value * (i + 1) / count - value * i / count);
    writer->out->failed |=
        !ARRAY_PUSH(&writer->rows, (struct row){(uint64_t)time_ns, share, stack});
  }
}

/* Exactly, and whatever the host's locale. */
static void write_ms(const char *before, __int128_t ns, struct buffer *out) {
  const __int128_t size = ns < 0 ? -ns : ns;
  buffer_printf(out, "%s%s%" PRId64, before, ns < 0 ? "-" : "",
                (int64_t)MIN(size / MS_NS, INT64_MAX));
  int fraction = (int)(size % MS_NS), digits = 6;
  for (; fraction != 0 && fraction % 10 == 0; digits--)
    fraction /= 10;
  if (fraction != 0)
    buffer_printf(out, ".%0*d", digits, fraction);
}

static void write_samples(struct writer *writer, const struct track *track) {
  struct buffer *out = writer->out;
  writer->rows.count = 0;
  for (size_t i = 0; i < track->part_count; i++)
    add_rows(writer, track, &track->parts[i]);
  struct row *rows = writer->rows.items;
  const size_t count = writer->rows.count;
  array_sort_by_key(rows, count, sizeof *rows);
  buffer_puts(out, ",\n\"samples\":{\"stack\":[");
  for (size_t i = 0; i < count; i++)
    buffer_printf(out, "%s%" PRIu32, i > 0 ? "," : "", rows[i].stack);
  buffer_puts(out, "],\n\"time\":[");
  for (size_t i = 0; i < count; i++)
    write_ms(i > 0 ? "," : "", rows[i].time_ns, out);
  buffer_puts(out, "],\n\"weight\":[");
  for (size_t i = 0; i < count; i++)
    write_ms(i > 0 ? "," : "", (__int128_t)rows[i].value * (writer->unit_ns ?: MS_NS), out);
  /* The viewer ranks threads by this, and draws their load. */
  if (writer->tracks.has_times && strcmp(writer->type, "cpu") == 0 && writer->unit_ns == 1) {
    buffer_puts(out, "],\n\"threadCPUDelta\":[");
    for (size_t i = 0; i < count; i++)
      buffer_printf(out, "%s%" PRId64, i > 0 ? "," : "", track->has_times ? rows[i].value : 0);
  }
  const char *other = strcmp(writer->unit, "bytes") == 0 ? "bytes" : "samples";
  buffer_printf(out, "],\"weightType\":\"%s\",\"length\":%zu}",
                writer->unit_ns != 0 ? "tracing-ms" : other, count);
}

static void write_markers(struct writer *writer, const struct track *track) {
  struct buffer *out = writer->out;
  const struct timed_span *spans = writer->profile->timeline.spans.items;
  buffer_puts(out, ",\n\"markers\":{\"name\":[");
  for (size_t i = 0; i < track->span_count; i++) {
    const char *name = profile_string(writer->profile, spans[track->spans[i].item].name);
    buffer_printf(out, "%s%" PRIu32, i > 0 ? "," : "", firefox_string(&writer->tables, name));
  }
  buffer_puts(out, "],\"startTime\":[");
  for (size_t i = 0; i < track->span_count; i++)
    write_ms(i > 0 ? "," : "", track->spans[i].begin_ns - writer->origin_ns, out);
  buffer_puts(out, "],\"endTime\":[");
  for (size_t i = 0; i < track->span_count; i++)
    write_ms(i > 0 ? "," : "", spans[track->spans[i].item].end_ns - writer->origin_ns, out);
  buffer_puts(out, "],\"data\":[");
  for (size_t i = 0; i < track->span_count; i++) {
    const struct timed_span *span = &spans[track->spans[i].item];
    buffer_puts(out, i > 0 ? ",{\"type\":\"Span\"" : "{\"type\":\"Span\"");
    if (span->count > 1)
      buffer_printf(out, ",\"count\":%" PRId64, span->count);
    buffer_puts(out, span->is_open ? ",\"open\":\"yes\"}" : "}");
  }
  buffer_puts(out, "],");
  firefox_write_constant("phase", "1", track->span_count, out);
  firefox_write_constant("category", "0", track->span_count, out);
  buffer_printf(out, "\"length\":%zu}", track->span_count);
}

static void write_text(const char *before, const char *text, struct buffer *out) {
  buffer_puts(out, before);
  json_string_append(out, text);
}

static const char *program_name(const struct profile *profile) {
  const string_id path = profile->mappings.count > 0 ? profile->mappings.items[0].path : 0;
  return path != 0 ? basename(profile_string(profile, path)) : "cpuprof";
}

static void write_thread(struct writer *writer, const struct track *track, size_t index) {
  const struct profile *profile = writer->profile;
  struct buffer *out = writer->out;
  const char *pid = profile_string(profile, track->pid);
  const char *process = profile_string(profile, track->process);
  char tid[sizeof "-2147483648"];
  (void)snprintf(tid, sizeof tid, "%" PRId32, track->tid ?: FIRST_MADE_UP_TID + (int32_t)index);
  buffer_puts(out, index > 0 ? ",\n{\"name\":" : "\n{\"name\":");
  tracks_write_name(profile, &writer->tracks, track, track->process != 0 ? process : writer->type,
                    out);
  write_text(",\"processName\":", track->process != 0 ? process : program_name(profile), out);
  write_text(",\"pid\":", track->pid != 0 ? pid : "0", out);
  buffer_printf(out,
                ",\"tid\":%s,\"isMainThread\":%s,\"processType\":\"default\","
                "\"processStartupTime\":0,\"processShutdownTime\":null,\"registerTime\":0,"
                "\"unregisterTime\":null,\"pausedRanges\":[]",
                tid, strcmp(tid, pid) == 0 ? "true" : "false");
  write_text(",\n\"cpuprof\":{\"name\":", profile_string(profile, track->thread), out);
  write_text(",\"processName\":", process, out);
  write_text(",\"pid\":", pid, out);
  buffer_printf(out, ",\"tid\":%" PRId32 ",\"hasTimes\":%s}", track->tid,
                track->has_times ? "true" : "false");
  write_samples(writer, track);
  write_markers(writer, track);
  firefox_tables_finish(&writer->tables, out);
  buffer_putc(out, '}');
}

/* The viewer shows these in its panel about the profile. They tell what the profile lacks. */
static void write_notes(const struct writer *writer) {
  const struct profile *profile = writer->profile;
  buffer_puts(writer->out, ",\n\"extra\":[{\"label\":\"cpuprof\",\"entries\":[");
  for (size_t i = 0; i < profile->comments.count; i++) {
    buffer_puts(writer->out, i > 0 ? ",\n" : "\n");
    write_text("{\"label\":\"Note\",\"format\":\"string\",\"value\":",
               profile_string(profile, profile->comments.items[i]), writer->out);
    buffer_putc(writer->out, '}');
  }
  buffer_puts(writer->out, "]}]");
}

static size_t heaviest_track(const struct writer *writer) {
  size_t heaviest = 0;
  int64_t most = 0;
  for (size_t i = 0; i < writer->tracks.list.count; i++) {
    const struct track *track = &writer->tracks.list.items[i];
    int64_t sum = 0;
    for (size_t part = 0; part < track->part_count; part++)
      add_saturating(&sum, track->parts[part].values[writer->profile->default_type]);
    heaviest = sum > most ? i : heaviest;
    most = MAX(most, sum);
  }
  return heaviest;
}

static void write_meta(const struct writer *writer) {
  const struct profile *profile = writer->profile;
  struct buffer *out = writer->out;
  buffer_puts(out, "{\"meta\":{\"version\":24,\"preprocessedProfileVersion\":55");
  write_ms(",\"interval\":", writer->interval_ns, out);
  write_ms(",\"startTime\":", writer->origin_ns, out);
  write_text(",\"product\":", program_name(profile), out);
  buffer_puts(
      out,
      ",\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,\"usesOnlyOneStackType\":true,"
      "\"sourceCodeIsNotOnSearchfox\":true,\n"
      "\"categories\":[{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]}],\n"
      "\"markerSchema\":[{\"name\":\"Span\",\"chartLabel\":\"{marker.name}\","
      "\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],\"fields\":["
      "{\"key\":\"count\",\"label\":\"Spans that it stands for\",\"format\":\"integer\"},"
      "{\"key\":\"open\",\"label\":\"Had not ended\",\"format\":\"string\"}]}]");
  buffer_printf(
      out,
      ",\n\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"},"
      "\"initialSelectedThreads\":[%zu]",
      heaviest_track(writer));
  write_notes(writer);
  write_text(",\n\"cpuprof\":{\"type\":", writer->type, out);
  write_text(",\"unit\":", writer->unit, out);
  const double weight = sample_weight_of_noise(profile, profile->default_type);
  buffer_printf(out, ",\"sampleWeight\":%" PRId64 ",\"timeNs\":\"%" PRId64 "\"",
                weight > 1 && weight < (double)INT64_MAX ? (int64_t)weight : 0, profile->time_ns);
  write_ms(",\"duration\":", profile->duration_ns, out);
  buffer_puts(out, "}}");
}

int firefox_write(const struct profile *profile, struct buffer *out, struct error *error) {
  if (profile->type_count == 0)
    return error_set(error, EINVAL, "the profile has no sample type");
  struct writer writer = {.profile = profile, .out = out, .tables.profile = profile};
  /* The viewer refuses a file without threads. */
  const bool ok =
      tracks_make(profile, false, &writer.tracks) == 0 &&
      (writer.tracks.list.count > 0 || ARRAY_PUSH(&writer.tracks.list, (struct track){0}));
  if (ok) {
    measure(&writer);
    write_meta(&writer);
    buffer_puts(out, ",\n\"libs\":");
    firefox_write_libraries(profile, out);
    buffer_puts(out, ",\n\"threads\":[");
    for (size_t i = 0; i < writer.tracks.list.count && !out->failed; i++)
      write_thread(&writer, &writer.tracks.list.items[i], i);
    buffer_puts(out, "]}\n");
  }
  tracks_free(&writer.tracks);
  memory_free(writer.rows.items);
  return ok && !out->failed ? 0 : error_no_memory(error);
}
