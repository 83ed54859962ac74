#include "cli/advice.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/starts_with.h"
#include "cli/command.h"
#include "cli/debuginfod.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MODULES_NAMED = 3, PACKAGE_NAME_SIZE = 128, QUERY_LIMIT_S = 3, REMEMBERED = 16 };

#define MUCH_SHARE 0.15   /* of a profile, for all modules together or for JIT code */
#define MODULE_SHARE 0.05 /* for each module but the first */

/* A runtime is known by the file name of any of the profile's modules. */
static const struct runtime {
  const char *modules[3], *name, *remedy;
} runtimes[] = {
    {{"node", "nodejs", "libnode.so*"},
     "node",
     "run node with --perf-basic-prof --interpreted-frames-native-stack, or put those in "
     "NODE_OPTIONS"},
    {{"libjvm.so"},
     "Java",
     "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
     "-XX:+PreserveFramePointer; if it outlasts the recording, run 'jcmd PID Compiler.perfmap' "
     "before that ends"},
};

/* The packages of Debian whose debug package is not NAME-dbgsym. That of these is the name's first
 * `words`, without `prefix`, and -dbg. */
static const struct {
  const char *pattern, *prefix;
  int words;
} debian_exceptions[] = {
    {"libc6", "", 1},
    {"python3.[0-9]*", "", 1},
    {"libpython3.[0-9]*", "lib", 1},
    {"openjdk-[0-9]*", "", 2},
};

/* diff and push read several profiles, which usually lack the same names. */
static bool is_new_topic(const char *topic) {
  static uint64_t told[REMEMBERED];
  static size_t count;
  const uint64_t hash = hash_bytes(topic, strlen(topic), 0);
  for (size_t i = 0; i < count; i++)
    if (told[i] == hash)
      return false;
  if (count == REMEMBERED)
    return false;
  told[count++] = hash;
  return true;
}

static bool find_rpm_package(const char *path, char name[PACKAGE_NAME_SIZE]) {
  static const char *const environment[] = {"LC_ALL=C", NULL};
  const char *const arguments[] = {"/usr/bin/rpm", "-qf", "--qf", "%{NAME}:", path, NULL};
  if (access(arguments[0], X_OK) != 0 || !child_is_allowed(0))
    return false;
  struct child_output output = {0};
  child_run(&(struct child_request){arguments, environment, &(struct buffer){0},
                                    clock_read_ns(CLOCK_MONOTONIC) + QUERY_LIMIT_S * NS_PER_S},
            &output);
  (void)snprintf(name, PACKAGE_NAME_SIZE, "%.*s",
                 output.size < PACKAGE_NAME_SIZE ? (int)output.size : PACKAGE_NAME_SIZE,
                 output.text ?: "");
  child_output_free(&output);
  const size_t length = strcspn(name, ": \n");
  const bool is_found = length > 0 && name[length] == ':';
  name[length] = '\0';
  return is_found;
}

static bool has_either_line(const char *list, const char *one, const char *other) {
  char line[PATH_MAX + 1];
  bool has_it = false;
  FILE *file = fopen(list, "re");
  if (file == NULL)
    return false;
  while (!has_it && fgets_unlocked(line, sizeof line, file) != NULL) {
    *strchrnul(line, '\n') = '\0';
    has_it = strcmp(line, one) == 0 || strcmp(line, other) == 0;
  }
  (void)fclose(file);
  return has_it;
}

/* dpkg-query would take longer than the whole report, so its lists of files are read here. They are
 * named PACKAGE.list or PACKAGE:MACHINE.list. */
static bool find_debian_package(const char *inside, const char *outside,
                                char name[PACKAGE_NAME_SIZE]) {
  glob_t lists = {0};
  bool is_found = false;
  (void)glob("/var/lib/dpkg/info/*.list", GLOB_NOSORT, NULL, &lists);
  for (size_t i = 0; i < lists.gl_pathc && !is_found; i++) {
    const char *file = basename(lists.gl_pathv[i]);
    const char *end = strchr(file, ':') ?: strrchr(file, '.');
    (void)snprintf(name, PACKAGE_NAME_SIZE, "%.*s", (int)(end - file), file);
    is_found = has_either_line(lists.gl_pathv[i], inside, outside);
  }
  globfree(&lists);
  return is_found;
}

static void put_debian_package(struct buffer *out, const char *name) {
  for (size_t i = 0; i < COUNT_OF(debian_exceptions); i++) {
    if (fnmatch(debian_exceptions[i].pattern, name, 0) != 0)
      continue;
    const char *start = name + strlen(debian_exceptions[i].prefix), *end = start;
    for (int word = 0; word < debian_exceptions[i].words && *end != '\0'; word++)
      end = strchrnul(end + 1, '-');
    buffer_printf(out, "install %.*s-dbg", (int)(end - start), start);
    return;
  }
  buffer_printf(out, "install %s-dbgsym from the distribution's debug archive", name);
}

/* Appends how to install the debug file, if a package of this machine owns the module. */
static bool put_package(struct buffer *out, const char *path) {
  /* Where /lib and /bin are links into /usr, a package may list a file under either name. */
  const char *outside = starts_with(path, "/usr/") ? path + strlen("/usr") : path;
  char inside[PATH_MAX], name[PACKAGE_NAME_SIZE];
  if (path[0] != '/' || snprintf(inside, sizeof inside, "/usr%s", outside) >= PATH_MAX ||
      access(inside, F_OK) != 0)
    return false;
  if (find_debian_package(inside, outside, name))
    put_debian_package(out, name);
  else if (find_rpm_package(path, name))
    buffer_printf(out, "run 'dnf debuginfo-install %s'", name);
  else
    return false;
  return true;
}

static void advise_on_module(const struct gap *gap) {
  struct buffer remedy = {0};
  if (!put_package(&remedy, gap->path))
    buffer_puts(&remedy, "build it without stripping, or give a report the same build, "
                         "unstripped, with --binary, or use --debug-dir or --symbols");
  else if (!debuginfod_is_wanted())
    buffer_puts(&remedy, ", or set DEBUGINFOD_URLS to the distribution's server");
  if (buffer_terminate(&remedy) != NULL)
    command_warn("found no names for %.0f%% of the profile, in %s: %s", 100 * gap->unnamed_share,
                 gap->path, (const char *)remedy.data);
  buffer_free(&remedy);
}

static bool has_runtime(const struct profile *profile, const struct runtime *runtime) {
  for (size_t i = 0; i < profile->mappings.count; i++) {
    const char *name = basename(profile_string(profile, profile->mappings.items[i].path));
    for (size_t j = 0; j < COUNT_OF(runtime->modules) && runtime->modules[j] != NULL; j++)
      if (fnmatch(runtime->modules[j], name, 0) == 0)
        return true;
  }
  return false;
}

bool advice_is_due(const struct gaps *gaps, size_t module) {
  if (module >= MODULES_NAMED || module >= gaps->modules.count)
    return false;
  double share = 0;
  for (size_t i = 0; i < gaps->modules.count; i++)
    share += gaps->modules.items[i].unnamed_share;
  return share >= MUCH_SHARE &&
         (module == 0 || gaps->modules.items[module].unnamed_share >= MODULE_SHARE);
}

bool advice_print(const struct profile *profile) {
  struct gaps gaps;
  const bool is_known = gaps_find(profile, &gaps);
  bool has_cause = is_known && advice_is_due(&gaps, 0);
  for (size_t i = 0; is_known && gaps.stray_share >= MUCH_SHARE && i < COUNT_OF(runtimes); i++) {
    if (!has_runtime(profile, &runtimes[i]))
      continue;
    has_cause = true;
    if (is_new_topic(runtimes[i].name))
      command_warn("%.0f%% of the profile has no name, and is probably JIT code of %s: %s",
                   100 * gaps.stray_share, runtimes[i].name, runtimes[i].remedy);
  }
  for (size_t i = 0; is_known && advice_is_due(&gaps, i); i++)
    if (is_new_topic(gaps.modules.items[i].path))
      advise_on_module(&gaps.modules.items[i]);
  gaps_free(&gaps);
  return has_cause;
}
