#include "collect/jit.h"

#include "base/bulky.h"
#include "base/clock.h"
#include "base/starts_with.h"
#include "signal/python_functions.h"
#include "signal/walk.h"

#include <string.h>

#define BUSY_NS (10 * NS_PER_S)
enum { MOST_TRIES = 256 };

/* A runtime that maps its code twice, to write and to run it, keeps it in a memfd. */
static bool may_be_jit_code(const struct module *module) {
  return module == NULL ||
         (module->build_id[0] == '\0' && starts_with(module_path(module), "/memfd:"));
}

const struct module *jit_note_module(struct jit *jit, const struct module *module) {
  jit->is_suspected |= may_be_jit_code(module);
  return module;
}

void jit_poll(struct jit *jit) {
  if (!jit->is_suspected)
    return;
  jit->is_fresh = true;
  if (perf_map_poll(&jit->map))
    jit->changed_ns = clock_read_ns(CLOCK_MONOTONIC);
}

bool jit_is_busy(const struct jit *jit, int64_t now_ns) {
  return jit->changed_ns != 0 && now_ns - jit->changed_ns < BUSY_NS;
}

/* A map may also list code of the runtime's own file, whose symbols come first. */
struct walked_stack jit_mark_frames(const struct module_finder *modules,
                                    const struct walked_stack *stack) {
  static uint64_t frames[WALK_MAX_DEPTH] BULKY;
  struct jit *jit = modules->jit;
  struct walked_stack marked = *stack;
  if (jit == NULL || stack->depth == 0)
    return marked;
  /* So that the first sample in JIT code is already looked up. */
  if (!jit->is_suspected && frame_module_id(stack->frames[0]) != PYTHON_MODULE_ID)
    modules->find(modules->context, stack->frames[0]);
  if (!jit->is_fresh)
    jit_poll(jit);
  if (jit->map.ranges.count == 0)
    return marked;
  for (size_t i = 0; i < stack->depth; i++) {
    const uint64_t frame = stack->frames[i];
    const uint64_t id = frame < KERNEL_START ? perf_map_find(&jit->map, frame_address(frame)) : 0;
    frames[i] = id != 0 && may_be_jit_code(modules->find(modules->context, frame))
                    ? (uint64_t)JIT_MODULE_ID << FRAME_MODULE_SHIFT | id
                    : frame;
  }
  marked.frames = frames;
  return marked;
}

/* An address can have only one name in a profile, so each piece of code gets the first of its own
 * that no other has taken. If none is left it has only its name. */
static int location_add(struct profile *profile, const struct perf_map_line *code,
                        uint32_t function) {
  const struct line line = {.function = function};
  for (uint64_t into = 0; into < code->size && into < MOST_TRIES; into++) {
    const int known = profile_find_location(profile, PROFILE_NO_MAPPING, code->start + into);
    const struct location *there = known >= 0 ? &profile->locations.items[known] : NULL;
    if (there == NULL ||
        (there->line_count == 1 && profile_line(profile, there, 0)->function == function))
      return profile_add_location(profile, PROFILE_NO_MAPPING, code->start + into, &line, 1);
  }
  return profile_add_location(profile, PROFILE_NO_MAPPING, 0, &line, 1);
}

int jit_add_location(struct jit *jit, struct profile *profile, uint64_t frame) {
  static struct perf_map_line line BULKY;
  const bool is_open = jit != NULL && perf_map_reopen(&jit->map);
  const bool is_read = is_open && perf_map_read(&jit->map, frame_address(frame), &line);
  if (is_open)
    perf_map_close(&jit->map);
  if (!is_read)
    return profile_add_named_location(profile, PROFILE_FRAME_UNKNOWN);
  const int name = profile_add_string(profile, line.name);
  if (name < 0)
    return name;
  const int function = profile_add_function(
      profile, &(struct function){.name = (string_id)name, .system_name = (string_id)name});
  return function < 0 ? function : location_add(profile, &line, (uint32_t)function);
}
