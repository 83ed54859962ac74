#include "source/outside/samples.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/starts_with.h"
#include "signal/command_line.h"
#include "symbol/kernel.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>

/* The collector gets a descriptor, since the path may mean nothing to it, or be gone by then. */
static void announce_file(struct outbox *outbox, struct mapped_file *file) {
  file->is_announced = true;
  if (file->trouble != NULL && !starts_with(file->path, "/memfd:"))
    outbox_comment(outbox, "%s %s, so its code may lack names and callers", file->path,
                   file->trouble);
  const size_t path_size = strlen(file->path) + 1;
  struct sent_file *sent = file->trouble == NULL && file->source.fd >= 0
                               ? outbox_add(outbox, 0, MESSAGE_FILE, sizeof *sent + path_size)
                               : NULL;
  if (sent == NULL)
    return;
  sent->fd = fcntl(file->source.fd, F_DUPFD_CLOEXEC, 0);
  memcpy(sent->build_id, file->image.build_id, sizeof sent->build_id);
  memcpy(sent + 1, file->path, path_size);
}

static struct module *send_module(struct targets *targets, const struct target *target, uint16_t id,
                                  const char *path, struct module_segment segment) {
  const size_t path_size = strlen(path) + 1;
  struct module *module =
      outbox_add(&targets->outbox, target->image, MESSAGE_MODULE, sizeof *module + path_size);
  if (module == NULL)
    return NULL;
  *module = (struct module){
      .id = id, .segment_count = 1, .path_size = (uint32_t)path_size, .segments = {segment}};
  memcpy(module + 1, path, path_size);
  return module;
}

/* A file that cannot be read gets a path that leads nowhere, lest its successor lend it names. */
static void announce_region(struct targets *targets, struct target *target, struct region *region) {
  struct mapped_file *file = region->file;
  char path[MODULE_MAX_PATH];
  if (file == NULL || region->module_id != 0 || target->module_count + 1 == KERNEL_MODULE_ID)
    return;
  if (!file->is_announced)
    announce_file(&targets->outbox, file);
  (void)snprintf(path, sizeof path, "%s%s", file->path, file->source.size == 0 ? " (unread)" : "");
  struct module *module =
      send_module(targets, target, target->module_count + 1, path,
                  (struct module_segment){region->start, region->limit, region->offset});
  if (module == NULL)
    return;
  memcpy(module->build_id, file->image.build_id, sizeof module->build_id);
  region->module_id = ++target->module_count;
}

static bool find_code(void *context, uintptr_t address, struct code_place *place) {
  const struct target_code *code = context;
  struct region *region = space_find(&code->target->space, address);
  if (region == NULL || address != frame_address(address))
    return false;
  struct mapped_file *file = region->file;
  *place =
      (struct code_place){.rules = file != NULL && file->trouble == NULL ? &file->rules : NULL};
  if (place->rules != NULL &&
      !elf_image_address(&file->image, address - region->start + region->offset,
                         &place->link_address))
    return false; /* the rest of a segment's last page */
  announce_region(code->targets, code->target, region);
  place->module_id = region->module_id;
  return true;
}

static size_t fetch_code(void *context, uint8_t *buffer, uintptr_t address) {
  const struct target_code *code = context;
  return proc_read_memory(code->target->pid, address, buffer, SPAN_BUFFER_BYTES);
}

struct code_finder samples_finder(struct target_code *context) {
  return (struct code_finder){find_code, context->targets->may_read_memory ? fetch_code : NULL,
                              context};
}

void samples_walk(struct targets *targets, struct target *target, const struct stack_copy *copy) {
  struct copy_walk *walk = &targets->walk;
  copy_walk(walk, copy, samples_finder(&(struct target_code){targets, target}));
  if (walk->depth == 0)
    walk->frames[walk->depth++] = frame_address(copy->registers.values[MACHINE_PC]);
}

void samples_use_walk(struct targets *targets, struct outside_sample *sample) {
  sample->user = targets->walk.frames;
  sample->user_depth = targets->walk.depth;
  sample->is_truncated = targets->walk.end != COPY_WHOLE;
  targets->cut_count += targets->walk.end == COPY_TOO_SHORT;
}

void samples_send_status(struct targets *targets, struct target *target, enum stage stage) {
  struct region *program =
      stage == STAGE_RUNNING ? space_find(&target->space, target->program_start) : NULL;
  if (program != NULL) {
    announce_region(targets, target, program);
    target->status.program = program->module_id;
  }
  struct status *status =
      outbox_add(&targets->outbox, target->image, MESSAGE_STATUS, sizeof *status);
  if (status == NULL)
    return;
  *status = target->status;
  status->sent_ns = clock_read_ns(CLOCK_MONOTONIC);
  status->stage = (uint8_t)stage;
}

/* By now the process may have gone on as another program, which its name would show. */
static void send_command_line(struct targets *targets, const struct target *target,
                              const struct target_thread *thread) {
  static char words[128 << 10];
  char path[PROC_PATH_SIZE], line[COMMAND_LINE_SIZE];
  struct proc_stat stat;
  const ssize_t length =
      file_read_small(AT_FDCWD, proc_path(path, thread->tid, "cmdline"), words, sizeof words);
  if (length <= 0 || !proc_read_stat(thread->tid, &stat) || strcmp(stat.name, thread->name) != 0)
    return;
  const size_t size = command_line_write(line, words, (size_t)length);
  char *body = outbox_add(&targets->outbox, target->image, MESSAGE_COMMAND, size);
  if (body != NULL)
    memcpy(body, line, size);
}

static void announce(struct targets *targets, struct target *target) {
  samples_send_status(targets, target, STAGE_RUNNING);
  if (targets->has_kernel_stacks)
    send_module(targets, target, KERNEL_MODULE_ID, KERNEL_PATH,
                (struct module_segment){KERNEL_START, UINT64_MAX, 0});
  target->is_announced = true;
}

void samples_send(struct targets *targets, struct target *target,
                  const struct target_thread *thread, const struct outside_sample *sample) {
  if (target->is_left || sample->weight_ns <= 0)
    return;
  if (!target->is_announced) {
    announce(targets, target);
    send_command_line(targets, target, thread);
  }
  if (target->python_comment != NULL)
    outbox_comment(&targets->outbox, "%s", target->python_comment);
  target->python_comment = NULL;
  const size_t kernel_depth = MIN(sample->kernel_depth, (size_t)WALK_MAX_DEPTH / 2);
  const size_t user_depth = MIN(sample->user_depth, WALK_MAX_DEPTH - kernel_depth);
  struct sent_sample *sent =
      outbox_add(&targets->outbox, target->image, MESSAGE_SAMPLE,
                 sizeof *sent + (kernel_depth + user_depth) * sizeof(uint64_t));
  if (sample->kind != RECORD_CPU)
    target->status.wall_ns += sample->weight_ns;
  if (sent == NULL) {
    targets->lost_ns += sample->weight_ns;
    return;
  }
  const bool is_truncated = sample->is_truncated || user_depth < sample->user_depth;
  *sent = (struct sent_sample){
      (int32_t)sample->count,
      INT32_MAX, /* so that it is not thinned */
      {.weight_ns = sample->weight_ns,
       .time_ns = sample->time_ns,
       .spread_ns = sample->spread_ns,
       .tid = thread->tid,
       .depth = (uint16_t)(kernel_depth + user_depth),
       .kind = (uint8_t)sample->kind,
       .flags = (is_truncated ? RECORD_IS_TRUNCATED : 0) |
                (sample->is_in_kernel || kernel_depth > 0 ? RECORD_IN_KERNEL : 0)}};
  memcpy(sent->record.thread_name, thread->name, sizeof thread->name);
  uint64_t *frames = (uint64_t *)(sent + 1);
  for (size_t i = 0; i < kernel_depth + user_depth; i++)
    frames[i] = i < kernel_depth ? sample->kernel[i] : sample->user[i - kernel_depth];
  if (sample->kind == RECORD_CPU)
    target->covered_ns += sample->weight_ns;
}
