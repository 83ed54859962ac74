/* The walker's memory of earlier walks, and its limit on depth, on real stacks. */
#include "support/random.h"
#include "support/unit.h"
#include "unwind/own_stack.h"

#include <alloca.h>
#include <sys/mman.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

enum { MAX_PATH = 12 };

/* One frame of a stack to be built; the last is `sample`. */
struct call {
  void (*function)(const struct call *call);
  size_t alloca_size;
};

static struct stack_bounds bounds;
static struct walker remembering;
static struct walker forgetful;
static enum walk_result result;
static size_t frames_stepped; /* by the last walk with memory */

/* Walks both ways, and fails unless they agree. */
FRAME static void sample(const struct call *call __attribute__((unused))) {
  const struct registers registers = own_registers();
  struct stack_view view = stack_view_live(&bounds, registers.sp);
  forgetful.reusable = 0;
  result = walk_stack(&forgetful, &registers, &view);
  assert_int_equal(walk_stack(&remembering, &registers, &view), result);
  assert_int_equal(remembering.depth, forgetful.depth);
  for (uint32_t i = 0; i < forgetful.depth; i++) {
    assert_int_equal(walk_frames(&remembering)[i].frame, walk_frames(&forgetful)[i].frame);
    assert_int_equal(walk_frames(&remembering)[i].sp, walk_frames(&forgetful)[i].sp);
  }
  for (frames_stepped = 0; frames_stepped + remembering.depth <= WALK_MAX_DEPTH &&
                           remembering.frames[frames_stepped].sp != 0;)
    remembering.frames[frames_stepped++].sp = 0;
}

/* The number keeps a compiler from merging twins. */
#define CALL_NEXT(number)                                                                          \
  call[1].function(call + 1);                                                                      \
  ESCAPE(number)

FRAME static void small(const struct call *call) { CALL_NEXT(1); }
FRAME static void small_twin(const struct call *call) { CALL_NEXT(2); }

/* The unwritten parts of these frames keep the return addresses of earlier stacks. */
FRAME static void hollow(const struct call *call) {
  char bytes[64];
  ESCAPE(bytes);
  CALL_NEXT(3);
}

FRAME static void elastic(const struct call *call) {
  ESCAPE(alloca(call->alloca_size));
  CALL_NEXT(4);
}

FRAME static void saving_fp(const struct call *call) {
#if defined(__x86_64__) && defined(__OPTIMIZE__)
  __asm__ volatile("xor %%ebp, %%ebp" ::: "rbp");
#endif
  CALL_NEXT(5);
}

FRAME static void run(const struct call *path) {
  path->function(path);
  assert_int_equal(result, WALK_COMPLETE);
}

/* From one place, so that the stacks differ only by their paths. */
FRAME static void run_each(const struct call (*paths)[MAX_PATH], volatile size_t count) {
  for (size_t i = 0; i < count; i++)
    run(paths[i]);
}

TEST(another_caller_in_the_same_slots_is_noticed) {
  const struct call paths[][MAX_PATH] = {
      {{small, 0}, {hollow, 0}, {small, 0}, {sample, 0}},
      {{small_twin, 0}, {hollow, 0}, {small, 0}, {sample, 0}},
  };
  run_each(paths, 2);
  assert_in_range(frames_stepped, 4, 5);
}

/* The same function runs at the same sp, and its old callers still lie in its hollow. Only the
 * frame pointer, in a register or in a callee's slot, tells the two stacks apart. */
TEST(a_frame_that_grew_over_its_old_callers_is_noticed) {
  void (*const callees[])(const struct call *) = {small, saving_fp, elastic};
  for (size_t i = 0; i < 3; i++) {
    for (size_t size = 16; size < 1024; size += 16) {
      const struct call paths[][MAX_PATH] = {
          {{elastic, 256}, {small, 0}, {elastic, 16}, {callees[i], 16}, {sample, 0}},
          {{elastic, size}, {callees[i], 16}, {sample, 0}},
      };
      run_each(paths, 2);
    }
  }
}

TEST(memory_never_changes_the_walk_of_a_random_stack) {
  enum { ROUNDS = 200000 };
  void (*const functions[])(const struct call *) = {small,   small_twin, hollow,
                                                    elastic, elastic,    saving_fp};
  struct random random = random_seeded(1);
  struct call path[MAX_PATH];
  size_t stepped = 0;
  size_t walked = 0;
  for (size_t i = 0; i < MAX_PATH; i++)
    path[i] = (struct call){small, 16};
  for (int round = 0; round < ROUNDS; round++) {
    for (uint64_t changes = random_below(&random, 4); changes > 0; changes--)
      path[random_below(&random, MAX_PATH)] =
          (struct call){functions[random_below(&random, 6)], 16 + 16 * random_below(&random, 8)};
    struct call *last = &path[random_below(&random, MAX_PATH)];
    const struct call kept = *last;
    last->function = sample;
    run(path);
    *last = kept;
    stepped += frames_stepped;
    walked += remembering.depth;
  }
  assert_true(stepped < walked / 2);
}

FRAME static void sunken(const struct call *call) {
  char bytes[256 << 10];
  ESCAPE(bytes);
  CALL_NEXT(6);
}

/* Both samples are reached by the same call, so all slots down to the protected page still match.
 */
TEST(dead_frames_are_not_read_as_the_host_may_have_protected_them) {
  const struct call paths[][MAX_PATH] = {{{sunken, 0}, {sample, 0}}, {{sample, 0}}};
  const size_t page_size = (size_t)getpagesize();
  void *volatile page = NULL;
  for (volatile size_t i = 0; i < 2; i++) {
    run(paths[i]);
    if (i == 0)
      page = (void *)((walk_frames(&remembering)[1].sp - 8) & -page_size);
    assert_int_equal(mprotect(page, page_size, i == 0 ? PROT_NONE : PROT_READ | PROT_WRITE), 0);
  }
}

FRAME static void recurse(size_t more) {
  if (more > 0)
    recurse(more - 1);
  else
    sample(NULL);
  ESCAPE(more);
}

TEST(a_stack_of_1024_frames_is_whole_and_one_of_1025_keeps_its_innermost) {
  static const size_t depths[] = {0, 1024, 1024, 1025, 1024, 1023, 1025, 1025, 3000, 100, 1024};
  size_t least = 0;
  uint64_t leaf = 0;
  for (volatile size_t i = 0; i < sizeof depths / sizeof depths[0]; i++) {
    recurse(depths[i] - least);
    if (i == 0) {
      least = forgetful.depth;
      leaf = walk_frames(&forgetful)[0].frame;
      continue;
    }
    assert_int_equal(result, depths[i] <= 1024 ? WALK_COMPLETE : WALK_TRUNCATED);
    assert_int_equal(remembering.depth, depths[i] <= 1024 ? depths[i] : 1024);
    assert_int_equal(walk_frames(&remembering)[0].frame, leaf);
  }
}

#if defined(__aarch64__)
/* Both call their first argument with their second. In the CFI of the first, 0x2d is the opcode for
 * signing, and also the operand that says where x30 is saved. The second begins with a landing pad
 * for indirect calls (bti c). */
void call_signed(void (*function)(const struct call *), const struct call *call);
void call_without_cfi(void (*function)(const struct call *), const struct call *call);
__asm__(".pushsection .text; .balign 16; .globl call_signed, call_without_cfi\n"
        "call_signed: .cfi_startproc; hint 25; .cfi_escape 0x2d\n"
        "  stp x29, x30, [sp, -368]!\n"
        "  .cfi_def_cfa_offset 368; .cfi_offset 29, -368; .cfi_offset 30, -360\n"
        "  mov x29, sp; mov x2, x0; mov x0, x1; blr x2\n"
        "  ldp x29, x30, [sp], 368; hint 29; ret; .cfi_endproc; .balign 16\n"
        "call_without_cfi: hint 34; stp x29, x30, [sp, -368]!\n"
        "  mov x29, sp; mov x2, x0; mov x0, x1; blr x2\n"
        "  ldp x29, x30, [sp], 368; ret; .balign 16; .popsection");

FRAME static void walk_through(void (*caller)(void (*)(const struct call *), const struct call *)) {
  caller(sample, NULL);
  assert_int_equal(result, WALK_COMPLETE);
  assert_int_equal(walk_frames(&forgetful)[2].sp - walk_frames(&forgetful)[1].sp, 368);
  assert_int_equal(walk_frames(&forgetful)[3].frame + 1, (uintptr_t)__builtin_return_address(0));
}

TEST(a_function_that_signs_its_return_address_is_left_by_its_cfi) {
  struct code_lookup lookup = {.space = &forgetful.space};
  walk_through(call_signed);
  const struct rule rule = code_map_rule(&lookup, walk_frames(&forgetful)[1].frame);
  assert_int_equal(rule.kind, RULE_SP);
  assert_int_equal(rule.ra_slot, 0x2d);
}

TEST(the_caller_of_a_function_without_cfi_gets_its_true_sp) { walk_through(call_without_cfi); }
#endif

static int load(void **state __attribute__((unused))) {
  modules_init();
  bounds = own_stack_bounds();
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(another_caller_in_the_same_slots_is_noticed),
      cmocka_unit_test(a_frame_that_grew_over_its_old_callers_is_noticed),
      cmocka_unit_test(memory_never_changes_the_walk_of_a_random_stack),
      cmocka_unit_test(dead_frames_are_not_read_as_the_host_may_have_protected_them),
      cmocka_unit_test(a_stack_of_1024_frames_is_whole_and_one_of_1025_keeps_its_innermost),
#if defined(__aarch64__)
      cmocka_unit_test(a_function_that_signs_its_return_address_is_left_by_its_cfi),
      cmocka_unit_test(the_caller_of_a_function_without_cfi_gets_its_true_sp),
#endif
  };
  return cmocka_run_group_tests(tests, load, NULL);
}
