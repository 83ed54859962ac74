#include "sink/file/file.h"

#include "base/memory.h"
#include "format/compress.h"
#include "format/journal.h"
#include "report/output.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char CHECKPOINT[] = "this is a checkpoint, so it lacks the end: the process runs on, "
                                 "was killed, or left without libc";

struct file_sink {
  struct sink sink; /* first, so that a pointer to it is one to the whole */
  struct destination destination;
  struct file_manners manners;
  enum format format;
  struct journal *journal;
  bool lacks_only_lines;
  char name[FILE_SINK_NAME_MAX];
};

static bool is_timed(enum kind kind) { return kind == KIND_CPU || kind == KIND_WALL; }

static bool is_stream(struct file_sink *file) {
  bool is_one = false;
  return destination_open(&file->destination, &is_one, NULL) == 0 && is_one;
}

/* The first process of a tree writes at once, which claims the path and finds out early if it is
 * bad. A later one leaves a file only if it has samples. A pipe or a device is written once: at the
 * end, or before an exec that would lose its samples. */
static bool wants(struct sink *sink, enum kind kind, enum occasion occasion, bool has_news) {
  struct file_sink *file = (struct file_sink *)sink;
  const bool has_file = file->destination.name[0] != '\0';
  if (occasion == OCCASION_LAST)
    return has_news || has_file || file->destination.is_first;
  if (!has_news && (has_file || !file->destination.is_first))
    return false;
  return !is_stream(file) || (occasion == OCCASION_EXEC && has_news && is_timed(kind));
}

static int write_journal(struct file_sink *file, const struct delivery *delivery,
                         struct error *error) {
  struct journal_extra extras[SESSION_MAX_GAPS];
  for (size_t i = 0; i < delivery->gap_count; i++) {
    const struct session_gap *gap = &delivery->gaps[i];
    const int location = profile_add_named_location(delivery->profile, gap->frame);
    if (location < 0)
      return error_no_memory(error);
    extras[i] = (struct journal_extra){(uint32_t)location, 0, {gap->values[0], gap->values[1]}};
  }
  const int note = profile_add_string(delivery->profile, CHECKPOINT);
  if (note < 0 || (file->journal == NULL && (file->journal = journal_create(file->format)) == NULL))
    return error_no_memory(error);
  journal_set_note(file->journal, (string_id)note);
  const int result =
      journal_update(file->journal, delivery->profile, extras, delivery->gap_count, error);
  return result < 0 ? result
                    : destination_write(&file->destination, journal_bytes(file->journal), error);
}

static int encode(const struct file_sink *file, const struct delivery *delivery, struct buffer *out,
                  struct error *error) {
  if (file->manners.encode_addresses != NULL)
    return file->manners.encode_addresses(delivery->profile, out, error);
  if (delivery->occasion != OCCASION_BEFORE_LINES || file->format != FORMAT_PPROF_GZIP)
    return output_encode(delivery->profile, file->format, out, error);
  /* This file is about to be replaced, so it is not worth deflating. */
  return compress_profile(file->format, delivery->profile, true, out, error);
}

static void drop_journal(struct file_sink *file) {
  journal_free(file->journal);
  file->journal = NULL;
}

static int write_whole(struct file_sink *file, const struct delivery *delivery,
                       struct error *error) {
  struct buffer bytes = {0};
  if (delivery->occasion == OCCASION_BEFORE_LINES || delivery->occasion == OCCASION_LAST)
    drop_journal(file); /* no checkpoint follows, and the memory is needed now */
  if (delivery->occasion == OCCASION_SCHEDULE)
    profile_add_comment(delivery->profile, CHECKPOINT);
  int result = encode(file, delivery, &bytes, error);
  /* Folded stacks without a sample are empty, and the destination could not see them truncated. */
  if (bytes.size == 0 && delivery->occasion != OCCASION_LAST)
    buffer_putc(&bytes, '\n');
  if (result == 0)
    result = destination_write(&file->destination, &bytes, error);
  if (result == 0 && delivery->occasion == OCCASION_LAST && file->manners.announce != NULL)
    file->manners.announce(delivery->profile, bytes.size);
  buffer_free(&bytes);
  return result;
}

static int take(struct sink *sink, const struct delivery *delivery, struct error *error) {
  struct file_sink *file = (struct file_sink *)sink;
  if (delivery->occasion == OCCASION_BEFORE_LINES && is_stream(file))
    return 0;
  const int result = delivery->gaps != NULL ? write_journal(file, delivery, error)
                                            : write_whole(file, delivery, error);
  if (file->lacks_only_lines) /* then a failure has lost no sample */
    return 0;
  file->lacks_only_lines = result == 0 && delivery->occasion == OCCASION_BEFORE_LINES;
  /* In a sticky folder, a process that has changed its user may create files but not replace its
   * old one. That file keeps what it has, and the rest goes into another. */
  if (result == -EPERM && file->destination.name[0] != '\0' && is_timed(delivery->kind)) {
    file->destination.is_first = false;
    destination_leave_file(&file->destination);
    return SINK_WANTS_REST;
  }
  return result;
}

static void inherit(struct sink *sink) {
  struct file_sink *file = (struct file_sink *)sink;
  destination_inherit(&file->destination);
  drop_journal(file);
}

static void file_free(struct sink *sink) {
  struct file_sink *file = (struct file_sink *)sink;
  destination_close(&file->destination);
  journal_free(file->journal);
  memory_free(file);
}

void file_sink_set_name(struct sink *sink, const char *name) {
  memccpy(((struct file_sink *)sink)->name, name, '\0', FILE_SINK_NAME_MAX - 1);
}

void file_sink_get_name(const struct sink *sink, char name[FILE_SINK_NAME_MAX]) {
  const struct file_sink *file = (const struct file_sink *)sink;
  const struct destination *destination = &file->destination;
  const char *path = file->name[0] != '\0' ? file->name : destination->pattern;
  const char *slash = strrchr(path, '/');
  const char *given = slash != NULL ? slash + 1 : path;
  const bool has_additions =
      destination->name[0] != '\0' && strcmp(destination->name, destination->target.name) != 0;
  /* A longer path is cut short. */
  if (snprintf(name, FILE_SINK_NAME_MAX, "%.*s%s", (int)(given - path), path,
               has_additions ? destination->name : given) < 0)
    name[0] = '\0';
}

struct sink *file_sink_create(const struct destination *destination, struct file_manners manners) {
  static const struct sink_type type = {wants, take, NULL, inherit, file_free};
  struct file_sink *file = memory_alloc(sizeof *file);
  if (file == NULL)
    return NULL;
  destination_copy(&file->destination, destination);
  file->manners = manners;
  file->format = format_of_path(destination->pattern);
  const bool is_named = manners.encode_addresses == NULL;
  file->sink = (struct sink){.type = &type,
                             .detail = is_named ? DETAIL_LINES : DETAIL_ADDRESSES,
                             .appends = is_named && (file->format == FORMAT_PPROF_GZIP ||
                                                     file->format == FORMAT_PPROF_ZSTD)};
  return &file->sink;
}
