/* What the environment asks of the library, read once at load. A bad value gives a warning, and the
 * default applies. A variable that is unset or empty is NULL, 0 or its default here. */
#ifndef CPUPROF_PROCESS_SETTINGS_H
#define CPUPROF_PROCESS_SETTINGS_H

#include "base/clock.h"
#include "cpuprof.h"
#include "profile/kind.h"
#include "sink/pyroscope/target.h"

#include <stdbool.h>

#define SETTINGS_HTTP_VARIABLE "CPUPROFILE_HTTP"
#define SETTINGS_CHANNEL_VARIABLE "CPUPROFILE_CHANNEL"
#define SETTINGS_MAX_LENGTH_NS (86400 * NS_PER_S)
enum { SETTINGS_MAX_FREQ = 1000000, SETTINGS_KEEP_S = 7 * 86400, SETTINGS_KEEP_MB = 1024 };

extern struct settings {
  /* For every profile. These two texts are copies, as the host may change its environment. */
  const char *debug_folders, *library_path;
  bool wants_lines, keeps_time, wants_python;
  enum cpuprof_clock clock; /* never CPUPROF_CLOCK_DEFAULT */

  /* The other texts point into the environment, and are for use at load only. */
  const char *paths[KIND_COUNT];
  int64_t rates[KIND_COUNT]; /* negative if not given */
  bool merge_threads;
  int64_t last_ns, slower_than_ns;
  int switch_signal;

  const char *gperftools_path; /* CPUPROFILE, which the real gperftools reads too */
  bool gperftools_adds_pid;

  const char *folder;
  int64_t window_ns, keep_s, keep_mb;
  struct target_options push;

  const char *channel; /* see collect/tree/inbox.h */
  const char *http_address, *http_token_file;
  bool http_is_open_to_all;
} settings;

void settings_read(void);

/* How gperftools tells the file of this process from those of the others in a cluster's job. */
struct cluster_place {
  const char *prefix, *rank; /* both go into the file's name, unless `rank` is NULL */
  bool needs_pid;            /* the process is part of a job, but has no rank */
};

/* These variables are not ours, so they are read only for a program that asks for gperftools'
 * names. For use at load only. */
struct cluster_place settings_read_cluster(void);

#endif
