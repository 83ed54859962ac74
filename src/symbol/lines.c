#include "symbol/lines.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/private_file.h"
#include "symbol/child.h"
#include "symbol/lines_answer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Nobody's exit waits for lines_symbolize, so it may take long. */
enum { LATER_LIMIT_S = 120 };

struct lines_module {
  const char *dwarf_path, *path;
  ARRAY(struct lines_question) questions;
};

struct lines_job {
  ARRAY(struct lines_module) modules;
  struct arena texts;
  int64_t deadline_ns; /* or 0 */
};

struct command {
  ARRAY(const char *) arguments;
  struct buffer folders, variables, input;
  const char *environment[3];
};

enum { ARGUMENT_DWARF_PATH = 1, ARGUMENT_PATH, ARGUMENT_FIRST_FOLDER };

/* A mapping's entry in the table that lines_job_create keeps; others are a module's index + 1. */
enum { MODULE_UNSEEN = 0, MODULE_NONE = -1 };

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
      .path = arena_copy_text(&job->texts, path, strlen(path))};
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

static int question_compare(const void *a, const void *b, void *context) {
  (void)context;
  const struct lines_question *left = a;
  const struct lines_question *right = b;
  return (left->address > right->address) - (left->address < right->address);
}

/* If time runs out, the modules that matter most have had their turn. */
static int module_compare(const void *a, const void *b, void *context) {
  (void)context;
  const size_t left = ((const struct lines_module *)a)->questions.count;
  const size_t right = ((const struct lines_module *)b)->questions.count;
  return (left < right) - (left > right);
}

int lines_job_create(struct symbolizer *symbolizer, const struct profile *profile,
                     struct lines_job **out) {
  struct lines_job *job = memory_alloc(sizeof *job);
  int *entries = memory_alloc((profile->mappings.count + 1) * sizeof *entries);
  const int result = job != NULL && entries != NULL
                         ? questions_gather(job, symbolizer, profile, entries)
                         : -ENOMEM;
  memory_free(entries);
  *out = NULL;
  if (result < 0 || job->modules.count == 0) {
    lines_job_free(job);
    return result;
  }
  array_sort(job->modules.items, job->modules.count, sizeof(struct lines_module), module_compare,
             NULL);
  for (size_t i = 0; i < job->modules.count; i++)
    array_sort(job->modules.items[i].questions.items, job->modules.items[i].questions.count,
               sizeof(struct lines_question), question_compare, NULL);
  *out = job;
  return 0;
}

void lines_job_set_deadline(struct lines_job *job, int64_t deadline_ns) {
  job->deadline_ns = deadline_ns;
}

void lines_job_free(struct lines_job *job) {
  if (job == NULL)
    return;
  for (size_t i = 0; i < job->modules.count; i++)
    memory_free(job->modules.items[i].questions.items);
  memory_free(job->modules.items);
  arena_free(&job->texts);
  memory_free(job);
}

/* Fills in what all modules share. False when memory runs out. */
static bool command_prepare(struct command *command, const struct lines_options *options) {
  buffer_printf(&command->variables, "CPUPROFILE_DWARF_SECONDS=%d", options->limit_s);
  buffer_putc(&command->variables, '\0');
  const size_t second = command->variables.size;
  if (options->library_path != NULL)
    buffer_printf(&command->variables, "LD_LIBRARY_PATH=%s", options->library_path);
  buffer_putc(&command->variables, '\0');
  buffer_puts(&command->folders, options->debug_folders ?: "");
  buffer_putc(&command->folders, '\0');
  if (command->variables.failed || command->folders.failed ||
      !ARRAY_RESERVE(&command->arguments, ARGUMENT_FIRST_FOLDER + command->folders.size))
    return false;
  command->environment[0] = (const char *)command->variables.data;
  command->environment[1] = options->library_path != NULL ? command->environment[0] + second : NULL;
  const char **arguments = command->arguments.items;
  arguments[0] = options->program;
  arguments += ARGUMENT_FIRST_FOLDER;
  for (char *rest = (char *)command->folders.data; rest != NULL;) {
    const char *folder = strsep(&rest, ":");
    if (folder[0] != '\0')
      *arguments++ = folder;
  }
  *arguments = NULL;
  return true;
}

static int module_run(const struct lines_module *module, struct command *command,
                      int64_t deadline_ns, struct profile *profile) {
  if (clock_read_ns(CLOCK_MONOTONIC) >= deadline_ns)
    return -ETIMEDOUT;
  const struct lines_question *questions = module->questions.items;
  command->arguments.items[ARGUMENT_DWARF_PATH] = module->dwarf_path;
  command->arguments.items[ARGUMENT_PATH] = module->path;
  command->input.size = 0;
  for (size_t i = 0; i < module->questions.count; i++)
    if (i == 0 || questions[i].address != questions[i - 1].address)
      buffer_printf(&command->input, "%" PRIx64 "\n", questions[i].address);
  if (command->input.failed)
    return -ENOMEM;
  const struct child_request request = {command->arguments.items, command->environment,
                                        &command->input, deadline_ns};
  struct child_output output;
  const int ran = child_run(&request, &output);
  const int applied =
      lines_answer_apply(output.text, output.size, questions, module->questions.count, profile);
  child_output_free(&output);
  return ran < 0 ? ran : applied;
}

int lines_job_run(const struct lines_job *job, const struct lines_options *options,
                  struct profile *profile) {
  int64_t deadline_ns = clock_read_ns(CLOCK_MONOTONIC) + options->limit_s * NS_PER_S;
  if (job->deadline_ns != 0 && job->deadline_ns < deadline_ns)
    deadline_ns = job->deadline_ns;
  struct command command = {0};
  const bool is_ready = command_prepare(&command, options);
  int first_failure = is_ready ? 0 : -ENOMEM;
  for (size_t i = 0; is_ready && i < job->modules.count; i++) {
    const struct lines_module *module = &job->modules.items[i];
    const int result =
        module->questions.count > 0 ? module_run(module, &command, deadline_ns, profile) : 0;
    first_failure = first_failure < 0 ? first_failure : result;
  }
  memory_free((void *)command.arguments.items);
  buffer_free(&command.folders);
  buffer_free(&command.variables);
  buffer_free(&command.input);
  return first_failure;
}

static int job_run_later(const struct lines_job *job, const char *debug_folders,
                         struct profile *profile, struct error *error) {
  char *program = memory_alloc(PATH_MAX);
  if (program == NULL)
    return error_no_memory(error);
  const struct lines_options options = {program, debug_folders, secure_getenv("LD_LIBRARY_PATH"),
                                        LATER_LIMIT_S};
  int result = private_file_find(LINES_PROGRAM, program, error);
  if (result == 0 && (result = lines_job_run(job, &options, profile)) < 0) {
    if (result == -ENOMEM)
      error_no_memory(error);
    else if (result == -ETIMEDOUT)
      error_set(error, ETIMEDOUT, "reading DWARF took more than %d s", LATER_LIMIT_S);
    else
      error_system(error, -result, "cannot run %s to read DWARF", program);
  }
  memory_free(program);
  return result;
}

int lines_symbolize(struct profile *profile, const char *debug_folders, const char *binaries,
                    struct error *error) {
  struct symbolizer *symbolizer = symbolizer_create(
      &(struct symbolizer_options){.debug_folders = debug_folders, .binaries = binaries});
  if (symbolizer == NULL)
    return error_no_memory(error);
  struct lines_job *job = NULL;
  int result = symbolizer_rename(symbolizer, profile, error);
  if (result == 0 && lines_job_create(symbolizer, profile, &job) < 0)
    result = error_no_memory(error);
  if (job != NULL)
    result = job_run_later(job, debug_folders, profile, error);
  lines_job_free(job);
  symbolizer_free(symbolizer);
  return result;
}
