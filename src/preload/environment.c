#include "preload/environment.h"

#include "base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

void warn_user(const struct error *error) {
  static const char prefix[] = "cpuprof: ";
  char line[sizeof prefix + sizeof error->text];
  char *end = stpcpy(stpcpy(line, prefix), error->text);
  *end++ = '\n';
  file_write_all(STDERR_FILENO, line, (size_t)(end - line));
}

/* Some hosts, bash for one, replace getenv with one that is not ready this early. secure_getenv is
 * always libc's. */
const char *environment_text(const char *name) {
  const char *value = secure_getenv(name);
  return value != NULL && value[0] != '\0' ? value : NULL;
}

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

bool environment_flag(const char *name) {
  static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
  const char *text = environment_text(name);
  if (text == NULL)
    return false;
  for (size_t i = 0; i < COUNT_OF(words); i++)
    if (strcasecmp(text, words[i]) == 0)
      return i % 2 == 1;
  struct error error;
  error_set(&error, EINVAL, "%s=%.100s is neither 0 nor 1; it is ignored", name, text);
  warn_user(&error);
  return false;
}

struct session_options environment_session_options(void) {
  return (struct session_options){
      .freq = (int)environment_number("CPUPROFILE_FREQUENCY", 0, SESSION_REFUSED_FREQ - 1, 0),
      .merge_threads = environment_flag("CPUPROFILE_MERGE_THREADS")};
}
