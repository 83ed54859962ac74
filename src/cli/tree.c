/* cpuprof tree: the call tree, top-down or inverted. */
#include "report/tree.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "cli/input.h"
#include "report/render.h"

#include <unistd.h>

enum { INDENT_MAX_LEVELS = 48 };

struct view {
  const struct tree *tree;
  struct render_style style;
  bool inverted;
  double min_percent;
  long max_depth;
  size_t hidden_count;
};

struct visit {
  uint32_t node, depth;
};

static void write_node(const struct view *view, struct visit visit, struct buffer *out) {
  const struct tree_node *node = &view->tree->nodes.items[visit.node];
  const int64_t innermost = visit.depth == 1 ? node->total : 0;
  render_values(&view->style, view->inverted ? innermost : node->self, node->total, true, out);
  const uint32_t level = visit.depth - 1;
  if (level <= INDENT_MAX_LEVELS)
    buffer_printf(out, "%*s", (int)level * 2, "");
  else
    buffer_printf(out, "%*s(%u) ", INDENT_MAX_LEVELS * 2, "", visit.depth);
  utf8_append_harmless(out, tree_name(view->tree, node));
  buffer_putc(out, '\n');
}

static bool is_shown(const struct view *view, struct visit visit) {
  const double total = (double)view->tree->nodes.items[visit.node].total;
  return visit.depth <= view->max_depth &&
         (total < 0 ? -total : total) * 100 >= view->min_percent * (double)view->style.total;
}

/* Writes the tree without recursion, since a stack may be 65,536 frames deep. */
static void write_nodes(struct view *view, struct buffer *out) {
  ARRAY(struct visit) pending = {0};
  bool ok = ARRAY_PUSH(&pending, (struct visit){0, 0});
  while (ok && pending.count > 0) {
    const struct visit visit = pending.items[--pending.count];
    if (visit.depth > 0)
      write_node(view, visit, out);
    const struct tree_node *node = &view->tree->nodes.items[visit.node];
    for (uint32_t i = node->child_count; ok && i-- > 0;) {
      const struct visit child = {node->first_child + i, visit.depth + 1};
      if (is_shown(view, child))
        ok = ARRAY_PUSH(&pending, child);
      else
        view->hidden_count++;
    }
  }
  out->failed |= !ok;
  memory_free(pending.items);
}

static int print_tree(const struct profile *profile, struct view view) {
  progress_show("Building the tree");
  const struct tree_options options = {.type = profile->default_type, .inverted = view.inverted};
  struct tree tree;
  struct error error;
  if (tree_build(profile, &options, &tree, &error) < 0)
    return command_fail("%s", error.text);
  view.tree = &tree;
  view.style = render_style_of(profile, terminal_has_colour(STDOUT_FILENO));
  struct buffer text = {0};
  render_heading(profile, &view.style, &text);
  render_titles(&view.style, view.inverted ? "function, then its callers" : "function", &text);
  write_nodes(&view, &text);
  if (view.hidden_count > 0)
    buffer_printf(&text, "\nBranches hidden: %zu; see --min-percent and --depth.\n",
                  view.hidden_count);
  tree_free(&tree);
  return command_print(&text);
}

static int tree_run(const struct arguments *arguments) {
  struct view view = {.inverted = option_value(arguments, "inverted") != NULL,
                      .min_percent = 0.5,
                      .max_depth = INT_MAX};
  struct profile *profile = NULL;
  int status = option_percent(arguments, "min-percent", &view.min_percent);
  if (status == STATUS_OK)
    status = option_integer(arguments, "depth", 1, INT_MAX, &view.max_depth);
  if (status == STATUS_OK)
    status = input_load_for_report(arguments, arguments->operands, arguments->operand_count,
                                   INPUT_NAMES, VIEW_GRAPH, &profile);
  if (status == STATUS_OK)
    status = print_tree(profile, view);
  profile_free(profile);
  return status;
}

const struct command tree_command = {
    .name = "tree",
    .synopsis = "[OPTION...] FILE...",
    .summary = "Show the call tree",
    .details = "Callees are indented under their caller, the costliest first.\n",
    .options =
        (const struct command_option[]){
            {"inverted", 'i', NULL, "begin with the innermost functions, and show callers"},
            {"min-percent", 0, "PERCENT", "hide smaller branches (0.5)"},
            {"depth", 0, "N", "show N levels"},
            {0},
        },
    .reads_profiles = true,
    .run = tree_run,
};
