/* Safe reads and stack views, on memory with holes in it. */
#include "signal/safe_read.h"
#include "signal/stack.h"
#include "support/unit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PART = 64 << 10, COPY_CAPACITY = 4 * PART };

/* In address order: a hole, `other`, a hole, `own`, a hole. Each word holds its own address. */
static uintptr_t other, own;
static struct stack_bounds bounds;
static void *copy;

static int map_parts(void **state __attribute__((unused))) {
  uint8_t *all = mmap(NULL, 5 * PART, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (all == MAP_FAILED)
    return -1;
  other = (uintptr_t)all + PART;
  own = other + 2 * PART;
  for (uintptr_t part = other; part <= own; part += 2 * PART) {
    if (mprotect((void *)part, PART, PROT_READ | PROT_WRITE) != 0)
      return -1;
    for (uintptr_t at = part; at < part + PART; at += 8)
      *(uintptr_t *)at = at;
  }
  bounds = (struct stack_bounds){.floor = other, .low = own + PART, .top = own + PART};
  copy = calloc(1, COPY_CAPACITY);
  return copy == NULL;
}

static int unmap_parts(void **state __attribute__((unused))) {
  free(copy);
  return munmap((void *)(other - PART), 5 * PART);
}

static bool loads(struct stack_view *view, uintptr_t address) {
  uintptr_t word;
  if (!stack_load(view, address, &word))
    return false;
  assert_int_equal(word, address);
  return true;
}

TEST(a_probe_tells_readable_pages_and_leaves_errno_alone) {
  errno = EDOM;
  assert_true(safe_read_probe(own));
  assert_true(safe_read_probe(own + PART - 1));
  assert_false(safe_read_probe(own - 1));
  assert_false(safe_read_probe(own + PART));
  assert_false(safe_read_probe(0));
  assert_false(safe_read_probe(UINTPTR_MAX));
  assert_int_equal(errno, EDOM);
}

TEST(a_comparison_fails_for_another_value_or_a_hole) {
  assert_true(safe_read_equals(own, (uint32_t)own));
  assert_false(safe_read_equals(own, (uint32_t)own + 1));
  assert_false(safe_read_equals(own - 4, 0));
  assert_int_equal(mprotect((void *)own, PART, PROT_READ), 0);
  assert_true(safe_read_equals(own, (uint32_t)own));
}

TEST(reads_stop_at_the_first_hole) {
  size_t (*const readers[])(void *, uintptr_t, size_t) = {safe_read, safe_read_own};
  for (size_t i = 0; i < 2; i++) {
    memset(copy, 0, COPY_CAPACITY);
    assert_int_equal(readers[i](copy, other + 3, 21), 21);
    assert_memory_equal(copy, (void *)(other + 3), 21);
    assert_int_equal(((uint8_t *)copy)[21], 0);
    assert_int_equal(readers[i](copy, other + 5, 3 * PART - 5), PART - 5);
    assert_memory_equal(copy, (void *)(other + 5), PART - 5);
    assert_int_equal(readers[i](copy, own - 1, 16), 0);
    assert_int_equal(readers[i](copy, own, 0), 0);
  }
}

TEST(bounds_widen_to_sp_but_never_across_a_hole) {
  assert_int_equal(stack_view_live(&bounds, own + 2 * MACHINE_PAGE + 8).own.low,
                   own + 2 * MACHINE_PAGE);
  assert_int_equal(stack_view_live(&bounds, other + 8).own.low, own);
  assert_int_equal(bounds.floor, own);
}

TEST(a_live_view_probes_what_lies_outside_the_stack) {
  struct stack_view view = stack_view_live(&bounds, own);
  assert_true(loads(&view, own + PART - 8));
  assert_true(loads(&view, other));
  assert_false(loads(&view, own + PART));
  assert_false(loads(&view, own - 8));
  assert_false(loads(&view, own + 4));
  assert_false(loads(&view, 0));
}

TEST(a_guess_survives_a_protected_page_inside_the_stack) {
  struct stack_view view = stack_view_live(&bounds, own);
  uintptr_t word;
  assert_int_equal(mprotect((void *)own, (size_t)getpagesize(), PROT_NONE), 0);
  assert_false(stack_load_guess(&view, own + 8, &word));
}

#define STACK_TEST(name) cmocka_unit_test_setup_teardown(name, map_parts, unmap_parts)

int main(void) {
  const struct CMUnitTest tests[] = {
      STACK_TEST(a_probe_tells_readable_pages_and_leaves_errno_alone),
      STACK_TEST(a_comparison_fails_for_another_value_or_a_hole),
      STACK_TEST(reads_stop_at_the_first_hole),
      STACK_TEST(bounds_widen_to_sp_but_never_across_a_hole),
      STACK_TEST(a_live_view_probes_what_lies_outside_the_stack),
      STACK_TEST(a_guess_survives_a_protected_page_inside_the_stack),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
