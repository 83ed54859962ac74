#include "recording/checkpoints.h"

#include "base/clock.h"
#include "base/memory.h"
#include "collect/names.h"
#include "recording/recording.h"
#include "sink/file/file.h"

#include <errno.h>
#include <string.h>

/* The file may lack a second, or a hundredth of the run. A tenth of that is left for the writing.
 */
#define LEAST_INTERVAL_NS (900 * NS_PER_MS)
enum { RUN_PER_INTERVAL = 111 };

/* A format that must be rewritten whole can grow costly. Then the host comes first. */
enum { PATIENCE = 100 };

enum manner { BY_JOURNAL, WHOLE, WHOLE_WITH_LINES };

bool checkpoints_are_behind(const struct checkpoints *checkpoints) {
  return checkpoints->session->taken_count != checkpoints->saved_count;
}

static int write_unnamed(struct checkpoints *checkpoints, struct error *error) {
  struct buffer bytes = {0};
  session_take_stock(checkpoints->session);
  struct profile *profile = profile_copy(checkpoints->session->profile);
  int result = profile == NULL || session_complete(checkpoints->session, profile) < 0
                   ? error_no_memory(error)
                   : checkpoints->encode_addresses(profile, &bytes, error);
  if (result == 0)
    result = destination_write(checkpoints->destination, &bytes, error);
  buffer_free(&bytes);
  profile_free(profile);
  return result;
}

static int write_whole(struct checkpoints *checkpoints, bool wants_lines, struct error *error) {
  if (checkpoints->encode_addresses != NULL)
    return write_unnamed(checkpoints, error);
  struct destination *destination = checkpoints->destination;
  struct profile *profile = NULL;
  int result = recording_copy(checkpoints->session, &profile, error);
  if (result == 0)
    result = wants_lines
                 ? profile_file_write_with_lines(destination, checkpoints->format, profile, error)
                 : profile_file_write(destination, checkpoints->format, profile, error);
  profile_free(profile);
  return result;
}

static int write_journal(struct checkpoints *checkpoints, struct error *error) {
  struct session *session = checkpoints->session;
  struct session_gap gaps[SESSION_MAX_GAPS];
  struct journal_extra extras[SESSION_MAX_GAPS];
  const size_t count = session_gaps(session, gaps);
  for (size_t i = 0; i < count; i++) {
    const int location = profile_add_named_location(session->profile, gaps[i].frame);
    if (location < 0)
      return error_no_memory(error);
    extras[i] =
        (struct journal_extra){(uint32_t)location, 0, {gaps[i].values[0], gaps[i].values[1]}};
  }
  if (checkpoints->journal == NULL)
    checkpoints->journal = journal_create(checkpoints->format);
  if (checkpoints->journal == NULL)
    return error_no_memory(error);
  int result = names_give(session->profile, &session->named_locations, error);
  if (result == 0)
    result = journal_update(checkpoints->journal, session->profile, extras, count, error);
  if (result == 0)
    result =
        destination_write(checkpoints->destination, journal_bytes(checkpoints->journal), error);
  return result;
}

static int write_and_note(struct checkpoints *checkpoints, enum manner manner,
                          struct error *error) {
  const struct profile *profile = checkpoints->session->profile;
  const int result = manner == BY_JOURNAL
                         ? write_journal(checkpoints, error)
                         : write_whole(checkpoints, manner == WHOLE_WITH_LINES, error);
  if (result < 0)
    return result;
  checkpoints->saved_count = checkpoints->session->taken_count;
  const size_t count = profile->values.count;
  if (count > 0 &&
      ARRAY_RESERVE(&checkpoints->saved_values, count - checkpoints->saved_values.count)) {
    memcpy(checkpoints->saved_values.items, profile->values.items, count * sizeof(int64_t));
    checkpoints->saved_values.count = count;
  }
  return 0;
}

/* In a sticky folder, a process that has changed its user may create files but not replace its old
 * one. That one then keeps what it has, and the rest goes into another. */
static int save(struct checkpoints *checkpoints, enum manner manner, struct error *error) {
  const int result = write_and_note(checkpoints, manner, error);
  if (result != -EPERM || checkpoints->destination->name[0] == '\0')
    return result;
  session_subtract(checkpoints->session, checkpoints->saved_values.items,
                   checkpoints->saved_values.count);
  checkpoints->saved_values.count = 0;
  checkpoints->destination->is_first = false;
  destination_leave_file(checkpoints->destination);
  return write_and_note(checkpoints, manner, error);
}

int checkpoints_write_whole(struct checkpoints *checkpoints, struct error *error) {
  return save(checkpoints, WHOLE, error);
}

int checkpoints_write_with_lines(struct checkpoints *checkpoints, struct error *error) {
  return save(checkpoints, WHOLE_WITH_LINES, error);
}

/* A failure is not reported: the next checkpoint tries again, and so does the last write. */
int64_t checkpoints_pass(struct checkpoints *checkpoints, int64_t now_ns) {
  if (checkpoints->clean_at_ns == 0)
    checkpoints->clean_at_ns = checkpoints->session->started_ns;
  if (!checkpoints_are_behind(checkpoints)) {
    checkpoints->clean_at_ns = now_ns;
    return LEAST_INTERVAL_NS;
  }
  const int64_t share_ns = (now_ns - checkpoints->session->started_ns) / RUN_PER_INTERVAL;
  const int64_t interval_ns = share_ns > LEAST_INTERVAL_NS ? share_ns : LEAST_INTERVAL_NS;
  int64_t due_ns = checkpoints->clean_at_ns + interval_ns;
  if (due_ns < checkpoints->not_before_ns)
    due_ns = checkpoints->not_before_ns;
  if (now_ns < due_ns)
    return due_ns - now_ns;

  const bool is_named = checkpoints->encode_addresses == NULL;
  const bool has_journal = is_named && (checkpoints->format == FORMAT_PPROF_GZIP ||
                                        checkpoints->format == FORMAT_PPROF_ZSTD);
  struct session *session = checkpoints->session;
  bool is_stream;
  session_take_stock(session);
  /* Naming is needed at the end anyway, so it does not count. */
  if (is_named)
    names_give(session->profile, &session->named_locations, NULL);
  const int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
  if (destination_open(checkpoints->destination, &is_stream, NULL) == 0 && !is_stream)
    save(checkpoints, has_journal ? BY_JOURNAL : WHOLE, NULL);
  checkpoints->clean_at_ns = now_ns;
  if (!has_journal)
    checkpoints->not_before_ns =
        now_ns + PATIENCE * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
  return interval_ns;
}

void checkpoints_free(struct checkpoints *checkpoints) {
  journal_free(checkpoints->journal);
  memory_free(checkpoints->saved_values.items);
  *checkpoints = (struct checkpoints){.session = NULL};
}
