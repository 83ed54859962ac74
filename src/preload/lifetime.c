/* CPUPROFILE: a profile from load to exit. */
#include "api/output.h"
#include "api/recording.h"
#include "preload/environment.h"
#include "sampler/sampler.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static struct session *session;
static char path[PATH_MAX * 2];

__attribute__((constructor)) static void on_load(void) {
  const int saved_errno = errno;
  sampler_init();
  const char *wanted = environment_text("CPUPROFILE");
  if (wanted != NULL) {
    char folder[PATH_MAX] = "";
    struct error error;
    if (wanted[0] != '/' && getcwd(folder, sizeof folder) == NULL)
      folder[0] = '\0';
    snprintf(path, sizeof path, "%s%s%s", folder, folder[0] != '\0' ? "/" : "", wanted);
    const struct session_options options = environment_session_options();
    if (recording_start(&options, &session, &error) < 0)
      warn_user(&error);
  }
  errno = saved_errno;
}

__attribute__((destructor)) static void on_exit_of_host(void) {
  struct profile *profile = NULL;
  struct error error;
  if (session != NULL && sampler_is_held_here() &&
      (recording_stop(session, &profile, &error) < 0 || output_save(profile, path, &error) < 0))
    warn_user(&error);
  profile_free(profile);
}
