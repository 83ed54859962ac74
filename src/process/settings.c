#include "process/settings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int64_t environment_number(const char *name, int64_t least, int64_t most, int64_t fallback) {
  const char *text = environment_text(name);
  if (text == NULL)
    return fallback;
  char *end;
  const long long value = strtoll(text, &end, 10);
  if (end != text && end[strspn(end, " \t\r\n")] == '\0' && value >= least && value <= most)
    return value;
  struct error error;
  error_set(&error, EINVAL, "%s=%.100s is not a whole number from %lld to %lld; it is ignored",
            name, text, (long long)least, (long long)most);
  warn_user(&error);
  return fallback;
}

bool environment_flag(const char *name, bool fallback) {
  static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
  const char *text = environment_text(name);
  if (text == NULL)
    return fallback;
  for (size_t i = 0; i < COUNT_OF(words); i++)
    if (strcasecmp(text, words[i]) == 0)
      return i % 2 == 1;
  struct error error;
  error_set(&error, EINVAL, "%s=%.100s is neither 0 nor 1; it is ignored", name, text);
  warn_user(&error);
  return fallback;
}

enum session_clock environment_clock(void) {
  static const char *const names[] = {
      [CLOCK_AUTO] = "auto", [CLOCK_TIMER] = "timer", [CLOCK_PERF] = "perf", [CLOCK_WALL] = "wall"};
  const char *text = environment_text("CPUPROFILE_CLOCK");
  for (enum session_clock clock = CLOCK_AUTO; text != NULL && clock <= CLOCK_WALL; clock++)
    if (strcasecmp(text, names[clock]) == 0)
      return clock;
  if (text != NULL) {
    struct error error;
    error_set(&error, EINVAL,
              "CPUPROFILE_CLOCK=%.100s is not auto, timer, perf or wall; it is ignored", text);
    warn_user(&error);
  }
  /* As in gperftools, any value will do. */
  const char *realtime = secure_getenv("CPUPROFILE_REALTIME");
  return realtime != NULL && strcmp(realtime, "0") != 0 ? CLOCK_WALL : CLOCK_AUTO;
}

struct session_options environment_session_options(void) {
  static struct session_options options;
  static bool is_read; /* so that a bad value is reported once */
  if (!is_read)
    options = (struct session_options){
        .freq = (int)environment_number("CPUPROFILE_FREQUENCY", 0, SESSION_REFUSED_FREQ - 1, 0),
        .merge_threads = environment_flag("CPUPROFILE_MERGE_THREADS", false)};
  is_read = true;
  return options;
}
