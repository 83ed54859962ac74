/* cpuprof-dwarf gives the files, lines and inlined calls of addresses. It is a program of its own
 * so that damaged DWARF cannot harm a profiled process.
 *
 *   cpuprof-dwarf DEBUG_FILE BINARY_PATH [FOLDER...]
 *
 * It reads link-time addresses in hex, one a line. For each that the DWARF describes it writes, in
 * any order, "ADDRESS N" and then N frames, from the innermost inlined call to the real function:
 *
 *   NAME <tab> FILE <tab> LINE <tab> COLUMN <tab> START_LINE
 *
 * What is unknown is empty or 0. BINARY_PATH and the FOLDERs are only places to look for the files
 * of dwz and of split DWARF. SIGALRM ends it after CPUPROFILE_DWARF_SECONDS, if that is set. */
#include "base/array.h"
#include "base/environment.h"
#include "base/memory.h"
#include "symbol/dwarf/answer.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* Beyond the debug file itself. It includes the other files that are mapped. */
static const rlim_t ADDRESS_SPACE_MAX_BYTES = (rlim_t)8 << 30;

typedef ARRAY(struct query) query_list;

static int complain(const char *subject, const char *cause) {
  fprintf(stderr, "cpuprof-dwarf: %s: %s\n", subject, cause);
  return EXIT_FAILURE;
}

static void time_limit(void) {
  const char *text = environment_text("CPUPROFILE_DWARF_SECONDS");
  unsigned long seconds = text ? strtoul(text, NULL, 10) : 0;
  /* Both a blocked and an ignored signal are inherited. */
  sigset_t alarm_only;
  sigemptyset(&alarm_only);
  sigaddset(&alarm_only, SIGALRM);
  signal(SIGALRM, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
  alarm(seconds < INT_MAX ? (unsigned)seconds : INT_MAX);
}

/* Counts from what is mapped now, since a sanitizer has by then reserved terabytes. */
static void memory_limit(void) {
  char pages[32] = "";
  FILE *status = fopen("/proc/self/statm", "re");
  if (status) {
    if (!fgets(pages, sizeof pages, status))
      pages[0] = 0;
    fclose(status);
  }
  rlim_t bytes = strtoul(pages, NULL, 10) * (rlim_t)getpagesize() + ADDRESS_SPACE_MAX_BYTES;
  struct rlimit limit;
  if (!getrlimit(RLIMIT_AS, &limit) && limit.rlim_cur > bytes)
    setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes});
}

/* Returns NULL, or what is wrong. */
static const char *queries_read(query_list *queries) {
  char line[64];
  while (fgets(line, sizeof line, stdin)) {
    if (line[0] == '\n')
      continue;
    char *end;
    errno = 0;
    struct query query = {.address = strtoull(line, &end, 16), .unit_offset = QUERY_NO_UNIT};
    if (errno || !isxdigit((unsigned char)line[0]) || (*end != '\n' && (*end || !feof(stdin))))
      return "a line is not a hexadecimal address";
    if (!ARRAY_PUSH(queries, query))
      return strerror(ENOMEM);
  }
  return ferror(stdin) ? strerror(errno) : NULL;
}

/* libdwarf prints some of its complaints on stdout, so the answers get a stream of their own. */
static FILE *output_take(void) {
  const int copy = dup(STDOUT_FILENO);
  FILE *out = copy < 0 ? NULL : fdopen(copy, "w");
  if (out && !freopen("/dev/null", "w", stdout))
    close(STDOUT_FILENO);
  return out;
}

static int queries_answer(const struct search *search, struct queries queries) {
  FILE *out = output_take();
  if (!out)
    return complain("standard output", strerror(errno));
  struct object object;
  int status = EXIT_SUCCESS, result = object_open(&object, search->debug_path, false);
  memory_limit();
  if (result)
    status = complain(search->debug_path,
                      result == -ENOEXEC ? "not a 64-bit ELF file" : strerror(-result));
  else if (!object_section(&object, SECTION_INFO).size)
    status = complain(search->debug_path, ".debug_info is missing or cannot be read");
  else
    result = answers_write(&object, search, queries, out);
  if (result && !status)
    status = complain("cannot answer", strerror(-result));
  object_close(&object);
  fclose(out);
  return status;
}

int main(int argc, char **argv) {
  if (argc < 3) {
    fputs("usage: cpuprof-dwarf DEBUG_FILE BINARY_PATH [FOLDER...] < ADDRESSES\n", stderr);
    return 2;
  }
  /* A limit of 1 also stops a core that the kernel would pipe to a program; 0 does not. */
  if (setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1}))
    prctl(PR_SET_DUMPABLE, 0);
  time_limit();

  const struct search search = {argv[1], argv[2], argv + 3};
  query_list queries = {0};
  const char *fault = queries_read(&queries);
  int status = fault ? complain("standard input", fault)
                     : queries_answer(&search, (struct queries){queries.items, queries.count});
  memory_free(queries.items);
  return status;
}
