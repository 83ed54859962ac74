#include "symbol/lines.h"

#include "base/arena.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/environment.h"
#include "base/memory.h"
#include "base/private_file.h"
#include "base/starts_with.h"
#include "symbol/lines_answer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

/* Nobody's exit waits for lines_symbolize, so it may take long. */
enum { LATER_LIMIT_S = 120 };

/* Reading a file's DWARF takes about this long. Of a large one, little is read. */
#define READ_LEAST_NS (3 * NS_PER_MS)
#define READ_MOST_NS (500 * NS_PER_MS)
enum { READ_NS_PER_BYTE = 12, RUN_PER_READ = 100, SMALL_LIBRARY_BYTES = 1 << 20 };

static const char TRIMMED[] =
    "some libraries have no lines, as the run was short; cpuprof adds them where it needs them";

struct lines_module {
  const char *dwarf_path, *path;
  ino_t inode; /* at dwarf_path, when the job was planned */
  ARRAY(struct lines_question) questions;
  struct buffer input;
  struct child_output output;
};

struct lines_job {
  ARRAY(struct lines_module) modules;
  struct arena texts;
  /* What the runs for all modules share: */
  const char **arguments; /* in `texts` */
  const char *environment[3];
  int limit_s;
};

enum { ARGUMENT_DWARF_PATH = 1, ARGUMENT_PATH, ARGUMENT_FIRST_FOLDER };

/* A mapping's entry in the table that lines_job_create keeps; others are a module's index + 1. */
enum { MODULE_UNSEEN = 0, MODULE_NONE = -1 };

static ino_t inode_at(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* The mappings of one file share a module. Returns the mapping's entry, or -ENOMEM. */
static int module_intern(struct lines_job *job, struct symbolizer *symbolizer,
                         const struct profile *profile, uint32_t mapping) {
  const char *dwarf_path = NULL;
  const int result = symbolizer_dwarf_path(symbolizer, profile, mapping, &dwarf_path);
  if (result < 0)
    return result == -ENOMEM ? result : MODULE_NONE;
  for (size_t i = 0; i < job->modules.count; i++)
    if (strcmp(job->modules.items[i].dwarf_path, dwarf_path) == 0)
      return (int)i + 1;
  const char *path = profile_string(profile, profile->mappings.items[mapping].path);
  const struct lines_module module = {
      .dwarf_path = arena_copy_text(&job->texts, dwarf_path, strlen(dwarf_path)),
      .path = arena_copy_text(&job->texts, path, strlen(path)),
      .inode = inode_at(dwarf_path)};
  if (module.dwarf_path == NULL || module.path == NULL || !ARRAY_PUSH(&job->modules, module))
    return -ENOMEM;
  return (int)job->modules.count;
}

static int questions_gather(struct lines_job *job, struct symbolizer *symbolizer,
                            const struct profile *profile, int *entries) {
  for (uint32_t i = 0; i < profile->locations.count; i++) {
    const uint32_t mapping = profile->locations.items[i].mapping;
    if (mapping == PROFILE_NO_MAPPING || profile->mappings.items[mapping].path == 0)
      continue;
    if (entries[mapping] == MODULE_UNSEEN)
      entries[mapping] = module_intern(job, symbolizer, profile, mapping);
    if (entries[mapping] == -ENOMEM)
      return -ENOMEM;
    struct lines_question question = {.location = i};
    if (entries[mapping] != MODULE_NONE &&
        symbolizer_link_address(symbolizer, profile, i, &question.address) &&
        !ARRAY_PUSH(&job->modules.items[entries[mapping] - 1].questions, question))
      return -ENOMEM;
  }
  return 0;
}

/* If time runs out, the modules that matter most have had their turn. */
static int module_compare(const void *a, const void *b, void *context) {
  (void)context;
  const struct lines_module *left = a, *right = b;
  return COMPARE(right->questions.count, left->questions.count);
}

/* False when memory runs out. */
static bool command_prepare(struct lines_job *job, const struct lines_options *options) {
  const char **variables = job->environment;
  variables[0] = arena_printf(&job->texts, "CPUPROFILE_DWARF_SECONDS=%d", options->limit_s);
  if (options->library_path != NULL)
    variables[1] = arena_printf(&job->texts, "LD_LIBRARY_PATH=%s", options->library_path);
  char *folders = arena_printf(&job->texts, "%s", options->debug_folders ?: "");
  if (variables[0] == NULL || (options->library_path != NULL && variables[1] == NULL) ||
      folders == NULL)
    return false;

  /* There are no more folders than bytes in their list, and the arena's zeroes end the array. */
  const size_t most = ARGUMENT_FIRST_FOLDER + strlen(folders) + 1;
  job->arguments = (const char **)arena_alloc(&job->texts, most * sizeof(char *));
  if (job->arguments == NULL)
    return false;
  job->arguments[0] = options->program;
  for (size_t next = ARGUMENT_FIRST_FOLDER; folders != NULL;) {
    const char *folder = strsep(&folders, ":");
    if (folder[0] != '\0')
      job->arguments[next++] = folder;
  }
  return true;
}

/* The input lists each address once, in rising order. False when memory runs out. */
static bool module_prepare(struct lines_module *module) {
  struct lines_question *questions = module->questions.items;
  array_sort_by_key(questions, module->questions.count, sizeof *questions);
  for (size_t i = 0; i < module->questions.count; i++)
    if (i == 0 || questions[i].address != questions[i - 1].address)
      buffer_printf(&module->input, "%" PRIx64 "\n", questions[i].address);
  return !module->input.failed;
}

int lines_job_create(struct symbolizer *symbolizer, const struct profile *profile,
                     const struct lines_options *options, struct lines_job **out) {
  struct lines_job *job = memory_alloc(sizeof *job);
  int *entries = memory_alloc((profile->mappings.count + 1) * sizeof *entries);
  bool is_ready = job != NULL && entries != NULL &&
                  questions_gather(job, symbolizer, profile, entries) == 0 &&
                  command_prepare(job, options);
  memory_free(entries);
  for (size_t i = 0; is_ready && i < job->modules.count; i++)
    is_ready = module_prepare(&job->modules.items[i]);
  *out = NULL;
  if (!is_ready || job->modules.count == 0) {
    lines_job_free(job);
    return is_ready ? 0 : -ENOMEM;
  }
  array_sort(job->modules.items, job->modules.count, sizeof(struct lines_module), module_compare,
             NULL);
  job->limit_s = options->limit_s;
  *out = job;
  return 0;
}

static bool is_system_library(const char *path) {
  return starts_with(path, "/lib") || starts_with(path, "/usr/lib");
}

static void trim(struct lines_job *job, struct profile *profile, int64_t run_ns,
                 int64_t small_bytes) {
  const char *program = profile_string(profile, profile->mappings.items[0].path);
  int64_t left_ns = run_ns / RUN_PER_READ;
  size_t kept = 0;
  for (size_t i = 0; i < job->modules.count; i++) {
    struct lines_module *module = &job->modules.items[i];
    struct stat status = {.st_nlink = 1};
    stat(module->dwarf_path, &status);
    /* The lines of a deleted file cannot be added later. */
    const bool is_own = strcmp(module->path, program) == 0 || status.st_nlink == 0 ||
                        (status.st_size <= small_bytes && !is_system_library(module->path));
    const int64_t cost_ns =
        is_own ? 0 : MIN(READ_LEAST_NS + status.st_size * READ_NS_PER_BYTE, READ_MOST_NS);
    if (cost_ns <= left_ns) {
      left_ns -= cost_ns;
      job->modules.items[kept++] = *module;
    } else {
      memory_free(module->questions.items);
      buffer_free(&module->input);
      profile_add_comment(profile, "%s", TRIMMED);
    }
  }
  job->modules.count = kept;
}

void lines_job_trim(struct lines_job *job, struct profile *profile, int64_t run_ns) {
  trim(job, profile, run_ns, SMALL_LIBRARY_BYTES);
}

bool lines_says_trimmed(const char *comment) { return strcmp(comment, TRIMMED) == 0; }

bool lines_were_trimmed(const struct profile *profile) {
  for (size_t i = 0; i < profile->comments.count; i++)
    if (lines_says_trimmed(profile_string(profile, profile->comments.items[i])))
      return true;
  return false;
}

bool lines_job_is_empty(const struct lines_job *job) { return job->modules.count == 0; }

static int module_read(struct lines_job *job, struct lines_module *module, int64_t deadline_ns) {
  if (clock_read_ns(CLOCK_MONOTONIC) >= deadline_ns)
    return -ETIMEDOUT;
  job->arguments[ARGUMENT_DWARF_PATH] = module->dwarf_path;
  job->arguments[ARGUMENT_PATH] = module->path;
  const struct child_request request = {job->arguments, job->environment, &module->input,
                                        deadline_ns};
  const int result = child_run(&request, &module->output);
  /* The file may have been replaced, or its descriptor closed and the number used again. */
  if (inode_at(module->dwarf_path) != module->inode)
    child_output_free(&module->output);
  return result;
}

int lines_job_read(struct lines_job *job, int64_t deadline_ns) {
  const int64_t limit_ns = clock_read_ns(CLOCK_MONOTONIC) + job->limit_s * NS_PER_S;
  int first_failure = 0;
  for (size_t i = 0; i < job->modules.count && job->modules.items[i].questions.count > 0; i++) {
    const int result =
        module_read(job, &job->modules.items[i], deadline_ns < limit_ns ? deadline_ns : limit_ns);
    first_failure = first_failure ?: result;
  }
  return first_failure;
}

int lines_job_apply(const struct lines_job *job, struct profile *profile) {
  int first_failure = 0;
  for (size_t i = 0; i < job->modules.count; i++) {
    const struct lines_module *module = &job->modules.items[i];
    const int result =
        module->output.size == 0
            ? 0
            : lines_answer_apply(module->output.text, module->output.size, module->questions.items,
                                 module->questions.count, profile);
    first_failure = first_failure ?: result;
  }
  return first_failure;
}

void lines_job_free(struct lines_job *job) {
  if (job == NULL)
    return;
  for (size_t i = 0; i < job->modules.count; i++) {
    memory_free(job->modules.items[i].questions.items);
    buffer_free(&job->modules.items[i].input);
    child_output_free(&job->modules.items[i].output);
  }
  memory_free(job->modules.items);
  arena_free(&job->texts);
  memory_free(job);
}

static int job_run_later(struct lines_job *job, char program[PATH_MAX], struct profile *profile,
                         struct error *error) {
  int result = private_file_find(LINES_PROGRAM, program, error);
  if (result < 0)
    return result;
  result = child_is_allowed(0) ? lines_job_read(job, INT64_MAX) : -EPERM;
  if (lines_job_apply(job, profile) < 0 || result == -ENOMEM)
    return error_no_memory(error);
  if (result == -ETIMEDOUT)
    return error_set(error, ETIMEDOUT, "reading DWARF took more than %d s", LATER_LIMIT_S);
  return result < 0 ? error_system(error, -result, "cannot run %s to read DWARF", program) : 0;
}

int lines_add(struct symbolizer *symbolizer, struct profile *profile, const char *debug_folders,
              int64_t run_ns, struct error *error) {
  char *program = memory_alloc(PATH_MAX); /* it is looked for only if there is DWARF to read */
  const struct lines_options options = {program, debug_folders, environment_text("LD_LIBRARY_PATH"),
                                        LATER_LIMIT_S};
  struct lines_job *job = NULL;
  int result = 0;
  if (program == NULL || lines_job_create(symbolizer, profile, &options, &job) < 0)
    result = error_no_memory(error);
  if (job != NULL && run_ns > 0)
    trim(job, profile, run_ns, INT64_MAX);
  if (job != NULL && !lines_job_is_empty(job))
    result = job_run_later(job, program, profile, error);
  lines_job_free(job);
  memory_free(program);
  return result;
}

int lines_symbolize(struct profile *profile, const char *debug_folders, const char *binaries,
                    struct error *error) {
  struct symbolizer *symbolizer = symbolizer_create(
      &(struct symbolizer_options){.debug_folders = debug_folders, .binaries = binaries});
  int result =
      symbolizer != NULL ? symbolizer_rename(symbolizer, profile, error) : error_no_memory(error);
  if (result == 0)
    result = lines_add(symbolizer, profile, debug_folders, 0, error);
  if (result == 0 && profile_remove_comments(profile, lines_says_trimmed) < 0)
    result = error_no_memory(error);
  symbolizer_free(symbolizer);
  return result;
}
