/* The call tree of a profile. Inlined calls have nodes of their own, frames are named as in
 * report/frame.h, and sums saturate. */
#ifndef CPUPROF_REPORT_TREE_H
#define CPUPROF_REPORT_TREE_H

#include "base/error.h"
#include "profile/profile.h"

enum { TREE_MAX_NODES = 1 << 25 };

#define TREE_ROOT_NAME "[root]"

struct tree_options {
  uint32_t type; /* the index of a sample type */
  bool inverted; /* the root's children are the innermost functions, and theirs are callers */
  bool by_line;  /* siblings merge by function, file and line, not by the function's name alone */
};

/* The strings belong to tree->names, and may hold control characters. */
struct tree_frame {
  string_id name, file, module;
  uint32_t line, column; /* with by_line, where the function was; else its first line, and 0 */
  uint32_t key;          /* equal for frames that merge */
};

/* `total` is `self` plus the children's totals, in an inverted tree too. */
struct tree_node {
  uint32_t frame;                    /* one of those that merged here */
  uint32_t parent;                   /* a lower index; the root is its own parent */
  uint32_t first_child, child_count; /* side by side, by falling total and then by name */
  int64_t self, total;
  int64_t self_hits; /* from the nearest type up to the chosen one whose unit is "count", or 0 */
};

struct tree {
  ARRAY(struct tree_node) nodes; /* the first is the root, which stands for the whole profile */
  ARRAY(struct tree_frame) frames;
  struct profile *names;
};

/* Fills `tree`, leaving out samples with neither value nor hits. It does not refer to the profile
 * afterwards, and is empty after a failure: -EINVAL, -ENOMEM, or -E2BIG past TREE_MAX_NODES. */
int tree_build(const struct profile *profile, const struct tree_options *options, struct tree *tree,
               struct error *error);
void tree_free(struct tree *tree);

static inline const char *tree_name(const struct tree *tree, const struct tree_node *node) {
  return profile_string(tree->names, tree->frames.items[node->frame].name);
}

#endif
