#include "preload/window_files.h"

#include "collect/names.h"
#include "process/settings.h"
#include "sink/folder/folder.h"

#include <errno.h>

/* strtod would follow the locale. */
static int64_t read_length_ns(void) {
  const char *text = environment_text("CPUPROFILE_WINDOW");
  if (text == NULL)
    return 0;
  const char *at = text;
  int64_t length_ns = 0;
  for (; *at >= '0' && *at <= '9' && length_ns <= WINDOW_MAX_NS; at++)
    length_ns = length_ns * 10 + (*at - '0') * NS_PER_S;
  if (*at == '.')
    for (int64_t unit_ns = NS_PER_S / 10; *++at >= '0' && *at <= '9'; unit_ns /= 10)
      length_ns += (*at - '0') * unit_ns;
  if (*at == '\0' && length_ns >= WINDOW_MIN_NS && length_ns <= WINDOW_MAX_NS)
    return length_ns;
  struct error error;
  error_set(
      &error, EINVAL,
      "CPUPROFILE_WINDOW=%.100s is not a number of seconds from 0.001 to 86400; it is ignored",
      text);
  warn_user(&error);
  return 0;
}

static bool configure(void) {
  const char *path = environment_text("CPUPROFILE_DIR");
  if (path == NULL && environment_text("CPUPROFILE_PUSH") == NULL)
    return false;
  windows_set_defaults(&(struct window_options){read_length_ns(), environment_session_options()});
  if (path == NULL)
    return false;
  const struct retention_limits limits = {
      environment_number("CPUPROFILE_KEEP_SECONDS", 0, UINT32_MAX, WINDOW_FOLDER_KEEP_S),
      environment_number("CPUPROFILE_KEEP_MB", 0, UINT32_MAX, WINDOW_FOLDER_KEEP_MB) << 20};
  struct error error;
  const int result = window_folder_start(path, NULL, limits, &error);
  if (result < 0)
    warn_user(&error);
  return result == 0;
}

static void inherit(void) {
  windows_inherit();
  window_folder_inherit();
}

const struct lifetime_task window_files_task = {.configure = configure,
                                                .begin = windows_begin,
                                                .pass = windows_pass,
                                                .save = windows_save,
                                                .has_nothing_to_save = windows_have_nothing_to_save,
                                                .forget_descriptors = names_forget_descriptors,
                                                .inherit = inherit};
