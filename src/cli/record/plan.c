#include "cli/record/plan.h"

#include "base/file.h"
#include "format/format.h"
#include "source/outside/perf_rings.h"
#include "source/outside/permits.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct plan_kind kinds[PLAN_MAX_KINDS] = {
    {KIND_CPU, NULL, "frequency", 1000000, 1000},
    {KIND_HEAP, "libcpuprof-heap.so", "heap-rate", INT_MAX, 0},
    {KIND_BLOCK, "libcpuprof-block.so", "block-rate", INT_MAX, 0},
    {KIND_HOLDERS, "libcpuprof-block.so", "holders-rate", INT_MAX, 10000},
};

/* Adds each kind that an option names. Giving a kind's rate asks for that kind too. */
static int choose_kinds(struct plan *plan, const struct arguments *arguments) {
  plan->is_wall = option_value(arguments, "wall") != NULL;
  plan->asks_for_kernel = option_value(arguments, "kernel") != NULL;
  plan->keeps_time = option_value(arguments, "no-timeline") == NULL;
  plan->keeps_arguments = option_value(arguments, "no-arguments") == NULL;
  plan->wants_python = option_value(arguments, "no-python") == NULL;
  for (const struct plan_kind *kind = kinds; kind < kinds + PLAN_MAX_KINDS; kind++) {
    if (option_value(arguments, kind_names[kind->id].name) == NULL &&
        option_value(arguments, kind->rate_option) == NULL &&
        !(kind->id == KIND_CPU && (plan->is_wall || plan->asks_for_kernel)))
      continue;
    struct plan_item *item = &plan->items[plan->item_count++];
    *item = (struct plan_item){.kind = kind, .rate = kind->default_rate};
    if (option_integer(arguments, kind->rate_option, 1, kind->most_rate, &item->rate) != STATUS_OK)
      return STATUS_USAGE;
  }
  if (plan->item_count == 0)
    plan->items[plan->item_count++] =
        (struct plan_item){.kind = &kinds[0], .rate = kinds[0].default_rate};
  return STATUS_OK;
}

/* Spaces may part the ids too, as pidof and pgrep print them. */
static int add_pids(struct plan *plan, const struct arguments *arguments, const char *list) {
  static const char separators[] = ", \n";
  const char *at = list + strspn(list, separators);
  do {
    char *end;
    const long pid = strtol(at, &end, 10);
    if (pid <= 0 || pid > INT_MAX || strchr(separators, *end) == NULL)
      return command_usage_error(arguments, "-p takes process ids, as in 1234,1240, not '%s'",
                                 list);
    if (plan->pid_count == PLAN_MAX_PIDS)
      return command_usage_error(arguments, "-p takes at most %d processes", PLAN_MAX_PIDS);
    plan->pids[plan->pid_count++] = (int)pid;
    at = end + strspn(end, separators);
  } while (*at != '\0');
  return STATUS_OK;
}

static int choose_processes(struct plan *plan, const struct arguments *arguments) {
  size_t cursor = 0;
  for (const char *list; (list = option_next(arguments, "pid", &cursor)) != NULL;)
    if (add_pids(plan, arguments, list) != STATUS_OK)
      return STATUS_USAGE;
  plan->is_all_outside = plan->pid_count > 0 || plan->asks_for_kernel;
  if (plan->pid_count == 0 && arguments->operand_count == 0)
    return command_usage_error(arguments, "name a program to run, or a process with -p");
  if (plan->pid_count > 0 && arguments->operand_count > 0)
    return command_usage_error(arguments,
                               "-p takes the place of a program, but '%s' follows. Put commas "
                               "between ids, and use --duration to end by itself",
                               arguments->operands[0]);
  return STATUS_OK;
}

static int check_together(const struct plan *plan, const struct arguments *arguments) {
  if (plan_counts_events(plan) && plan->pid_count > 0)
    return command_usage_error(arguments,
                               "--heap, --block and --holders need a library in the program, so "
                               "record must start it: they do not work with -p");
  if (plan_counts_events(plan) && plan->delay_ns > 0)
    return command_usage_error(
        arguments, "--delay works for CPU and wall time, not with --heap, --block or --holders");
  if (plan->is_wall && plan->asks_for_kernel)
    return command_usage_error(arguments, "--kernel works for CPU time, not with --wall");
  return STATUS_OK;
}

static int check_processes(struct plan *plan) {
  struct error error;
  for (size_t i = 0; i < plan->pid_count; i++) {
    const int given = plan->pids[i];
    if (permits_check_process(&plan->pids[i], &error) < 0)
      return command_fail("%s", error.text);
    if (plan->pids[i] != given)
      command_warn("%d is a thread, so its whole process %d is recorded", given, plan->pids[i]);
  }
  return STATUS_OK;
}

/* The file for one kind. The first kind takes the path itself, and the others put their names
 * before its extension. With no path, each is KIND.prof. NULL when memory runs out. */
static const char *output_name(struct plan *plan, size_t index, const char *path) {
  const char *kind = kind_names[plan->items[index].kind->id].name;
  if (path == NULL)
    return arena_printf(&plan->texts, "%s.prof", kind);
  if (index == 0)
    return path;
  const char *extension = format_extension(path);
  return arena_printf(&plan->texts, "%.*s.%s%s", (int)(extension - path), path, kind, extension);
}

static bool is_taken_by_another(const struct plan *plan, size_t index, const char *path) {
  for (size_t i = 0; i < plan->item_count; i++)
    for (size_t j = 0; i != index && j < plan->items[i].output_count; j++)
      if (strcmp(plan->items[i].outputs[j], path) == 0)
        return true;
  return false;
}

/* Checks now that `path` can be written, so that a long run does not fail at its end. */
static int check_output(const char *path, bool *is_stream, struct error *error) {
  struct file_target target;
  char temporary[FILE_TEMPORARY_NAME_MAX];
  int result = file_target_open(&target, path);
  if (result == 0) {
    *is_stream = target.is_stream;
    if (!target.is_stream &&
        (result = file_create_temporary(target.directory, target.name, temporary)) >= 0) {
      close(result);
      unlinkat(target.directory, temporary, 0);
    }
    file_target_close(&target);
  }
  return result < 0 ? error_system(error, -result, "cannot write %s", path) : 0;
}

static int add_output(struct plan *plan, const struct arguments *arguments, const char *path) {
  if (plan->items[0].output_count == PLAN_MAX_OUTPUTS)
    return command_usage_error(arguments, "-o can be given at most %d times", PLAN_MAX_OUTPUTS);
  for (size_t i = 0; i < plan->item_count; i++) {
    const char *name = output_name(plan, i, path);
    struct error error;
    bool is_stream = false;
    if (name == NULL)
      return command_no_memory();
    if (is_taken_by_another(plan, i, name))
      return command_usage_error(arguments, "two kinds of profile would go to %s", name);
    if (check_output(name, &is_stream, &error) < 0)
      return command_fail("%s", error.text);
    if (is_stream && path != NULL && plan->item_count > 1)
      return command_usage_error(arguments, "several kinds need ordinary files, unlike %s", name);
    plan->items[i].outputs[plan->items[i].output_count++] = name;
  }
  return STATUS_OK;
}

/* Chooses the first page among the outputs. Without one, adds one that is named after the first. */
static int choose_pages(struct plan *plan, const struct arguments *arguments) {
  const struct plan_item *first = &plan->items[0];
  size_t index = 0;
  while (index < first->output_count && format_of_path(first->outputs[index]) != FORMAT_HTML)
    index++;
  if (index == first->output_count) {
    const char *model = first->outputs[0], *extension = format_extension(model);
    const char *path =
        extension[0] != '\0'
            ? arena_printf(&plan->texts, "%.*s.html", (int)(extension - model), model)
            : arena_printf(&plan->texts, "%s.html", kind_names[first->kind->id].name);
    const int status = path != NULL ? add_output(plan, arguments, path) : command_no_memory();
    if (status != STATUS_OK)
      return status;
  }
  for (size_t i = 0; i < plan->item_count; i++)
    plan->items[i].page = plan->items[i].outputs[index];
  return STATUS_OK;
}

int plan_make(struct plan *plan, const struct arguments *arguments) {
  int status = choose_kinds(plan, arguments) ?: choose_processes(plan, arguments);
  status = status ?: option_seconds(arguments, "delay", true, &plan->delay_ns);
  status = status ?: option_seconds(arguments, "duration", false, &plan->duration_ns);
  status = status
               ?: option_integer(arguments, "stack-copy", 1, PERF_MOST_COPY_BYTES >> 10,
                                 &plan->copy_kib);
  status = status ?: check_together(plan, arguments);
  status = status ?: check_processes(plan);
  size_t cursor = 0;
  for (const char *path;
       status == STATUS_OK && (path = option_next(arguments, "output", &cursor)) != NULL;)
    status = strcmp(path, "-") == 0 || path[0] == '\0'
                 ? command_usage_error(arguments, "-o needs a file's name: stdout is the program's")
                 : add_output(plan, arguments, path);
  if (status == STATUS_OK && plan->items[0].output_count == 0)
    status = add_output(plan, arguments, NULL);
  if (status == STATUS_OK && option_value(arguments, "open") != NULL)
    status = choose_pages(plan, arguments);
  return status;
}

void plan_free(struct plan *plan) { arena_free(&plan->texts); }
