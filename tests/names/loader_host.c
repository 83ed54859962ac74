/* Loads libraries and calls a function in each.
 *
 *   loader_host [HOW LIBRARY FUNCTION MS]...
 *
 * HOW is "keep"; "unlink", which loads a copy and deletes it at once; "memfd"; or "closed-memfd".
 * Once the first is loaded, it prints its pid and waits for the end of its input. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static void *load(const char *how, const char *library) {
  if (strcmp(how, "keep") == 0)
    return dlopen(library, RTLD_NOW);
  char path[64] = "./copy.so";
  const int is_memfd = strstr(how, "memfd") != NULL;
  const int from = open(library, O_RDONLY);
  const int to = is_memfd ? memfd_create("plugin", 0) : open(path, O_WRONLY | O_CREAT, 0700);
  while (sendfile(to, from, NULL, 1 << 20) > 0)
    continue;
  close(from);
  if (is_memfd)
    snprintf(path, sizeof path, "/proc/self/fd/%d", to);
  void *handle = dlopen(path, RTLD_NOW);
  if (!is_memfd)
    unlink(path);
  if (strcmp(how, "memfd") != 0)
    close(to);
  return handle;
}

int main(int argc, char **argv) {
  for (int i = 1; i + 3 < argc; i += 4) {
    void *handle = load(argv[i], argv[i + 1]);
    if (handle == NULL) {
      fprintf(stderr, "%s\n", dlerror());
      return EXIT_FAILURE;
    }
    if (i == 1)
      printf("pid %d\n", getpid());
    fflush(stdout);
    while (getchar() != EOF)
      continue;
    ((int64_t (*)(int))dlsym(handle, argv[i + 2]))((int)strtol(argv[i + 3], NULL, 10));
    dlclose(handle);
  }
  return EXIT_SUCCESS;
}
