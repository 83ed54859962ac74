#include "base/private_file.h"
#include "base/bulky.h"

#include "base/environment.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char library_folder[PATH_MAX] BULKY;

static void locate_once(void) {
  Dl_info info;
  if (dladdr(library_folder, &info) == 0 || realpath(info.dli_fname, library_folder) == NULL)
    library_folder[0] = '\0';
  char *slash = strrchr(library_folder, '/');
  if (slash != NULL)
    *slash = '\0';
}

void private_file_locate(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, locate_once);
}

void private_file_set_folder(const char *folder) {
  private_file_locate();
  (void)snprintf(library_folder, sizeof library_folder, "%s", folder);
}

static int exists(char path[PATH_MAX], const char *folder, const char *between, const char *name) {
  return folder != NULL && snprintf(path, PATH_MAX, "%s%s%s", folder, between, name) < PATH_MAX &&
         access(path, F_OK) == 0;
}

int private_file_find(const char *name, char path[PATH_MAX], struct error *error) {
  private_file_locate();
  if (exists(path, environment_text("CPUPROFILE_MODULE_DIR"), "/", name) ||
      exists(path, library_folder, "/cpuprof/", name) || exists(path, library_folder, "/", name))
    return 0;
  return error_set(error, ELIBACC,
                   "cannot find %s/cpuprof/%s: keep the cpuprof folder beside the library, or name "
                   "it in CPUPROFILE_MODULE_DIR",
                   library_folder, name);
}

int private_module_open(const char *name, const char *symbol_name, const void **symbol,
                        struct error *error) {
  char path[PATH_MAX];
  const int result = private_file_find(name, path, error);
  if (result < 0)
    return result;
  void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  *symbol = module != NULL ? dlsym(module, symbol_name) : NULL;
  if (*symbol == NULL)
    return error_set(error, ELIBACC, "cannot load %s: %s", path, dlerror());
  return 0;
}
