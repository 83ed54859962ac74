/* cpuprof record: runs a program or attaches to one, and collects its tree's samples. */
#include "base/clock.h"
#include "base/environment.h"
#include "cli/input.h"
#include "cli/record/browser.h"
#include "cli/record/environment.h"
#include "cli/record/folder.h"
#include "cli/record/gather.h"
#include "cli/record/plan.h"
#include "cli/record/summary.h"
#include "cli/record/watch.h"
#include "format/format.h"
#include "report/output.h"
#include "report/short_names.h"
#include "symbol/lines.h"
#include "symbol/overloads.h"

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
  struct watch watch;
};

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
  profile->time_ns = invocation->watch.time_ns;
  profile->duration_ns = invocation->watch.duration_ns;
  /* The children's CPU time compares with the profile's only if that covers their whole lives. */
  const int64_t cpu_ns = invocation->plan.delay_ns == 0 && invocation->watch.end != WATCH_TIMED_OUT
                             ? invocation->run.cpu_ns
                             : 0;
  if (kind == KIND_CPU)
    summary_note_unseen_time(harvest, cpu_ns);
  /* Lines that a pprof file lacks are added when it is read. No other kind has that chance. */
  int64_t run_ns = MAX(profile->duration_ns, cpu_ns);
  for (size_t i = 0; i < item->output_count; i++)
    if (format_of_path(item->outputs[i]) > FORMAT_PPROF_ZSTD)
      run_ns = 0;
  progress_show("reading debug information");
  const char *debug_folders = environment_text("CPUPROFILE_DEBUG_DIRS");
  if (lines_add(process_tree_symbolizer(tree), profile, debug_folders, run_ns, &error) < 0)
    command_warn("some files and lines are missing: %s", error.text);
  /* A failure has been reported, and the profile is worth saving without those names. */
  (void)naming_fetch(profile, INPUT_NAMES, debug_folders, NULL);
  progress_show("writing the profile");
  int status = STATUS_OK;
  for (size_t i = 0; i < item->output_count; i++)
    if (save(profile, item->outputs[i], kind_names[item->kind->id].name) != STATUS_OK)
      status = STATUS_FAILURE;
  overloads_separate(profile, NULL); /* without memory, they share a row of the summary */
  short_names_apply(profile, NULL);
  summary_print(item->kind->id, harvest, cpu_ns);
  for (size_t i = 0; status == STATUS_OK && i < item->output_count; i++)
    summary_print_written(item->kind->id, item->outputs[i],
                          item->page == NULL && i + 1 == item->output_count);
  if (status == STATUS_OK && item->page != NULL)
    browser_open(item->page, &invocation->run.first_mask);
  return status;
}

static int report_all(struct invocation *invocation, const char *name) {
  const char *path = invocation->plan.items[0].outputs[0];
  progress_show("naming the samples");
  const bool has_heard = gather_end(&invocation->gathering);
  if (!invocation->watch.has_begun)
    return command_fail("no profile was written to %s, as %s during the delay", path,
                        invocation->watch.end == WATCH_ENDED ? "the program ended"
                                                             : "a signal came");
  if (!has_heard && invocation->plan.delay_ns == 0)
    return command_fail("no profile was written to %s, as %s could not be sampled%s", path, name,
                        invocation->program.obstacle != NULL ? "" : "; try cpuprof doctor");
  int status = STATUS_OK;
  for (size_t i = 0; i < invocation->plan.item_count; i++)
    if (report(invocation, &invocation->plan.items[i]) != STATUS_OK)
      status = STATUS_FAILURE;
  return status;
}

static int record_attached(struct invocation *invocation) {
  struct watch *watch = &invocation->watch;
  struct error error;
  if (gather_start(&invocation->gathering, &error) < 0 || watch_attach(watch, &error) < 0 ||
      watch_record(watch, &error) < 0)
    return command_fail("%s", error.text);
  run_conclude(&invocation->run);
  if (watch->end == WATCH_ENDED && watch->has_begun)
    command_warn("the process%s ended after %.1f s", invocation->plan.pid_count > 1 ? "es" : "",
                 (double)watch->duration_ns / NS_PER_S);
  return report_all(invocation, "it");
}

/* A program that outlasts --duration keeps its terminal, signals and status, so we stay too. */
static int follow_program(struct invocation *invocation, const char *name) {
  struct run *run = &invocation->run;
  watch_record(&invocation->watch, NULL);
  run_conclude(run);
  if (run->signal != 0 && run->signal != SIGINT && run->signal != SIGPIPE)
    command_warn("%s was ended by signal %d (%s)", name, run->signal, strsignal(run->signal));
  if (run->outlived && run->ended_ns != 0)
    command_warn("some of the program's processes are still running; the profile ends here");
  const int status = report_all(invocation, name);
  if (run->ended_ns == 0) {
    command_warn("%s runs on without being recorded; cpuprof ends when it does", name);
    run_await_end(run);
  }
  return run->status != 0 ? run->status : status;
}

static int fail_to_run(const char *name, int result) {
  command_warn("cannot run %s: %s", name, strerror(-result));
  return result == -ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static int start_program(struct invocation *invocation, char *const *argv,
                         char *const *environment) {
  struct error error;
  folder_hire_janitor(&invocation->folder, invocation->gathering.inbox.address.id);
  if (gather_start(&invocation->gathering, &error) < 0)
    return command_fail("%s", error.text);
  const int result = run_fork(&invocation->run, &invocation->program, argv, environment)
                         ?: watch_release_child(&invocation->watch, invocation->program.is_foreign);
  return result < 0 ? fail_to_run(argv[0], result) : follow_program(invocation, argv[0]);
}

static int record_program(struct invocation *invocation, char *const *argv) {
  const struct plan *plan = &invocation->plan;
  const int found = program_find(argv[0], &invocation->program);
  if (found < 0)
    return fail_to_run(argv[0], found);
  if (invocation->program.obstacle != NULL)
    command_warn("%s %s", argv[0], invocation->program.obstacle);
  else if (invocation->program.is_foreign && plan_counts_events(plan))
    command_warn("%s is statically linked or has another libc, so its allocations and waits for "
                 "locks cannot be recorded",
                 argv[0]);
  if (plan->is_all_outside && !plan_counts_events(plan))
    return start_program(invocation, argv, environ);

  struct variables variables = {0};
  struct error error;
  const int status = variables_fill(&variables, plan, &invocation->folder,
                                    &invocation->gathering.inbox, &error) < 0
                         ? command_fail("%s", error.text)
                         : start_program(invocation, argv, variables.entries.items);
  if (!invocation->run.outlived || !invocation->folder.has_janitor)
    folder_remove(&invocation->folder);
  variables_free(&variables);
  return status;
}

static int record(struct invocation *invocation, char *const *argv) {
  struct error error;
  invocation->watch = (struct watch){
      .plan = &invocation->plan, .gathering = &invocation->gathering, .run = &invocation->run};
  if (run_prepare(&invocation->run, &error) < 0 ||
      gather_prepare(&invocation->gathering, &invocation->plan, &error) < 0)
    return command_fail("%s", error.text);
  return argv[0] != NULL ? record_program(invocation, argv) : record_attached(invocation);
}

static int record_run(const struct arguments *arguments) {
  struct invocation invocation = {0};
  const int status =
      plan_make(&invocation.plan, arguments) ?: record(&invocation, arguments->operands);
  gather_free(&invocation.gathering);
  plan_free(&invocation.plan);
  return status;
}

static const struct command_option options[] = {
    {"output", 'o', "FILE", "write FILE in its extension's format; may be repeated (KIND.prof)"},
    {"open", 0, NULL, "also write a page (.html), and open it in the browser"},
    {"frequency", 'F', "HZ", "samples per second of each thread, capped at 4000 (1000)"},
    {"pid", 'p', "PID[,PID...]", "attach to running processes and their descendants"},
    {"duration", 0, "SECONDS", "stop recording after this long; the processes run on"},
    {"delay", 0, "SECONDS", "begin recording after this long"},
    {"kernel", 0, NULL, "sample the program from outside, with kernel stacks"},
    {"stack-copy", 0, "KIB", "how much of a stack perf copies, up to 60 (32)"},
    {"wall", 0, NULL, "sample waiting threads too; this can interrupt their waits"},
    {"no-timeline", 0, NULL, "keep only totals: no times of samples, and no spans"},
    {"no-arguments", 0, NULL, "leave out command lines, which may hold secrets"},
    {"no-python", 0, NULL, "leave out Python's frames"},
    {"heap", 0, NULL, "record allocations rather than CPU time"},
    {"heap-rate", 0, "BYTES", "mean distance between samples; 1 records all (524288)"},
    {"block", 0, NULL, "record waits for locks and the like rather than CPU time"},
    {"block-rate", 0, "NS", "sample waits shorter than this; 1 records all (10000)"},
    {"holders", 0, NULL, "blame waits for locks on the code that held them"},
    {"holders-rate", 0, "NS", "sample a lock's releases this far apart; 1 records all (10000)"},
    {"cpu", 0, NULL, "record CPU time as well as --heap, --block or --holders"},
    {0},
};

const struct command record_command = {
    .name = "record",
    .synopsis = "[OPTION...] (-p PID | -- PROGRAM [ARGUMENT...])",
    .summary = "Profile a program or a running process, and all its descendants",
    .details =
        "The program keeps its stdin, stdout, signals and exit status. Ctrl-C still gives a\n"
        "profile. Each sample has the labels 'process', 'pid' and 'command_line'.\n"
        "With -p it records until Ctrl-C, --duration or the process's end, and the process runs "
        "on.\n"
        "Each kind has its own file. With several, the first of cpu, heap, block and holders "
        "takes\n"
        "FILE, and the others add their names: out.prof, out.heap.prof, out.block.prof.\n",
    .options = options,
    .runs_program = true,
    .run = record_run,
};
