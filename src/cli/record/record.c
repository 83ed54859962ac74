/* cpuprof record: runs a program with the library preloaded, and collects its tree's samples. */
#include "base/arena.h"
#include "base/environment.h"
#include "base/memory.h"
#include "cli/command.h"
#include "cli/record/folder.h"
#include "cli/record/gather.h"
#include "cli/record/plan.h"
#include "cli/record/summary.h"
#include "format/format.h"
#include "report/output.h"
#include "symbol/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

struct invocation {
  struct plan plan;
  struct program program;
  struct folder folder;
  struct gathering gathering;
  struct run run;
};

/* The program's environment. Zero is empty. After a failed allocation, `failed` stays set. */
struct variables {
  ARRAY(char *) entries;
  struct arena texts;
  bool failed;
};

/* `entry` is NULL if there was no memory to make it. */
static void variables_add(struct variables *variables, char *entry) {
  variables->failed |= entry == NULL || !ARRAY_PUSH(&variables->entries, entry);
}

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

/* Whether the program inherits this entry of our environment. Of the library's variables, it
 * inherits only those that change neither what is profiled nor where the profile goes. */
static bool is_inherited(const char *entry, bool is_wall) {
  if (strcmp(entry, "CPUPROFILE_CLOCK=timer") == 0 || strcmp(entry, "CPUPROFILE_CLOCK=perf") == 0)
    return !is_wall;
  if (starts_with(entry, "CPUPROFILE"))
    return starts_with(entry, "CPUPROFILE_MODULE_DIR=") ||
           starts_with(entry, "CPUPROFILE_DEBUG_DIRS=");
  return !starts_with(entry, "LD_PRELOAD=");
}

static int preload_append(struct buffer *list, struct folder *folder, const char *name,
                          struct error *error) {
  char path[PATH_MAX];
  const int result = folder_offer_library(folder, name, path, error);
  if (result == 0)
    buffer_printf(list, "%s%s", list->size > 0 ? ":" : "", path);
  return result;
}

/* The user's libraries come last, so that the heap wrapper passes calls on to their allocator. */
static int variables_add_preload(struct variables *variables, struct invocation *invocation,
                                 struct error *error) {
  const struct plan *plan = &invocation->plan;
  struct buffer list = {0};
  int result = preload_append(&list, &invocation->folder, "libcpuprof.so", error);
  for (size_t i = 0; result == 0 && i < plan->item_count; i++)
    if (plan->items[i].kind->wrappers != NULL)
      result = preload_append(&list, &invocation->folder, plan->items[i].kind->wrappers, error);
  const char *users = getenv("LD_PRELOAD");
  if (users != NULL && users[0] != '\0')
    buffer_printf(&list, ":%s", users);
  const char *joined = buffer_terminate(&list);
  variables_add(variables,
                joined != NULL ? arena_printf(&variables->texts, "LD_PRELOAD=%s", joined) : NULL);
  buffer_free(&list);
  return result;
}

static int variables_fill(struct variables *variables, struct invocation *invocation,
                          struct error *error) {
  const struct plan *plan = &invocation->plan;
  for (char **entry = environ; *entry != NULL; entry++)
    if (is_inherited(*entry, plan->is_wall))
      variables_add(variables, *entry);
  const int result = variables_add_preload(variables, invocation, error);
  if (result < 0)
    return result;
  struct arena *texts = &variables->texts;
  for (const struct plan_item *item = plan->items; item < plan->items + plan->item_count; item++) {
    const struct kind_names *names = &kind_names[item->kind->id];

    if (item->rate != 0)
      variables_add(variables, arena_printf(texts, "%s=%ld", names->rate_variable, item->rate));
  }
  char entry[INBOX_ENTRY_SIZE];
  inbox_write_entry(&invocation->gathering.inbox, entry);
  variables_add(variables, arena_printf(texts, "%s", entry));
  return !variables->failed && ARRAY_PUSH(&variables->entries, NULL) ? 0 : error_no_memory(error);
}

/* Saves the profile. If the path can no longer be written, saves it in the temporary folder
 * instead, and says so. */
static int save(const struct profile *profile, const char *path, const char *kind) {
  struct error error;
  if (output_save(profile, path, &error) == 0)
    return STATUS_OK;
  command_warn("%s", error.text);
  char spare[PATH_MAX];
  (void)snprintf(spare, sizeof spare, "%s/cpuprof-%s-XXXXXX.prof",
                 environment_text("TMPDIR") ?: "/tmp", kind);
  const int fd = mkostemps(spare, sizeof ".prof" - 1, O_CLOEXEC);
  if (fd >= 0 && close(fd) == 0 && output_save(profile, spare, NULL) == 0)
    command_warn("the profile is in %s instead", spare);
  else if (fd >= 0)
    unlink(spare);
  return STATUS_FAILURE;
}

static int report(const struct invocation *invocation, const struct plan_item *item) {
  struct error error;
  struct process_tree *tree = invocation->gathering.tree;
  const enum kind kind = gather_kind_of(&invocation->plan, item);
  struct harvest *harvest = process_tree_harvest(tree, kind);
  if (harvest_complete(harvest, &error) < 0)
    return command_fail("%s", error.text);
  struct profile *profile = harvest->profile;
  profile->time_ns = invocation->run.time_ns;
  profile->duration_ns = invocation->run.duration_ns;
  if (kind == KIND_CPU)
    summary_note_unseen_time(harvest, &invocation->run);
  /* Lines that a pprof file lacks are added when it is read. No other kind has that chance. */
  int64_t run_ns = MAX(invocation->run.duration_ns, invocation->run.cpu_ns);
  for (size_t i = 0; i < item->output_count; i++)
    if (format_of_path(item->outputs[i]) > FORMAT_PPROF_ZSTD)
      run_ns = 0;
  progress_show("reading debug information");
  if (lines_add(process_tree_symbolizer(tree), profile, environment_text("CPUPROFILE_DEBUG_DIRS"),
                run_ns, &error) < 0)
    command_warn("some files and lines are missing: %s", error.text);
  progress_show("writing the profile");
  int status = STATUS_OK;
  for (size_t i = 0; i < item->output_count; i++)
    if (save(profile, item->outputs[i], kind_names[item->kind->id].name) != STATUS_OK)
      status = STATUS_FAILURE;
  summary_print(item->kind->id, harvest, &invocation->run);
  for (size_t i = 0; status == STATUS_OK && i < item->output_count; i++)
    summary_print_written(item->kind->id, item->outputs[i], i + 1 == item->output_count);
  return status;
}

static int conclude(struct invocation *invocation, const char *name) {
  const struct run *run = &invocation->run;
  int status = STATUS_OK;
  if (run->signal != 0 && run->signal != SIGINT && run->signal != SIGPIPE)
    command_warn("%s was ended by signal %d (%s)", name, run->signal, strsignal(run->signal));
  if (run->outlived)
    command_warn("some of the program's processes are still running; the profile ends here");
  progress_show("naming the samples");
  const bool has_heard = gather_end(&invocation->gathering);
  if (!has_heard)
    status = command_fail("no profile was written to %s, as the profiler never started in %s%s",
                          invocation->plan.items[0].outputs[0], name,
                          invocation->program.obstacle != NULL ? "" : "; try cpuprof doctor");
  for (size_t i = 0; has_heard && i < invocation->plan.item_count; i++)
    if (report(invocation, &invocation->plan.items[i]) != STATUS_OK)
      status = STATUS_FAILURE;
  return run->status != 0 ? run->status : status;
}

static int fail_to_run(const char *name, int result) {
  command_warn("cannot run %s: %s", name, strerror(-result));
  return result == -ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static int prepare(struct invocation *invocation, struct variables *variables,
                   struct error *error) {
  run_prepare(&invocation->run);
  int result = gather_prepare(&invocation->gathering, &invocation->plan, error);
  if (result == 0)
    result = variables_fill(variables, invocation, error);
  if (result < 0)
    return result;
  folder_hire_janitor(&invocation->folder, invocation->gathering.inbox.address.id);
  return gather_start(&invocation->gathering, error);
}

static int record(struct invocation *invocation, char *const *argv) {
  const int found = program_find(argv[0], &invocation->program);
  if (found < 0)
    return fail_to_run(argv[0], found);
  if (invocation->program.obstacle != NULL)
    command_warn("%s %s", argv[0], invocation->program.obstacle);

  struct variables variables = {0};
  struct error error;
  int status;
  if (prepare(invocation, &variables, &error) < 0) {
    status = command_fail("%s", error.text);
  } else {
    const int result =
        run_program(&invocation->run, &invocation->program, argv, variables.entries.items);
    status = result < 0 ? fail_to_run(argv[0], result) : conclude(invocation, argv[0]);
  }
  if (!invocation->run.outlived || !invocation->folder.has_janitor)
    folder_remove(&invocation->folder);
  gather_free(&invocation->gathering);
  memory_free((void *)variables.entries.items);
  arena_free(&variables.texts);
  return status;
}

static int record_run(const struct arguments *arguments) {
  if (arguments->operand_count == 0)
    return command_usage_error(arguments, "name a program to run");
  struct invocation invocation = {0};
  const int status =
      plan_make(&invocation.plan, arguments) ?: record(&invocation, arguments->operands);
  plan_free(&invocation.plan);
  return status;
}

static const struct command_option options[] = {
    {"output", 'o', "FILE", "write FILE in its extension's format; may be repeated (KIND.prof)"},
    {"frequency", 'F', "HZ", "samples per second of each thread, capped at 4000 (1000)"},
    {"wall", 0, NULL, "sample waiting threads too; this can interrupt their waits"},
    {"heap", 0, NULL, "record allocations rather than CPU time"},
    {"heap-rate", 0, "BYTES", "mean distance between samples; 1 records all (524288)"},
    {"block", 0, NULL, "record waits for locks and the like rather than CPU time"},
    {"block-rate", 0, "NS", "sample waits shorter than this; 1 records all (10000)"},
    {"cpu", 0, NULL, "record CPU time as well as --heap or --block"},
    {0},
};

const struct command record_command = {
    .name = "record",
    .synopsis = "[-o FILE] [-F HZ] [--wall] [--cpu] [--heap] [--block] -- PROGRAM [ARGUMENT...]",
    .summary = "Profile a program and all its descendants",
    .details =
        "The program keeps its stdin, stdout, signals and exit status. Ctrl-C still gives a\n"
        "profile. Each sample has the labels 'process' and 'pid'.\n"
        "Each kind has its own file. With several, the first of cpu, heap and block takes FILE,\n"
        "and the others add their names: out.prof, out.heap.prof, out.block.prof.\n",
    .options = options,
    .runs_program = true,
    .run = record_run,
};
