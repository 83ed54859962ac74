/* The call trees of a profile. */
#include "base/memory.h"
#include "entry/api/call.h"
#include "entry/api/handle.h"
#include "report/tree.h"

#include <errno.h>
#include <string.h>

/* One block: the nodes, a pointer to each, a pointer to each string, then the strings. */
static struct cpuprof_node *publish(const struct tree *tree) {
  const size_t count = tree->nodes.count;
  const size_t string_count = tree->names->strings.count;
  size_t size = count * sizeof(struct cpuprof_node) + (count + string_count) * sizeof(void *);
  for (string_id id = 0; id < string_count; id++)
    size += strlen(profile_string(tree->names, id)) + 1;
  struct cpuprof_node *nodes = memory_alloc(size);
  if (nodes == NULL)
    return NULL;
  const struct cpuprof_node **pointers = (const struct cpuprof_node **)(nodes + count);
  const char **strings = (const char **)(pointers + count);
  char *text = (char *)(strings + string_count);
  for (string_id id = 0; id < string_count; id++) {
    strings[id] = text;
    text = stpcpy(text, profile_string(tree->names, id)) + 1;
  }
  for (size_t i = 0; i < count; i++) {
    const struct tree_node *node = &tree->nodes.items[i];
    const struct tree_frame *frame = &tree->frames.items[node->frame];
    pointers[i] = &nodes[i];
    nodes[i] = (struct cpuprof_node){.id = i + 1,
                                     .function = strings[frame->name],
                                     .file = strings[frame->file],
                                     .module = strings[frame->module],
                                     .line = frame->line,
                                     .column = frame->column,
                                     .self_samples = node->self_hits,
                                     .self_weight = node->self,
                                     .total_weight = node->total,
                                     .parent = i > 0 ? &nodes[node->parent] : NULL,
                                     .child_count = node->child_count,
                                     .children = pointers + node->first_child};
  }
  return nodes;
}

static int build_nodes(const struct profile *data, enum handle_view view, void **out,
                       struct error *error) {
  const unsigned flags = view - VIEW_FIRST_TREE;
  const struct tree_options options = {.type = data->default_type,
                                       .inverted = (flags & CPUPROF_TREE_INVERTED) != 0,
                                       .by_line = (flags & CPUPROF_TREE_BY_LINE) != 0};
  struct tree tree;
  const int result = tree_build(data, &options, &tree, error);
  if (result < 0)
    return result;
  *out = publish(&tree);
  tree_free(&tree);
  return *out != NULL ? 0 : error_no_memory(error);
}

EXPORT int cpuprof_profile_tree(const cpuprof_profile *profile, unsigned flags,
                                const struct cpuprof_node **root) {
  if (profile == NULL || root == NULL)
    return call_refuse(EINVAL, "cpuprof_profile_tree needs a profile and `root`, not NULL");
  if (flags > VIEW_LAST_TREE - VIEW_FIRST_TREE)
    return call_refuse(EINVAL, "unknown flags: use those of enum cpuprof_tree_flags, or 0");
  const void *view = NULL;
  const int result = handle_view(profile, VIEW_FIRST_TREE + flags, build_nodes, &view);
  if (result == 0)
    *root = view;
  return result;
}
