/* Every sample starts on the root's list. Splitting a node deals its samples out to its children by
 * their next frame. So siblings are made side by side, and no node is ever looked up by hash.
 *
 * Until a node is split, its first_child is the head of its list. */
#include "report/tree.h"

#include "base/memory.h"
#include "report/frame.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { ROOT_FRAME, UNKNOWN_FRAME };

#define NONE UINT32_MAX

/* How far a sample has come down the tree. */
struct cursor {
  uint32_t next; /* the next sample on the same list, or NONE */
  uint32_t locations_begun;
  uint32_t frame, frame_end; /* what is left of the current location */
};

struct builder {
  const struct profile *profile;
  struct tree_options options;
  struct tree *tree;
  uint32_t hits_type;     /* or NONE */
  uint32_t *first_frame;  /* by location, and one more for the end; in the tree's direction */
  uint32_t *newest_node;  /* by key */
  struct cursor *cursors; /* by sample */
  ARRAY(uint32_t) unsplit;
  struct buffer text;
};

static bool add_frame(struct builder *builder, const char *name, const char *file,
                      const char *module, uint32_t line, uint32_t column) {
  struct profile *names = builder->tree->names;
  const int name_id = name != NULL ? profile_add_string(names, name) : -ENOMEM;
  const int file_id = profile_add_string(names, file);
  const int module_id = profile_add_string(names, module);
  if (name_id < 0 || file_id < 0 || module_id < 0 || builder->tree->frames.count >= INT32_MAX)
    return false;
  const struct function place = {
      .name = (string_id)name_id, .file = (string_id)file_id, .start_line = line};
  const int key = builder->options.by_line ? profile_add_function(names, &place) : name_id;
  const struct tree_frame frame = {.name = place.name,
                                   .file = place.file,
                                   .module = (string_id)module_id,
                                   .line = line,
                                   .column = column,
                                   .key = (uint32_t)key};
  return key >= 0 && ARRAY_PUSH(&builder->tree->frames, frame);
}

static bool add_location(struct builder *builder, const struct location *location) {
  const struct profile *profile = builder->profile;
  const char *module = profile_module(profile, location);
  if (location->line_count == 0)
    return add_frame(builder, frame_name(profile, location, 0, &builder->text), "", module, 0, 0);
  const bool by_line = builder->options.by_line;
  for (uint32_t i = 0; i < location->line_count; i++) {
    const uint32_t index = builder->options.inverted ? i : location->line_count - 1 - i;
    const struct line *line = profile_line(profile, location, index);
    const struct function *function = &profile->functions.items[line->function];
    if (!add_frame(builder, frame_name(profile, location, index, &builder->text),
                   profile_string(profile, function->file), module,
                   by_line ? line->line : function->start_line, by_line ? line->column : 0))
      return false;
  }
  return true;
}

static bool list_frames(struct builder *builder) {
  const struct profile *profile = builder->profile;
  struct tree *tree = builder->tree;
  tree->names = profile_create();
  builder->first_frame = memory_alloc((profile->locations.count + 1) * sizeof(uint32_t));
  if (tree->names == NULL || builder->first_frame == NULL ||
      !add_frame(builder, TREE_ROOT_NAME, "", "", 0, 0) ||
      !add_frame(builder, FRAME_UNKNOWN, "", "", 0, 0))
    return false;
  builder->first_frame[0] = (uint32_t)tree->frames.count;
  for (size_t i = 0; i < profile->locations.count; i++) {
    if (!add_location(builder, &profile->locations.items[i]))
      return false;
    builder->first_frame[i + 1] = (uint32_t)tree->frames.count;
  }
  const size_t keys =
      builder->options.by_line ? tree->names->functions.count : tree->names->strings.count;
  builder->newest_node = memory_alloc(keys * sizeof(uint32_t));
  return builder->newest_node != NULL;
}

static uint32_t find_hits_type(const struct profile *profile, uint32_t type) {
  for (uint32_t i = type + 1; i-- > 0;)
    if (strcmp(profile_string(profile, profile->types[i].unit), "count") == 0)
      return i;
  return NONE;
}

static int64_t value_of(const struct builder *builder, uint32_t sample, uint32_t type) {
  return type != NONE ? profile_values(builder->profile, sample)[type] : 0;
}

static void hand_to(struct builder *builder, uint32_t sample, struct tree_node *node) {
  builder->cursors[sample].next = node->first_child;
  node->first_child = sample;
  add_saturating(&node->total, value_of(builder, sample, builder->options.type));
}

static bool plant_root(struct builder *builder) {
  const struct profile *profile = builder->profile;
  builder->cursors = memory_alloc((profile->samples.count + 1) * sizeof(struct cursor));
  if (builder->cursors == NULL)
    return false;
  struct tree_node root = {.frame = ROOT_FRAME, .first_child = NONE};
  for (uint32_t i = 0; i < profile->samples.count; i++) {
    if (profile->samples.items[i].depth == 0)
      builder->cursors[i] = (struct cursor){.frame = UNKNOWN_FRAME, .frame_end = UNKNOWN_FRAME + 1};
    if (value_of(builder, i, builder->options.type) != 0 ||
        value_of(builder, i, builder->hits_type) != 0)
      hand_to(builder, i, &root);
  }
  return ARRAY_PUSH(&builder->tree->nodes, root) && ARRAY_PUSH(&builder->unsplit, 0);
}

/* Moves a sample's cursor on, and returns the frame, or NONE at the end of the stack. */
static uint32_t next_frame(struct builder *builder, uint32_t sample) {
  struct cursor *cursor = &builder->cursors[sample];
  if (cursor->frame == cursor->frame_end) {
    const uint32_t depth = builder->profile->samples.items[sample].depth;
    if (cursor->locations_begun == depth)
      return NONE;
    const uint32_t step = cursor->locations_begun++;
    const uint32_t *locations = profile_frames(builder->profile, sample);
    const uint32_t location = locations[builder->options.inverted ? step : depth - 1 - step];
    cursor->frame = builder->first_frame[location];
    cursor->frame_end = builder->first_frame[location + 1];
  }
  return cursor->frame++;
}

/* Finds or adds a child of the node being split, whose children begin at `first`. */
static int child_for(struct builder *builder, uint32_t parent, uint32_t first, uint32_t frame) {
  struct tree *tree = builder->tree;
  uint32_t *newest = &builder->newest_node[tree->frames.items[frame].key];
  if (*newest >= first)
    return (int)*newest;
  if (tree->nodes.count == TREE_MAX_NODES)
    return -E2BIG;
  *newest = (uint32_t)tree->nodes.count;
  const struct tree_node child = {.frame = frame, .parent = parent, .first_child = NONE};
  return ARRAY_PUSH(&tree->nodes, child) && ARRAY_PUSH(&builder->unsplit, *newest) ? (int)*newest
                                                                                   : -ENOMEM;
}

static int compare_siblings(const void *left, const void *right, void *context) {
  const struct tree *tree = context;
  const struct tree_node *a = left, *b = right;
  if (a->total != b->total)
    return COMPARE(b->total, a->total);
  return strcmp(tree_name(tree, a), tree_name(tree, b)) ?: COMPARE(a->frame, b->frame);
}

static int split(struct builder *builder, uint32_t index) {
  struct tree *tree = builder->tree;
  const uint32_t first = (uint32_t)tree->nodes.count;
  struct tree_node node = tree->nodes.items[index];
  for (uint32_t sample = node.first_child, next; sample != NONE; sample = next) {
    next = builder->cursors[sample].next;
    const uint32_t frame = next_frame(builder, sample);
    if (frame == NONE) {
      add_saturating(&node.self, value_of(builder, sample, builder->options.type));
      add_saturating(&node.self_hits, value_of(builder, sample, builder->hits_type));
      continue;
    }
    const int child = child_for(builder, index, first, frame);
    if (child < 0)
      return child;
    hand_to(builder, sample, &tree->nodes.items[child]);
  }
  node.first_child = first;
  node.child_count = (uint32_t)tree->nodes.count - first;
  tree->nodes.items[index] = node;
  if (node.child_count > 1)
    array_sort(tree->nodes.items + first, node.child_count, sizeof node, compare_siblings, tree);
  return 0;
}

int tree_build(const struct profile *profile, const struct tree_options *options, struct tree *tree,
               struct error *error) {
  *tree = (struct tree){0};
  if (options->type >= profile->type_count)
    return error_set(error, EINVAL, "the profile has no sample type %" PRIu32 ": it has %" PRIu32,
                     options->type, profile->type_count);
  struct builder builder = {.profile = profile,
                            .options = *options,
                            .tree = tree,
                            .hits_type = find_hits_type(profile, options->type)};
  int result = list_frames(&builder) && plant_root(&builder) ? 0 : -ENOMEM;
  while (result == 0 && builder.unsplit.count > 0)
    result = split(&builder, builder.unsplit.items[--builder.unsplit.count]);
  memory_free(builder.first_frame);
  memory_free(builder.newest_node);
  memory_free(builder.cursors);
  memory_free(builder.unsplit.items);
  buffer_free(&builder.text);
  if (result == 0)
    return 0;
  tree_free(tree);
  return result == -E2BIG
             ? error_set(error, E2BIG, "the call tree would have over %d nodes", TREE_MAX_NODES)
             : error_no_memory(error);
}

void tree_free(struct tree *tree) {
  memory_free(tree->nodes.items);
  memory_free(tree->frames.items);
  profile_free(tree->names);
  *tree = (struct tree){0};
}
