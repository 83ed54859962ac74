#include "source/outside/python.h"

#include "base/memory.h"

#include <string.h>

static const Elf64_Shdr *section_of(const struct region *region) {
  return region->file != NULL && region->file->trouble == NULL
             ? elf_image_section_named(&region->file->image, PYTHON_RUNTIME_SECTION)
             : NULL;
}

static struct python_symbols symbols_of(const struct region *region) {
  struct python_symbols symbols = {0, 0};
  const struct elf_image *image =
      region != NULL && region->file != NULL ? &region->file->image : NULL;
  for (size_t i = 0; image != NULL && i < image->segment_count; i++) {
    const Elf64_Phdr *segment = &image->segments[i];
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) != 0)
      symbols.bias = region->start - region->offset + segment->p_offset - segment->p_vaddr;
    else if (segment->p_type == PT_DYNAMIC)
      symbols.dynamic = segment->p_vaddr;
  }
  symbols.dynamic += symbols.dynamic != 0 ? symbols.bias : 0;
  return symbols;
}

/* False if its memory cannot be read. */
static bool identify(int tid, const struct region *region, const struct region *program,
                     struct python_runtime *runtime) {
  const struct python_memory memory = {tid, true};
  const struct python_symbols own = symbols_of(region);
  const Elf64_Shdr *section = section_of(region);
  const struct python_module module = {own, symbols_of(program), own.bias + section->sh_addr,
                                       section->sh_size};
  return python_read(memory, &(char){0}, module.section, 1) &&
         python_find(memory, &module, runtime);
}

struct looking {
  struct targets *targets;
  int pid;
  bool is_found;
};

static void look_in(const struct proc_mapping *mapping, void *context) {
  struct looking *looking = context;
  if (looking->is_found || mapping->limit - mapping->start < PYTHON_LEAST_CODE_BYTES)
    return;
  const struct region region = {mapping->start, mapping->limit, mapping->offset,
                                mapped_files_open(&looking->targets->files, looking->pid, mapping),
                                0};
  struct python_runtime runtime;
  looking->is_found = section_of(&region) != NULL &&
                      identify(looking->pid, &region, NULL, &runtime) && runtime.layout != NULL;
  if (region.file != NULL)
    region.file->uses--;
}

bool outside_python_is_in(struct targets *targets, int pid) {
  struct looking looking = {targets, pid, false};
  if (targets->wants_python && targets->may_read_memory)
    proc_visit_code(pid, look_in, &looking);
  return looking.is_found;
}

static const char *obstacle(const struct targets *targets, struct target *target,
                            const struct region *region) {
  if (!targets->may_read_memory ||
      !identify(target->pid, region, space_find(&target->space, target->program_start),
                &target->python))
    return PYTHON_LEFT_OUT "the process's memory may not be read";
  if (target->python.layout != NULL && target->status.way == WAY_PERF)
    return PYTHON_LEFT_OUT
        "perf cannot see them. Name the Python process with -p, without --kernel";
  return target->python.comment;
}

void outside_python_note(struct targets *targets, struct target *target,
                         const struct region *region) {
  if (!targets->wants_python || target->python.address != 0 || section_of(region) == NULL)
    return;
  target->python_comment = obstacle(targets, target, region);
}

void outside_python_read(struct targets *targets, struct target *target,
                         struct target_thread *thread) {
  if (target->python.layout != NULL && targets->chain == NULL)
    targets->chain = memory_alloc(sizeof *targets->chain);
  targets->has_chain = target->python.layout != NULL && targets->chain != NULL;
  if (!targets->has_chain)
    return;
  if (thread->inner_tid == 0)
    thread->inner_tid = target->status.inner_pid != target->pid
                            ? (int)proc_read_status(thread->tid, "NSpid")
                            : thread->tid;
  python_chain_read(targets->chain, &target->python,
                    &(struct python_thread){{thread->tid, true},
                                            thread->inner_tid,
                                            thread->tid == target->pid,
                                            &thread->python_hint,
                                            NULL});
}

static void send_function(struct targets *targets, const struct target *target, uint64_t frame) {
  struct python_function *function = python_function_by_id(python_frame_function(frame));
  const uint32_t turn = (uint32_t)(target->image >> TARGET_IMAGE_SHIFT);
  void *body = function != NULL && atomic_exchange(&function->told_in_turn, turn) != turn
                   ? outbox_add(&targets->outbox, target->image, MESSAGE_FUNCTION,
                                python_function_size(function))
                   : NULL;
  if (body != NULL)
    memcpy(body, function, python_function_size(function));
}

void outside_python_merge(struct targets *targets, const struct target *target) {
  static struct walk_frame native[WALK_MAX_DEPTH];
  struct copy_walk *walk = &targets->walk;
  if (!targets->has_chain)
    return;
  for (size_t i = 0; i < walk->depth; i++)
    native[i] = (struct walk_frame){.frame = walk->frames[i], .sp = walk->sps[i]};
  struct mixed_stack stack = {native, (uint32_t)walk->depth, walk->end != COPY_WHOLE};
  python_chain_merge(targets->chain, &stack);
  for (walk->depth = 0; walk->depth < stack.depth; walk->depth++) {
    walk->frames[walk->depth] = stack.frames[walk->depth].frame;
    send_function(targets, target, walk->frames[walk->depth]);
  }
  if (stack.is_truncated && walk->end == COPY_WHOLE)
    walk->end = COPY_STUCK;
}
