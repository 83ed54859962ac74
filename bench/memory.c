/* The peak resident memory that profiling adds to a small program and to each of its threads, for
 * cpuprof and for gperftools. The program is this one, run again with a number of threads. */
#include "live/support/burn.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREAD_COUNT = 200, THREAD_MS = 10, MAIN_MS = 1200, ROUNDS = 3 };
enum { PROGRAM_TARGET_KB = 8000, THREAD_TARGET_KB = 32 };

static BURNER(burn);
static pthread_barrier_t all_done;

static void *thread_main(void *unused) {
  burn(THREAD_MS);
  pthread_barrier_wait(&all_done);
  return unused;
}

static int subject_main(int count) {
  pthread_t thread;
  pthread_barrier_init(&all_done, NULL, count + 1);
  for (int i = 0; i < count; i++)
    if (pthread_create(&thread, NULL, thread_main, NULL) != 0)
      return 1;
  burn(MAIN_MS);
  pthread_barrier_wait(&all_done);
  return 0;
}

static long peak_kb(const char *library, int thread_count) {
  char path[] = "/tmp/cpuprof-bench-XXXXXX", count[16];
  close(mkstemp(path));
  snprintf(count, sizeof count, "%d", thread_count);
  const pid_t child = fork();
  if (child == 0) {
    setenv("LD_PRELOAD", library, 1);
    setenv("CPUPROFILE", path, 1);
    setenv("CPUPROFILE_FREQUENCY", "1000", 1);
    const int null = open("/dev/null", O_WRONLY); /* gperftools prints its counts */
    if (null < 0 || dup2(null, STDERR_FILENO) < 0)
      _exit(1);
    execl("/proc/self/exe", "memory", count, (char *)NULL);
    _exit(1);
  }
  int status = 1;
  struct rusage usage = {0};
  wait4(child, &status, 0, &usage);
  struct stat written;
  const bool has_profile = stat(path, &written) == 0 && written.st_size > 0;
  unlink(path);
  if (status != 0 || has_profile != (library[0] != '\0')) {
    printf("  the run with '%s' failed\n", library);
    exit(1);
  }
  return usage.ru_maxrss;
}

struct footprint {
  double program_kb, thread_kb;
};

static struct footprint footprint_of(const char *library) {
  long alone_kb = 0;
  for (int round = 0; round < ROUNDS; round++)
    alone_kb += peak_kb(library, 0);
  const double program_kb = (double)alone_kb / ROUNDS;
  return (struct footprint){program_kb,
                            ((double)peak_kb(library, THREAD_COUNT) - program_kb) / THREAD_COUNT};
}

static struct footprint print_added(const char *name, const char *library, struct footprint plain) {
  const struct footprint with = footprint_of(library);
  const struct footprint added = {with.program_kb - plain.program_kb,
                                  with.thread_kb - plain.thread_kb};
  printf("  %-26s %6.0f KB, and %.1f KB a thread\n", name, added.program_kb, added.thread_kb);
  return added;
}

int main(int argc, char **argv) {
  if (argc > 1)
    return subject_main((int)strtol(argv[1], NULL, 10));
  char library[PATH_MAX];
  snprintf(library, sizeof library, "%s/.libs/libcpuprof.so", getenv("BUILDDIR"));
  puts("Peak resident memory added at 1,000 Hz");
  const struct footprint plain = footprint_of("");
  /* The kernel reports the larger of a process's peak and its children's. */
  printf("  %-26s %6ld KB, if it ran\n", "the reader of DWARF", peak_kb(library, 0));
  setenv("CPUPROFILE_DWARF", "0", 1);
  const struct footprint ours = print_added("cpuprof", library, plain);
  if (dlopen("libprofiler.so.0", RTLD_LAZY) != NULL) {
    const struct footprint peer = print_added("gperftools", "libprofiler.so.0", plain);
    printf("  %-26s %6.2f times that of gperftools\n", "cpuprof, small program",
           ours.program_kb / peer.program_kb);
  } else {
    puts("  gperftools is not installed");
  }
  const bool is_met = ours.program_kb < PROGRAM_TARGET_KB && ours.thread_kb < THREAD_TARGET_KB;
  printf("  target %d KB, and %d KB a thread: %s\n", PROGRAM_TARGET_KB, THREAD_TARGET_KB,
         is_met ? "met" : "MISSED");
  return !is_met;
}
