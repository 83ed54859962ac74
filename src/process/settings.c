#include "process/settings.h"

#include "base/arena.h"
#include "base/array.h"
#include "base/environment.h"
#include "process/warning.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

struct settings settings;

static void refuse(const char *name, const char *why) {
  struct error error;
  error_set(&error, EINVAL, "%s=%.100s is %s; it is ignored", name, environment_text(name), why);
  warn_user(&error);
}

static const char *read_text(const char *name) {
  return name != NULL ? environment_text(name) : NULL;
}

static const char *read_lasting_text(const char *name) {
  static struct arena texts;
  const char *text = read_text(name);
  return text != NULL ? arena_copy_text(&texts, text, strlen(text)) : NULL;
}

static int64_t read_number(const char *name, long long least, long long most, int64_t fallback) {
  const char *text = read_text(name);
  if (text == NULL)
    return fallback;
  char *end;
  const long long value = strtoll(text, &end, 10);
  if (end != text && end[strspn(end, " \t\r\n")] == '\0' && value >= least && value <= most)
    return value;
  char why[80];
  (void)snprintf(why, sizeof why, "not a whole number from %lld to %lld", least, most);
  refuse(name, why);
  return fallback;
}

/* The index of the variable's value among the words, or -1. */
static int read_word(const char *name, const char *const *words, int count, const char *why_not) {
  const char *text = read_text(name);
  for (int i = 0; text != NULL && i < count; i++)
    if (strcasecmp(text, words[i]) == 0)
      return i;
  if (text != NULL)
    refuse(name, why_not);
  return -1;
}

static bool read_flag(const char *name, bool fallback) {
  static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
  const int index = read_word(name, words, COUNT_OF(words), "neither 0 nor 1");
  return index < 0 ? fallback : index % 2 == 1;
}

static enum cpuprof_clock read_clock(void) {
  static const char *const words[] = {"auto", "timer", "perf", "wall"};
  const int index =
      read_word("CPUPROFILE_CLOCK", words, COUNT_OF(words), "not auto, timer, perf or wall");
  if (index >= 0)
    return (enum cpuprof_clock)(CPUPROF_CLOCK_AUTO + index);
  /* As in gperftools, any value will do, even an empty one. */
  const char *realtime = secure_getenv("CPUPROFILE_REALTIME");
  return realtime != NULL && strcmp(realtime, "0") != 0 ? CPUPROF_CLOCK_WALL : CPUPROF_CLOCK_AUTO;
}

/* gperftools looks only at the first character, and takes an empty value as true. "on" is true as
 * in our other flags. */
static bool read_use_pid(void) {
  const char *text = secure_getenv("CPUPROFILE_USE_PID");
  return text != NULL &&
         (text[0] == '\0' || strchr("1tTyY", text[0]) != NULL || strcasecmp(text, "on") == 0);
}

/* Seconds, or milliseconds if "ms" follows. strtod would follow the host's locale. */
static int64_t read_length_ns(const char *name) {
  const char *at = read_text(name);
  if (at == NULL)
    return 0;
  const char *unit = at + strspn(at, "0123456789.");
  const bool is_ms = strcmp(unit, "ms") == 0;
  const int64_t one_ns = is_ms ? NS_PER_MS : NS_PER_S;
  int64_t length_ns = 0;
  for (; *at >= '0' && *at <= '9' && length_ns <= SETTINGS_MAX_LENGTH_NS; at++)
    length_ns = length_ns * 10 + (*at - '0') * one_ns;
  if (*at == '.')
    for (int64_t unit_ns = one_ns / 10; *++at >= '0' && *at <= '9'; unit_ns /= 10)
      length_ns += (*at - '0') * unit_ns;
  if (at == unit && (is_ms || *at == '\0' || strcmp(at, "s") == 0) && length_ns >= NS_PER_MS &&
      length_ns <= SETTINGS_MAX_LENGTH_NS)
    return length_ns;
  refuse(name, "not a number of seconds from 0.001 to 86400, nor a time such as 100ms");
  return 0;
}

void settings_read(void) {
  settings.debug_folders = read_lasting_text("CPUPROFILE_DEBUG_DIRS");
  settings.library_path = read_lasting_text("LD_LIBRARY_PATH");
  settings.wants_lines = read_flag("CPUPROFILE_DWARF", true);
  settings.clock = read_clock();
  settings.keeps_time = read_flag("CPUPROFILE_TIMELINE", false);
  settings.wants_python = read_flag("CPUPROFILE_PYTHON", false);

  for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
    settings.paths[kind] = read_text(kind_names[kind].path_variable);
    settings.rates[kind] = read_number(kind_names[kind].rate_variable, 0,
                                       kind == KIND_CPU ? SETTINGS_MAX_FREQ : INT64_MAX, -1);
  }
  settings.merge_threads = read_flag("CPUPROFILE_MERGE_THREADS", false);
  settings.last_ns = read_length_ns("CPUPROFILE_LAST");
  settings.slower_than_ns = read_length_ns("CPUPROFILE_SLOWER_THAN");
  settings.switch_signal = (int)read_number("CPUPROFILESIGNAL", 1, NSIG - 1, 0);

  settings.gperftools_path = read_text("CPUPROFILE");
  settings.gperftools_adds_pid = read_use_pid();

  settings.folder = read_text("CPUPROFILE_DIR");
  settings.window_ns = read_length_ns("CPUPROFILE_WINDOW");
  settings.keep_s = read_number("CPUPROFILE_KEEP_SECONDS", 0, UINT32_MAX, SETTINGS_KEEP_S);
  settings.keep_mb = read_number("CPUPROFILE_KEEP_MB", 0, UINT32_MAX, SETTINGS_KEEP_MB);
  target_options_from_environment(&settings.push);

  settings.channel = read_text(SETTINGS_CHANNEL_VARIABLE);
  settings.http_address = read_text(SETTINGS_HTTP_VARIABLE);
  settings.http_token_file = read_text(SETTINGS_HTTP_VARIABLE "_TOKEN_FILE");
  settings.http_is_open_to_all = read_flag(SETTINGS_HTTP_VARIABLE "_INSECURE", false);
}

struct cluster_place settings_read_cluster(void) {
  const char *rank = read_text("PMIX_RANK");
  if (rank != NULL)
    return (struct cluster_place){.prefix = ".rank-", .rank = rank};
  if (read_text("SLURM_JOB_ID") != NULL) {
    rank = read_text("SLURM_PROCID");
    return (struct cluster_place){.prefix = ".slurmid-", .rank = rank, .needs_pid = rank == NULL};
  }
  if (read_text("OMPI_HOME") != NULL)
    return (struct cluster_place){.needs_pid = true};
  return (struct cluster_place){.prefix = ".rank-", .rank = read_text("PMI_RANK")};
}
