#include "collect/stack_table.h"

#include "base/bulky.h"
#include "base/memory.h"
#include "collect/jit.h"
#include "profile/python.h"
#include "profile/thin.h"
#include "signal/python_functions.h"
#include "signal/walk.h"

#include <errno.h>

_Static_assert((int)WALK_MAX_DEPTH < PROFILE_MAX_SHARED_DEPTH, "any stack can be thinned");

/* Up to this many locations, their two indexes take half the memory that they take at the limit. */
enum { CROWDED_LOCATIONS = 125000 };

int stack_table_add_mapping(struct profile *profile, const struct module *module,
                            const struct module_segment *segment) {
  const int path = profile_add_string(profile, module_path(module));
  const int build_id = profile_add_string(profile, module->build_id);
  if (path < 0 || build_id < 0)
    return -ENOMEM;
  return profile_add_mapping(profile, &(struct mapping){.start = segment->start,
                                                        .limit = segment->limit,
                                                        .file_offset = segment->file_offset,
                                                        .path = (string_id)path,
                                                        .build_id = (string_id)build_id});
}

int stack_table_begin(struct stack_table *table, struct module_finder modules) {
  const struct module *program = modules.program;
  table->modules = modules;
  const int result =
      program != NULL ? stack_table_add_mapping(table->profile, program, program->segments) : 0;
  return result < 0 ? result : 0;
}

static int add_python_location(const struct stack_table *table, uint64_t frame) {
  const struct python_function *function =
      table->modules.find_function(table->modules.context, python_frame_function(frame));
  if (frame == PYTHON_FRAME_UNREAD || frame == PYTHON_FRAME_NO_ROOM || function == NULL)
    return profile_add_named_location(table->profile,
                                      frame == PYTHON_FRAME_UNREAD    ? PROFILE_FRAME_PYTHON_UNREAD
                                      : frame == PYTHON_FRAME_NO_ROOM ? PROFILE_FRAME_PYTHON_NO_ROOM
                                                                      : PROFILE_FRAME_UNKNOWN);
  return python_location_add(table->profile, python_function_name(function),
                             python_function_file(function), function->first_line,
                             python_frame_line(frame));
}

static int add_location(const struct stack_table *table, uint64_t frame) {
  struct profile *profile = table->profile;
  if (frame_module_id(frame) == JIT_MODULE_ID)
    return jit_add_location(table->modules.jit, profile, frame);
  if (frame_module_id(frame) == PYTHON_MODULE_ID)
    return add_python_location(table, frame);
  const struct module *module = table->modules.find(table->modules.context, frame);
  const uintptr_t address = frame >= KERNEL_START ? frame : frame_address(frame);
  if (frame == KERNEL_UNKNOWN_FRAME)
    return profile_add_named_location(profile, PROFILE_FRAME_KERNEL);
  if (frame == STACK_OMITTED_FRAME)
    return profile_add_named_location(profile, PROFILE_FRAME_OMITTED);
  if (address == 0) /* a location needs an address or a name */
    return profile_add_named_location(profile, PROFILE_FRAME_UNKNOWN);
  int mapping = PROFILE_NO_MAPPING;
  for (size_t i = 0; module != NULL && i < module->segment_count; i++)
    if (address >= module->segments[i].start && address < module->segments[i].limit)
      mapping = stack_table_add_mapping(profile, module, &module->segments[i]);
  return mapping < 0 ? mapping : profile_add_location(profile, (uint32_t)mapping, address, NULL, 0);
}

/* -ENOENT for a new frame unless `may_add`. */
static int location_of(struct stack_table *table, uint64_t frame, bool may_add) {
  const uint64_t hash = hash_word(frame);
  for (uint32_t attempt = 0, item; hash_index_next(&table->index, hash, &attempt, &item);)
    if (table->known.items[item].frame == frame)
      return (int)table->known.items[item].location;
  const int location = may_add ? add_location(table, frame) : -ENOENT;
  /* A failure to cache the frame is harmless: add_location gives the same answer next time. */
  if (location >= 0 && ARRAY_RESERVE(&table->known, 1) &&
      hash_index_add(&table->index, hash, (uint32_t)table->known.count))
    table->known.items[table->known.count++] = (struct known_frame){frame, (uint32_t)location};
  return location;
}

bool stack_table_is_full(const struct stack_table *table) {
  const struct profile *profile = table->profile;
  return profile->samples.count >= STACK_TABLE_MAX_STACKS ||
         profile->frames.count + profile->shared_frames >= STACK_TABLE_MAX_FRAMES ||
         profile->locations.count >= STACK_TABLE_MAX_LOCATIONS;
}

bool stack_table_is_crowded(const struct stack_table *table) {
  const struct profile *profile = table->profile;
  return profile->samples.count >= STACK_TABLE_MAX_STACKS - STACK_TABLE_MAX_STACKS / 16 ||
         profile->frames.count + profile->shared_frames >=
             STACK_TABLE_MAX_FRAMES - STACK_TABLE_MAX_FRAMES / 16 ||
         profile->locations.count >= CROWDED_LOCATIONS;
}

static void forget_frames(struct stack_table *table) {
  memory_free(table->known.items);
  hash_index_free(&table->index);
  table->known.items = NULL;
  table->known.count = table->known.capacity = table->last_depth = 0;
}

int stack_table_thin(struct stack_table *table, uint64_t seed, uint32_t *moved) {
  forget_frames(table);
  const int result = profile_thin(table->profile, seed, moved);
  if (result == 0)
    table->folded = 0;
  return result;
}

static int add_folded(struct stack_table *table, const struct walked_stack *stack,
                      const int64_t *values) {
  struct profile *profile = table->profile;
  const bool has_room = table->folded < STACK_TABLE_MAX_FOLDED;
  const int root = profile_add_named_location(profile, PROFILE_FRAME_OVERFLOW);
  const int leaf = stack->depth > 0 ? location_of(table, stack->frames[0], has_room) : -ENOENT;
  if (root < 0)
    return root;
  const uint32_t locations[] = {(uint32_t)leaf, (uint32_t)root};
  const bool is_new = leaf < 0 || profile_find_sample(profile, locations, 2, 0) < 0;
  if (leaf < 0 || (is_new && !has_room))
    return profile_add_sample(profile, locations + 1, 1, 0, values);
  table->folded += is_new;
  return profile_add_sample(profile, locations, 2, 0, values);
}

/* The previous stack, root first. Successive stacks share most of their frames, and finding a frame
 * in the index costs two cache misses. */
static struct known_frame last_stack[WALK_MAX_DEPTH] BULKY;
static const struct stack_table *last_table;

/* Sets the locations of the frames, leaf first. Fails as location_of does. */
static int locate_frames(struct stack_table *table, const struct walked_stack *stack, bool may_add,
                         uint32_t *locations) {
  if (last_table != table)
    table->last_depth = 0;
  last_table = table;
  for (size_t level = 0; level < stack->depth; level++) {
    const size_t i = stack->depth - 1 - level;
    if (level >= table->last_depth || last_stack[level].frame != stack->frames[i]) {
      const int location = location_of(table, stack->frames[i], may_add);
      if (location < 0)
        return location;
      last_stack[level] = (struct known_frame){stack->frames[i], (uint32_t)location};
      table->last_depth += level == table->last_depth;
    }
    locations[i] = last_stack[level].location;
  }
  return 0;
}

int stack_table_add(struct stack_table *table, const struct walked_stack *stack, uint32_t label_set,
                    const int64_t *values) {
  static uint32_t locations[WALK_MAX_DEPTH + 1] BULKY;
  const bool is_full = stack_table_is_full(table);
  const size_t depth = stack->depth + stack->is_truncated;
  int result = locate_frames(table, stack, !is_full, locations);
  if (result == 0 && stack->is_truncated) {
    result = profile_add_named_location(table->profile, PROFILE_FRAME_TRUNCATED);
    locations[stack->depth] = (uint32_t)result;
  }
  if (result < 0)
    return result == -ENOENT ? add_folded(table, stack, values) : result;
  if (is_full && profile_find_sample(table->profile, locations, depth, label_set) < 0)
    return add_folded(table, stack, values);
  result = profile_add_shared_sample(table->profile, locations, depth, label_set, values,
                                     table->shares_callers ? table->last_sample : SIZE_MAX);
  table->last_sample = (size_t)result;
  return result;
}

void stack_table_free(struct stack_table *table) {
  forget_frames(table);
  *table = (struct stack_table){.profile = NULL};
}
