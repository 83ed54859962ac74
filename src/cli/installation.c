/* Finds the libraries that belong with this program, even after the whole tree has moved. */
#include "base/private_file.h"
#include "cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Appends the way from the configured bindir to the configured libdir, such as "/../lib". */
static void append_way_to_libdir(struct buffer *path) {
  static const char bindir[] = CONFIGURED_BINDIR "/";
  static const char libdir[] = CONFIGURED_LIBDIR "/";
  size_t shared = 0;
  for (size_t i = 0; bindir[i] != '\0' && bindir[i] == libdir[i]; i++)
    if (bindir[i] == '/')
      shared = i;
  for (const char *at = bindir + shared + 1; *at != '\0'; at++)
    if (at[0] == '/' && at[-1] != '/')
      buffer_puts(path, "/..");
  buffer_puts(path, libdir + shared);
}

/* Whether `folder` holds the library. Links are resolved only in the folder's path, so that the
 * library keeps its name. Empties `folder`. */
static bool is_in_folder(struct buffer *folder, const char *name, char path[PATH_MAX]) {
  char resolved[PATH_MAX];
  buffer_putc(folder, '\0');
  const bool found = !folder->failed && realpath((const char *)folder->data, resolved) != NULL &&
                     snprintf(path, PATH_MAX, "%s/%s", resolved, name) < PATH_MAX &&
                     realpath(path, resolved) != NULL;
  buffer_free(folder);
  return found;
}

int installation_find_library(const char *name, char path[PATH_MAX], struct error *error) {
  struct buffer folder = {0};
  char own[PATH_MAX];
  char *slash = realpath("/proc/self/exe", own) != NULL ? strrchr(own, '/') : NULL;
  if (slash != NULL) {
    *slash = '\0';
    buffer_printf(&folder, "%s/.libs", own);
    if (is_in_folder(&folder, name, path))
      return 0;
    buffer_puts(&folder, own);
    append_way_to_libdir(&folder);
    if (is_in_folder(&folder, name, path))
      return 0;
  }
  buffer_puts(&folder, CONFIGURED_LIBDIR);
  if (is_in_folder(&folder, name, path))
    return 0;
  return error_set(error, ELIBACC,
                   "cannot find %s near this program or in %s: install cpuprof again", name,
                   CONFIGURED_LIBDIR);
}

void installation_locate(void) {
  char path[PATH_MAX];
  char *slash =
      installation_find_library("libcpuprof.so", path, NULL) == 0 ? strrchr(path, '/') : NULL;
  if (slash != NULL)
    *slash = '\0';
  private_file_set_folder(slash != NULL ? path : CONFIGURED_LIBDIR);
}
