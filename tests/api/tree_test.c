/* The call tree, inside and through the public header, on profiles that are built by hand. */
#include "base/memory.h"
#include "entry/api/handle.h"
#include "report/tree.h"
#include "support/allocation.h"
#include "support/unit.h"
#include "unit/format/example.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static cpuprof_profile *handle_of(struct profile *data) {
  cpuprof_profile *handle = memory_alloc(sizeof *handle);
  assert_non_null(handle);
  handle->data = data;
  return handle;
}

static const struct cpuprof_node *root_of(const cpuprof_profile *profile, unsigned flags) {
  const struct cpuprof_node *root = NULL;
  assert_int_equal(cpuprof_profile_tree(profile, flags, &root), 0);
  return root;
}

/* Writes "name self/total(children)". */
static void describe(const struct cpuprof_node *node, struct buffer *out) {
  buffer_printf(out, "%s %" PRId64 "/%" PRId64, node->function, node->self_weight,
                node->total_weight);
  for (size_t i = 0; i < node->child_count; i++) {
    assert_ptr_equal(node->children[i]->parent, node);
    assert_true(node->children[i]->id > node->id);
    buffer_puts(out, i == 0 ? "(" : ", ");
    describe(node->children[i], out);
  }
  buffer_puts(out, node->child_count > 0 ? ")" : "");
}

static void expect_tree(const cpuprof_profile *profile, unsigned flags, const char *expected) {
  struct buffer text = {0};
  describe(root_of(profile, flags), &text);
  example_expect_text(&text, expected);
}

TEST(threads_merge_and_children_come_by_falling_total_then_name) {
  struct profile *data = example_create();
  example_add(data, "main>b", "one", 2);
  example_add(data, "main>a", "one", 2);
  example_add(data, "main>c>a", "one", 4);
  example_add(data, "main>c>a", "two", 5);
  example_add(data, "", NULL, 1);
  cpuprof_profile *profile = handle_of(data);
  expect_tree(profile, 0, "[root] 0/14(main 0/13(c 0/9(a 9/9), a 2/2, b 2/2), [unknown] 1/1)");
  expect_tree(profile, CPUPROF_TREE_INVERTED,
              "[root] 0/14(a 0/11(c 0/9(main 9/9), main 2/2), b 0/2(main 2/2), [unknown] 1/1)");
  const struct cpuprof_node *root = root_of(profile, 0);
  assert_ptr_equal(root_of(profile, 0), root);
  assert_null(root->parent);
  assert_int_equal(root->id, 1);
  assert_int_equal(root->children[0]->children[0]->children[0]->self_samples, 2);
  cpuprof_profile_free(profile);
}

TEST(the_table_counts_recursion_once_and_comes_by_falling_self) {
  struct profile *data = example_create();
  example_add(data, "main>walk>walk", "one", 2);
  example_add(data, "main>walk>walk>leaf", "two", 5);
  cpuprof_profile *profile = handle_of(data);
  const struct cpuprof_table *table = NULL;
  assert_int_equal(cpuprof_profile_table(NULL, &table), -EINVAL);
  assert_int_equal(cpuprof_profile_table(profile, &table), 0);
  struct buffer text = {0};
  buffer_printf(&text, "%s %s %" PRId64, table->type, table->unit, table->total_weight);
  for (size_t i = 0; i < table->function_count; i++)
    buffer_printf(&text, ", %s %" PRId64 "/%" PRId64, table->functions[i]->name,
                  table->functions[i]->self_weight, table->functions[i]->total_weight);
  example_expect_text(&text, "cpu nanoseconds 7, leaf 5/5, walk 2/7, main 0/7");
  cpuprof_profile_free(profile);
}

TEST(inlined_calls_have_nodes_with_file_line_and_module) {
  struct profile *data = example_create();
  example_add_mapped(data, 30, 20);
  cpuprof_profile *profile = handle_of(data);
  expect_tree(profile, 0, "[root] 0/50(main 0/50(outer 0/30(inner 30/30), [app] 20/20))");
  expect_tree(profile, CPUPROF_TREE_INVERTED,
              "[root] 0/50(inner 0/30(outer 0/30(main 30/30)), [app] 0/20(main 20/20))");
  const struct cpuprof_node *outer = root_of(profile, 0)->children[0]->children[0];
  assert_string_equal(outer->file, "app.c");
  assert_string_equal(outer->module, "/opt/app");
  assert_int_equal(outer->line, 20);
  assert_string_equal(outer->parent->file, "");
  cpuprof_profile_free(profile);
}

static void add_at(struct profile *data, const char *file, uint32_t number, int64_t ns) {
  const struct function function = {.name = profile_add_string(data, "f"),
                                    .file = profile_add_string(data, file)};
  const struct line line = {profile_add_function(data, &function), number, 3};
  const uint32_t location = profile_add_location(data, 0, 0x1000 + ns, &line, 1);
  assert_true(profile_add_sample(data, &location, 1, 0, (const int64_t[]){1, ns}) >= 0);
}

TEST(by_line_keeps_files_and_lines_apart_but_not_addresses) {
  struct profile *data = example_create();
  add_at(data, "a.c", 10, 1);
  add_at(data, "a.c", 10, 2);
  add_at(data, "a.c", 11, 4);
  add_at(data, "b.c", 10, 8);
  cpuprof_profile *profile = handle_of(data);
  expect_tree(profile, 0, "[root] 0/15(f 15/15)");
  expect_tree(profile, CPUPROF_TREE_BY_LINE, "[root] 0/15(f 8/8, f 4/4, f 3/3)");
  const struct cpuprof_node *second = root_of(profile, CPUPROF_TREE_BY_LINE)->children[1];
  assert_string_equal(second->file, "a.c");
  assert_int_equal(second->line, 11);
  assert_int_equal(second->column, 3);
  cpuprof_profile_free(profile);
}

TEST(an_empty_profile_has_a_root_and_bad_arguments_are_refused) {
  cpuprof_profile *profile = handle_of(example_create());
  const struct cpuprof_node *root;
  expect_tree(profile, 0, "[root] 0/0");
  assert_int_equal(cpuprof_profile_tree(profile, 4, &root), -EINVAL);
  assert_int_equal(cpuprof_profile_tree(profile, 0, NULL), -EINVAL);
  assert_int_equal(cpuprof_profile_tree(NULL, 0, &root), -EINVAL);
  struct tree tree;
  assert_int_equal(tree_build(profile->data, &(struct tree_options){.type = 2}, &tree, NULL),
                   -EINVAL);
  cpuprof_profile_free(profile);
}

TEST(a_stack_of_200000_frames_needs_no_deep_recursion) {
  enum { DEPTH = 200000 };
  static uint32_t stack[DEPTH];
  struct profile *data = example_create();
  assert_int_equal(profile_add_named_location(data, "again"), 0);
  assert_int_equal(profile_add_sample(data, stack, DEPTH, 0, (const int64_t[]){1, 5}), 0);
  cpuprof_profile *profile = handle_of(data);
  const struct cpuprof_node *node = root_of(profile, 0);
  while (node->child_count > 0)
    node = node->children[0];
  assert_int_equal(node->id, DEPTH + 1);
  assert_int_equal(node->self_weight, 5);
  cpuprof_profile_free(profile);
}

static void expect_sound(const struct tree *tree) {
  for (size_t i = 0; i < tree->nodes.count; i++) {
    const struct tree_node *node = &tree->nodes.items[i];
    const struct tree_node *children = tree->nodes.items + node->first_child;
    int64_t total = node->self;
    for (size_t child = 0; child < node->child_count; child++) {
      total += children[child].total;
      assert_int_equal(children[child].parent, i);
      assert_true(child == 0 || children[child - 1].total >= children[child].total);
      for (size_t other = 0; other < child; other++)
        assert_string_not_equal(tree_name(tree, &children[other]),
                                tree_name(tree, &children[child]));
    }
    assert_int_equal(node->total, total);
  }
}

TEST(random_trees_add_up_in_every_type_and_direction) {
  struct random random = random_seeded(1);
  struct profile *data = example_create();
  example_add_random(data, &random, 5000, 1500);
  for (uint32_t variant = 0; variant < 8; variant++) {
    const struct tree_options options = {variant & 1, variant & 2, variant & 4};
    struct tree tree;
    assert_int_equal(tree_build(data, &options, &tree, NULL), 0);
    int64_t total = 0;
    for (size_t i = 0; i < data->samples.count; i++)
      total += profile_values(data, i)[options.type];
    assert_int_equal(tree.nodes.items[0].total, total);
    expect_sound(&tree);
    tree_free(&tree);
  }
  profile_free(data);
}

TEST(any_allocation_may_fail_and_the_tree_goes_with_its_profile) {
  const struct cpuprof_node *root;
  /* A thread's first failure allocates the place for its last error. */
  assert_int_equal(cpuprof_profile_tree(NULL, 0, &root), -EINVAL);
  const long live = allocation_live_count();
  bool failed = true;
  for (long nth = 1; failed; nth++) {
    struct profile *data = example_create();
    example_add_mapped(data, 30, 20);
    cpuprof_profile *profile = handle_of(data);
    allocation_fail_nth(nth);
    const int result = cpuprof_profile_tree(profile, CPUPROF_TREE_BY_LINE, &root);
    failed = allocation_failed();
    assert_int_equal(result, failed ? -ENOMEM : 0);
    assert_int_equal(root_of(profile, CPUPROF_TREE_BY_LINE)->total_weight, 50);
    cpuprof_profile_free(profile);
    assert_int_equal(allocation_live_count(), live);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(threads_merge_and_children_come_by_falling_total_then_name),
      cmocka_unit_test(the_table_counts_recursion_once_and_comes_by_falling_self),
      cmocka_unit_test(inlined_calls_have_nodes_with_file_line_and_module),
      cmocka_unit_test(by_line_keeps_files_and_lines_apart_but_not_addresses),
      cmocka_unit_test(an_empty_profile_has_a_root_and_bad_arguments_are_refused),
      cmocka_unit_test(a_stack_of_200000_frames_needs_no_deep_recursion),
      cmocka_unit_test(random_trees_add_up_in_every_type_and_direction),
      cmocka_unit_test(any_allocation_may_fail_and_the_tree_goes_with_its_profile),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
