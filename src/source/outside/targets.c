#include "source/outside/targets.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/starts_with.h"
#include "elf/program.h"
#include "source/outside/python.h"
#include "source/outside/samples.h"
#include "symbol/lines.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

static size_t table_place(const id_table *table, int id) {
  return array_count_below(table->items, table->count, sizeof *table->items, (uint64_t)id);
}

static void *table_find(const id_table *table, int id) {
  const size_t at = table_place(table, id);
  return at < table->count && table->items[at].id == (uint64_t)id ? table->items[at].item : NULL;
}

/* Adds a zeroed item for an id that is new. */
static void *table_add(id_table *table, int id, size_t size) {
  void *item = ARRAY_RESERVE(table, 1) ? memory_alloc(size) : NULL;
  const size_t at = table_place(table, id);
  if (item == NULL)
    return NULL;
  memmove(table->items + at + 1, table->items + at, (table->count++ - at) * sizeof *table->items);
  table->items[at] = (struct id_entry){(uint64_t)id, item};
  return item;
}

/* Frees the item of an id that is there. */
static void table_remove(id_table *table, int id) {
  const size_t at = table_place(table, id);
  memory_free(table->items[at].item);
  memmove(table->items + at, table->items + at + 1, (--table->count - at) * sizeof *table->items);
}

struct target *targets_find(const struct targets *targets, int pid) {
  return table_find(&targets->processes, pid);
}

struct target_thread *target_find_thread(const struct target *target, int tid) {
  return table_find(&target->threads, tid);
}

struct target_thread *target_add_thread(struct target *target, int tid) {
  struct target_thread *thread = target_find_thread(target, tid);
  if (thread == NULL && (thread = table_add(&target->threads, tid, sizeof *thread)) != NULL)
    thread->tid = tid;
  return thread;
}

void target_remove_thread(struct target *target, int tid) {
  struct target_thread *thread = target_find_thread(target, tid);
  if (thread == NULL)
    return;
  memory_free(thread->event_ids);
  memory_free(thread->peek);
  memory_free(thread->wait.items);
  table_remove(&target->threads, tid);
}

static void begin_image(struct targets *targets, struct target *target, int64_t cpu_ns) {
  const struct status before = target->status;
  target->image = ++targets->image_count << TARGET_IMAGE_SHIFT;
  target->status = (struct status){.began_ns = clock_read_ns(CLOCK_MONOTONIC),
                                   .began_s = before.began_s,
                                   .from_cpu_ns = cpu_ns,
                                   .cpu_ns = cpu_ns,
                                   .pid = target->pid,
                                   .inner_pid = before.inner_pid,
                                   .uid = before.uid,
                                   .first_round = 1,
                                   .way = before.way};
  target->is_announced = false;
  target->module_count = 0;
  target->python = (struct python_runtime){0};
  target->python_comment = NULL;
  target->program_start = 0;
  target->covered_ns = target->unsettled_ns = 0;
}

/* The kernel does not say whose samples it has lost. They are charged to whoever lacks time. */
static void end_image(struct targets *targets, struct target *target, enum stage stage) {
  struct status *status = &target->status;
  if (target->is_left)
    return;
  status->cpu_ns = MAX(status->cpu_ns, status->from_cpu_ns + target->covered_ns);
  status->lost_ns =
      MIN(status->cpu_ns - status->from_cpu_ns - target->covered_ns, targets->lost_ns);
  status->lost_count = status->lost_ns / targets->period_ns;
  targets->lost_ns -= status->lost_ns;
  samples_send_status(targets, target, stage);
}

static struct target *add(struct targets *targets, int pid, struct status status) {
  struct target *target = table_add(&targets->processes, pid, sizeof *target);
  if (target == NULL)
    return NULL;
  *target = (struct target){.pid = pid,
                            .status = status,
                            .attached_cpu_ns = status.cpu_ns,
                            .read_ns = clock_read_ns(CLOCK_MONOTONIC)};
  begin_image(targets, target, status.cpu_ns);
  return target;
}

struct target *targets_add(struct targets *targets, int pid, enum way way, bool has_startup) {
  struct proc_stat stat = {.began_ns = 0};
  proc_read_stat(pid, &stat);
  const int64_t booted_ns = clock_read_ns(CLOCK_REALTIME) - clock_read_ns(CLOCK_BOOTTIME);
  const int64_t cpu_ns = proc_read_cpu_ns(pid);
  struct target *target = add(targets, pid,
                              (struct status){.began_s = (booted_ns + stat.began_ns) / NS_PER_S,
                                              .cpu_ns = MAX(cpu_ns, 0),
                                              .inner_pid = (int32_t)proc_read_status(pid, "NStgid"),
                                              .uid = (uint32_t)proc_read_status(pid, "Uid"),
                                              .way = (uint8_t)way});
  if (target != NULL && has_startup)
    target->status.loaded_cpu_ns = target->status.from_cpu_ns;
  return target;
}

struct target *targets_add_child(struct targets *targets, const struct target *parent, int pid) {
  const bool is_contained = parent->status.inner_pid != parent->pid;
  struct target *target = add(
      targets, pid,
      (struct status){.began_s = time(NULL),
                      .inner_pid = is_contained ? (int32_t)proc_read_status(pid, "NStgid") : pid,
                      .uid = parent->status.uid,
                      .way = parent->status.way});
  if (target == NULL)
    return NULL;
  target->is_left = parent->is_left;
  target->program_start = parent->program_start;
  memcpy(target->status.name, parent->status.name, sizeof target->status.name);
  target->python_comment = parent->python_comment;
  space_copy(&target->space, &parent->space);
  return target;
}

static void discard(struct targets *targets, struct target *target) {
  while (target->threads.count > 0)
    target_remove_thread(target, (int)target->threads.items[target->threads.count - 1].id);
  memory_free(target->threads.items);
  space_free(&target->space);
  table_remove(&targets->processes, target->pid);
}

void targets_remove(struct targets *targets, struct target *target) {
  end_image(targets, target, STAGE_EXIT);
  discard(targets, target);
}

void targets_free(struct targets *targets) {
  while (targets->processes.count > 0)
    discard(targets, targets->processes.items[targets->processes.count - 1].item);
  memory_free(targets->processes.items);
  memory_free(targets->chain);
  mapped_files_free(&targets->files);
  outbox_free(&targets->outbox);
}

void target_note_exec(struct targets *targets, struct target *target) {
  if (target->is_named)
    outbox_comment(&targets->outbox, "process %d (%s) went on as another program", target->pid,
                   target->status.name);
  end_image(targets, target, STAGE_EXEC);
  space_free(&target->space);
  begin_image(targets, target, target->status.cpu_ns);
  target->is_left = false;
}

bool mapping_is_our_library(const struct proc_mapping *mapping) {
  return starts_with(basename(mapping->path), "libcpuprof.so") ||
         strcmp(basename(mapping->path), LINES_PROGRAM) == 0;
}

/* Reads the path that was given to exec. False if the process has since ended or run another
 * program than this one. */
static bool read_exec_path(int tid, const char *program, char path[PATH_MAX]) {
  enum { MOST_ENTRIES = 64 };
  char link[PROC_PATH_SIZE];
  Elf64_auxv_t entries[MOST_ENTRIES] = {0};
  file_read_small(AT_FDCWD, proc_path(link, tid, "auxv"), (char *)entries, sizeof entries);
  const ssize_t length = readlink(proc_path(link, tid, "exe"), path, PATH_MAX - 1);
  path[MAX(length, 0)] = '\0';
  proc_cut_deleted(path);
  if (strcmp(path, program) != 0)
    return false;
  for (size_t i = 0; i < MOST_ENTRIES; i++)
    if (entries[i].a_type == AT_EXECFN)
      return memchr(path, '\0', proc_read_memory(tid, entries[i].a_un.a_val, path, PATH_MAX)) !=
             NULL;
  return false;
}

/* Right after an exec, the thread has the first 15 bytes of the name that it was started with. That
 * serves for a process that we hear of too late. */
static void name_after(struct target *target, int tid, const struct region *program,
                       bool is_after_exec) {
  char started_as[PATH_MAX];
  const char *path = program->file->path;
  const struct target_thread *thread = is_after_exec ? target_find_thread(target, tid) : NULL;
  const char *brief = thread != NULL ? thread->name : "";
  if (read_exec_path(tid, path, started_as) &&
      strncmp(basename(started_as), brief, strlen(brief)) == 0)
    path = status_path(started_as, path);
  else if (strncmp(basename(path), brief, THREAD_NAME_SIZE - 1) != 0 && strcmp(brief, "exe") != 0 &&
           brief[strspn(brief, "0123456789")] != '\0') /* as for /proc/self/exe and /dev/fd/3 */
    path = brief;
  target->program_start = program->start;
  (void)snprintf(target->status.name, sizeof target->status.name, "%.*s", STATUS_NAME_SIZE - 1,
                 basename(path));
}

struct noting {
  struct targets *targets;
  struct target *target;
  int tid;
  const char *program; /* its path; or NULL after an exec, when it is the first file to be mapped */
};

static bool has_loader(const struct elf_image *image) {
  for (size_t i = 0; i < image->segment_count; i++)
    if (image->segments[i].p_type == PT_INTERP)
      return true;
  return false;
}

/* A program without libc may have our library loaded, but does not join. One without a loader may
 * be running another that does, as ld.so and Valgrind do. */
static bool may_join(const struct target *target) {
  const struct region *program = space_find(&target->space, target->program_start);
  return program == NULL || program->file == NULL || program->file->source.fd < 0 ||
         !has_loader(&program->file->image) ||
         !program_is_foreign(fcntl(program->file->source.fd, F_DUPFD_CLOEXEC, 0));
}

static void note_mapping(const struct proc_mapping *mapping, void *context) {
  const struct noting *noting = context;
  struct targets *targets = noting->targets;
  struct target *target = noting->target;
  if (targets->leaves_members && mapping_is_our_library(mapping) && may_join(target)) {
    if (target->is_announced)
      end_image(targets, target, STAGE_EXEC);
    target->is_left = true;
  }
  if (target->is_left)
    return;
  const struct region region = {mapping->start, mapping->limit, mapping->offset,
                                mapped_files_open(&targets->files, noting->tid, mapping), 0};
  if (target->program_start == 0 && region.file != NULL &&
      (noting->program == NULL || strcmp(noting->program, mapping->path) == 0))
    name_after(target, noting->tid, &region, noting->program == NULL);
  outside_python_note(targets, target, &region);
  space_add(&target->space, region);
}

void target_note_mapping(struct targets *targets, struct target *target, int tid,
                         const struct proc_mapping *mapping) {
  note_mapping(mapping, &(struct noting){targets, target, tid, NULL});
}

bool target_read_maps(struct targets *targets, struct target *target, int tid) {
  char link[PROC_PATH_SIZE], program[PATH_MAX] = "";
  struct proc_stat stat;
  if (!proc_read_stat(tid, &stat) ||
      readlink(proc_path(link, tid, "exe"), program, sizeof program - 1) < 0)
    return false;
  target->layout = stat.layout;
  target->memory_bytes = stat.memory_bytes;
  target->mapped_ns = clock_read_ns(CLOCK_MONOTONIC);
  return proc_visit_code(tid, note_mapping, &(struct noting){targets, target, tid, program});
}

bool target_read_clock(struct target *target, int64_t now_ns) {
  const int64_t cpu_ns = proc_read_cpu_ns(target->pid);
  if (cpu_ns < target->attached_cpu_ns) /* or another process has its id */
    return false;
  target->status.cpu_ns = cpu_ns;
  target->read_ns = now_ns;
  return true;
}
