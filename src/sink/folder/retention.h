/* Deletes the oldest window files of a folder, which several processes may share.
 *
 * A file is ours if it is a regular one, belongs to this user and has a window's name. A sweep
 * reads the folder in small steps, with no descriptor kept between them, and remembers only the
 * oldest files, so neither a pause nor its memory grows with the folder. */
#ifndef CPUPROF_SINK_FOLDER_RETENTION_H
#define CPUPROF_SINK_FOLDER_RETENTION_H

#include "base/array.h"
#include "format/window_name.h"

#include <sys/types.h>

struct retention_limits {
  int64_t age_s, bytes; /* 0 is no limit */
};

struct kept_file {
  struct window_name name;
  int64_t bytes;
};

/* Initialize with zeros and the limits. */
struct retention {
  struct retention_limits limits;
  enum { SWEEP_RESTING, SWEEP_READING, SWEEP_DELETING } phase;
  off_t position;
  bool has_deleted;
  ARRAY(struct kept_file) oldest;
  int64_t horizon_ns; /* files that start later have been dropped from `oldest`; 0 if none were */
  int64_t found_bytes, written_bytes, cost_ns, rest_until_ns;
};

/* Notes a write, failed or not, and begins a sweep if one is due. */
void retention_note_write(struct retention *retention, size_t bytes);

/* Does one step of the sweep, if there is one. Returns how long the next may wait. */
int64_t retention_step(struct retention *retention, const char *folder);

/* Drops the sweep, and frees its memory. */
void retention_stop(struct retention *retention);

#endif
