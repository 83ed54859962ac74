/* cpuprof record: runs a program with the library preloaded, and makes one profile of its tree. */
#include "base/arena.h"
#include "base/file.h"
#include "base/memory.h"
#include "cli/command.h"
#include "cli/record_folder.h"
#include "cli/record_summary.h"
#include "output/output.h"
#include "symbol/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_HZ = 1000, MOST_HZ = 1000000, MOST_OUTPUTS = 8 };
enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

/* A kind of profile: what to preload for it, and the variable that switches it on. */
struct kind {
  const char *name, *library, *variable, *default_output;
};

static const struct kind cpu_kind = {"cpu", "libcpuprof.so", "CPUPROFILE", "cpu.prof"};

struct recording {
  const struct kind *kind;
  const char *outputs[MOST_OUTPUTS];
  size_t output_count;
  long hz;
  bool is_wall;
  struct program program;
  struct folder folder;
  struct run run;
};

/* Zero is empty. A failed allocation sticks. */
struct variables {
  ARRAY(char *) entries;
  struct arena texts;
  bool failed;
};

__attribute__((format(printf, 2, 3))) static void variables_add(struct variables *variables,
                                                                const char *format, ...) {
  struct buffer text = {0};
  va_list values;
  va_start(values, format);
  buffer_vprintf(&text, format, values);
  va_end(values);
  char *entry =
      text.failed ? NULL : arena_copy_text(&variables->texts, (const char *)text.data, text.size);
  variables->failed |= entry == NULL || !ARRAY_PUSH(&variables->entries, entry);
  buffer_free(&text);
}

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

/* Of the library's variables, those stay that change neither what is recorded nor where to. */
static bool is_inherited(const char *entry, bool is_wall) {
  if (strcmp(entry, "CPUPROFILE_CLOCK=timer") == 0 || strcmp(entry, "CPUPROFILE_CLOCK=perf") == 0)
    return !is_wall;
  if (starts_with(entry, "CPUPROFILE"))
    return starts_with(entry, "CPUPROFILE_MODULE_DIR=") ||
           starts_with(entry, "CPUPROFILE_DEBUG_DIRS=");
  return !starts_with(entry, "LD_PRELOAD=");
}

/* Sets a colon-separated list to `first` and then what the user had in it. */
static void variables_prepend(struct variables *variables, const char *name, const char *first) {
  const char *rest = getenv(name);
  const bool has_rest = rest != NULL && rest[0] != '\0';
  variables_add(variables, "%s=%s%s%s", name, first, has_rest ? ":" : "", has_rest ? rest : "");
}

static int variables_fill(struct variables *variables, const struct recording *recording,
                          struct error *error) {
  const struct kind *kind = recording->kind;
  char library[PATH_MAX];
  const int result = folder_offer_library(&recording->folder, kind->library, library, error);
  if (result < 0)
    return result;
  for (char **entry = environ; *entry != NULL; entry++)
    if (is_inherited(*entry, recording->is_wall))
      variables_add(variables, "%s", *entry);
  variables_prepend(variables, "LD_PRELOAD", library);
  variables_add(variables, "%s=%s/%s-%%p.prof", kind->variable, recording->folder.profiles,
                kind->name);
  variables_add(variables, "CPUPROFILE_FREQUENCY=%ld", recording->hz);
  variables_add(variables, "CPUPROFILE_DWARF=0");
  if (recording->is_wall)
    variables_add(variables, "CPUPROFILE_CLOCK=wall");
  return !variables->failed && ARRAY_PUSH(&variables->entries, NULL) ? 0 : error_no_memory(error);
}

/* A long run must not end in a file that cannot be written. */
static int check_output(const char *path, struct error *error) {
  struct file_target target;
  char temporary[FILE_TEMPORARY_NAME_MAX];
  int result = file_target_open(&target, path);
  if (result == 0) {
    if (!target.is_stream &&
        (result = file_create_temporary(target.directory, target.name, temporary)) >= 0) {
      close(result);
      unlinkat(target.directory, temporary, 0);
    }
    file_target_close(&target);
  }
  return result < 0 ? error_system(error, -result, "cannot write %s", path) : 0;
}

/* If the path has gone bad during the run, the samples go to a file that is kept. */
static int save(const struct profile *profile, const char *path, const struct folder *folder) {
  struct error error;
  if (output_save(profile, path, &error) == 0)
    return STATUS_OK;
  command_warn("%s", error.text);
  char spare[PATH_MAX];
  (void)snprintf(spare, sizeof spare, "%s.prof", folder->outer);
  const int fd = open(spare, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (fd >= 0 && close(fd) == 0 && output_save(profile, spare, NULL) == 0)
    command_warn("the profile is in %s instead", spare);
  else if (fd >= 0)
    unlink(spare);
  return STATUS_FAILURE;
}

static int report(const struct recording *recording, struct harvest *harvest) {
  struct error error;
  struct profile *profile = harvest->profile;
  profile->time_ns = recording->run.time_ns;
  profile->duration_ns = recording->run.duration_ns;
  progress_show("reading debug information");
  if (lines_symbolize(profile, getenv("CPUPROFILE_DEBUG_DIRS"), NULL, &error) < 0)
    command_warn("some files and lines are missing: %s", error.text);
  progress_show("writing the profile");
  int status = STATUS_OK;
  for (size_t i = 0; i < recording->output_count; i++)
    if (save(profile, recording->outputs[i], &recording->folder) != STATUS_OK)
      status = STATUS_FAILURE;
  summary_print_hottest(harvest);
  summary_print_gaps(harvest, &recording->run);
  for (size_t i = 0; status == STATUS_OK && i < recording->output_count; i++)
    summary_print_written(recording->outputs[i], i + 1 == recording->output_count);
  return status;
}

static int conclude(const struct recording *recording, const char *name) {
  const struct run *run = &recording->run;
  struct harvest harvest = {0};
  struct error error;
  int status = STATUS_OK;
  if (run->signal != 0 && run->signal != SIGINT && run->signal != SIGPIPE)
    command_warn("%s was ended by signal %d (%s)", name, run->signal, strsignal(run->signal));
  if (run->outlived)
    command_warn("some of the program's processes are still running; the profile ends here");
  progress_show("merging the processes' profiles");
  if (harvest_gather(&harvest, recording->folder.profiles, recording->kind->name, &error) < 0)
    status = command_fail("%s", error.text);
  else if (harvest.profile != NULL)
    status = report(recording, &harvest);
  else
    command_warn("no profile was written, as the profiler never started in %s%s", name,
                 recording->program.obstacle != NULL ? "" : "; try cpuprof doctor");
  harvest_free(&harvest);
  return run->status != 0 ? run->status : status;
}

static int fail_to_run(const char *name, int result) {
  command_warn("cannot run %s: %s", name, strerror(-result));
  return result == -ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static int record(struct recording *recording, char *const *argv) {
  struct variables variables = {0};
  struct error error;
  int status;
  run_prepare(&recording->run);
  if (folder_create(&recording->folder, &error) < 0 ||
      variables_fill(&variables, recording, &error) < 0) {
    status = command_fail("%s", error.text);
  } else {
    const int result =
        run_program(&recording->run, &recording->program, argv, variables.entries.items);
    status = result < 0 ? fail_to_run(argv[0], result) : conclude(recording, argv[0]);
  }
  folder_remove(&recording->folder);
  memory_free((void *)variables.entries.items);
  arena_free(&variables.texts);
  return status;
}

static int choose_outputs(struct recording *recording, const struct arguments *arguments) {
  size_t cursor = 0;
  for (const char *path; (path = option_next(arguments, "output", &cursor)) != NULL;) {
    if (strcmp(path, "-") == 0 || path[0] == '\0')
      return command_usage_error(arguments, "-o needs a file's name: stdout is the program's");
    if (recording->output_count == MOST_OUTPUTS)
      return command_usage_error(arguments, "-o can be given at most %d times", MOST_OUTPUTS);
    recording->outputs[recording->output_count++] = path;
  }
  if (recording->output_count == 0)
    recording->outputs[recording->output_count++] = recording->kind->default_output;
  struct error error;
  for (size_t i = 0; i < recording->output_count; i++)
    if (check_output(recording->outputs[i], &error) < 0)
      return command_fail("%s", error.text);
  return STATUS_OK;
}

static int record_run(const struct arguments *arguments) {
  struct recording recording = {
      .kind = &cpu_kind, .hz = DEFAULT_HZ, .is_wall = option_value(arguments, "wall") != NULL};
  if (option_integer(arguments, "frequency", 1, MOST_HZ, &recording.hz) != STATUS_OK)
    return STATUS_USAGE;
  if (arguments->operand_count == 0)
    return command_usage_error(arguments, "name a program to run");
  const int status = choose_outputs(&recording, arguments);
  if (status != STATUS_OK)
    return status;
  const char *name = arguments->operands[0];
  const int result = program_find(name, &recording.program);
  if (result < 0)
    return fail_to_run(name, result);
  if (recording.program.obstacle != NULL)
    command_warn("%s %s", name, recording.program.obstacle);
  return record(&recording, arguments->operands);
}

static const struct command_option options[] = {
    {"output", 'o', "FILE", "write FILE in its extension's format; may be repeated (cpu.prof)"},
    {"frequency", 'F', "HZ", "samples per second of each thread, capped at 4000 (1000)"},
    {"wall", 0, NULL, "sample waiting threads too; this can interrupt their waits"},
    {0},
};

const struct command record_command = {
    .name = "record",
    .synopsis = "[-o FILE] [-F HZ] [--wall] -- PROGRAM [ARGUMENT...]",
    .summary = "Profile a program and all its descendants",
    .details =
        "The program keeps its stdin, stdout, signals and exit status. Ctrl-C still gives a\n"
        "profile. Each sample has the labels 'process' and 'pid'.\n",
    .options = options,
    .runs_program = true,
    .run = record_run,
};
