/* Reads a made-up interpreter of each version, whole and with every kind of damage. */
#include "signal/python_chain.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { OBJECT_BYTES = 512, FIRST_LINE = 10, ROUNDS = 3000 };
enum { LAYOUTS = sizeof python_layouts / sizeof *python_layouts };

typedef struct {
  _Alignas(8) uint8_t bytes[OBJECT_BYTES];
} object;

/* `inner` is called by `outer`, in one call of the loop. */
static struct {
  object runtime, interpreter, state, root, type, file, lines;
  object names[2], codes[2], frames[2];
  object c_stack[4]; /* the leaf's, the loop's two, and its caller's */
} world;

static struct python_runtime runtime;
static struct python_chain chain;

static void set(object *at, size_t offset, uintptr_t word) { memcpy(at->bytes + offset, &word, 8); }
static void link_to(object *at, size_t offset, const void *to) { set(at, offset, (uintptr_t)to); }

static void make_str(object *str, const char *text) {
  set(str, PYTHON_OBJECT_SIZE, strlen(text));
  str->bytes[PYTHON_STR_STATE] =
      PYTHON_STR_COMPACT | PYTHON_STR_ASCII | 1 << PYTHON_STR_WIDTH_SHIFT;
  memcpy(str->bytes + runtime.layout->str.ascii_data, text, strlen(text) + 1);
}

static void make_call(size_t i, const char *name, size_t index) {
  const struct python_layout *layout = runtime.layout;
  object *code = &world.codes[i];
  make_str(&world.names[i], name);
  link_to(code, PYTHON_OBJECT_TYPE, &world.type);
  set(code, PYTHON_OBJECT_SIZE, 4);
  link_to(code, PYTHON_CODE_NAME, &world.names[i]);
  link_to(code, PYTHON_CODE_FILE, &world.file);
  link_to(code, PYTHON_CODE_LINES, &world.lines);
  code->bytes[layout->code.first_line] = FIRST_LINE;
  link_to(&world.frames[i], layout->frame.code, code);
  link_to(&world.frames[i], PYTHON_FRAME_POSITION, code->bytes + layout->code.start + 2 * index);
}

static void make_world(const struct python_layout *layout) {
  /* One instruction each: a line on, no line, 100 lines on, and 3 back. */
  static const uint8_t lines[] = {0xd8, 0, 0, 0xf8, 0xe8, 0x48, 3, 0xe8, 7};
  memset(&world, 0, sizeof world);
  runtime = (struct python_runtime){layout, NULL, (uintptr_t)&world.runtime, {8, 0, 16}, 0, 0};
  link_to(&world.runtime, 8, &world.interpreter);
  link_to(&world.interpreter, 16, &world.state);
  set(&world.state, layout->state.native_id, getpid());
  link_to(&world.type, PYTHON_TYPE_NAME, "code");
  make_str(&world.file, "job.py");
  set(&world.lines, PYTHON_OBJECT_SIZE, sizeof lines);
  memcpy(world.lines.bytes + PYTHON_BYTES_DATA, lines, sizeof lines);
  make_call(0, "inner", 3);
  make_call(1, "outer", 1);
  link_to(&world.frames[0], layout->frame.caller, &world.frames[1]);
  if (layout->frame.is_entry != 0) {
    world.frames[1].bytes[layout->frame.is_entry] = 1;
  } else {
    link_to(&world.frames[1], layout->frame.caller, &world.c_stack[2]);
    world.c_stack[2].bytes[layout->frame.owner] = PYTHON_OWNER_BOUNDARY;
  }
  link_to(&world.state, layout->state.current,
          layout->cframe.exists ? &world.c_stack[1] : world.frames);
  link_to(&world.c_stack[1], layout->cframe.previous, &world.root);
  link_to(&world.c_stack[1], layout->cframe.frame, world.frames);
}

static struct mixed_stack walk(void) {
  static struct walk_frame native[3];
  for (size_t i = 0; i < 3; i++)
    native[i] = (struct walk_frame){.frame = i + 1, .sp = (uintptr_t)&world.c_stack[i < 2 ? i : 3]};
  struct mixed_stack stack = {native, 3, false};
  struct python_hint hint = {0, 0};
  python_chain_read(&chain, &runtime,
                    &(struct python_thread){{getpid(), false}, getpid(), true, &hint, NULL});
  python_chain_merge(&chain, &stack);
  return stack;
}

static void expect_call(struct walk_frame frame, const char *name, uint32_t line) {
  const struct python_function *function =
      python_function_by_id(python_frame_function(frame.frame));
  assert_non_null(function);
  assert_string_equal(python_function_name(function), name);
  assert_string_equal(python_function_file(function), "job.py");
  assert_int_equal(python_frame_line(frame.frame), line);
}

static void expect_unread(void) {
  const struct mixed_stack stack = walk();
  assert_int_equal(stack.depth, 4);
  assert_int_equal(stack.frames[3].frame, PYTHON_FRAME_UNREAD);
}

static void calls_stand_inside_the_loop_with_their_lines(void **state) {
  (void)state;
  for (const struct python_layout *layout = python_layouts; layout < python_layouts + LAYOUTS;
       layout++) {
    make_world(layout);
    const struct mixed_stack stack = walk();
    assert_int_equal(stack.depth, 5);
    assert_int_equal(stack.frames[0].frame, 1);
    expect_call(stack.frames[1], "inner", FIRST_LINE + 1 + 100 - 3);
    expect_call(stack.frames[2], "outer", FIRST_LINE + 1);
    assert_int_equal(stack.frames[3].frame, 2);
    make_str(&world.names[0], "other"); /* as if new objects had the old addresses */
    expect_call(walk().frames[1], "other", FIRST_LINE + 1 + 100 - 3);
    set(&world.state, layout->state.native_id, 1); /* as after a fork */
    assert_int_equal(walk().depth, 5);
  }
}

static void a_chain_that_makes_no_sense_is_marked(void **state) {
  (void)state;
  for (const struct python_layout *layout = python_layouts; layout < python_layouts + LAYOUTS;
       layout++) {
    const struct {
      object *at;
      size_t offset;
      const void *to;
    } faults[] = {{&world.frames[0], layout->frame.caller, &world.frames[0]},
                  {&world.frames[0], layout->frame.caller, (void *)8192},
                  {&world.frames[0], layout->frame.caller, NULL},
                  {&world.frames[1], layout->frame.code, &world.file},
                  {&world.frames[1], PYTHON_FRAME_POSITION, &world.file},
                  {&world.codes[0], PYTHON_OBJECT_TYPE, &world.file},
                  {&world.codes[0], PYTHON_CODE_NAME, (void *)8192}};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
      make_world(layout);
      link_to(faults[i].at, faults[i].offset, faults[i].to);
      expect_unread();
    }
  }
}

static void any_damage_leaves_the_native_frames(void **state) {
  (void)state;
  unsigned short seed[3] = {1, 2, 3};
  for (size_t round = 0; round < ROUNDS; round++) {
    make_world(&python_layouts[round % LAYOUTS]);
    object *objects = (object *)&world;
    const long count = sizeof world / sizeof *objects;
    for (int i = 0; i < 40; i++)
      set(&objects[nrand48(seed) % count], nrand48(seed) % 27 * 8,
          nrand48(seed) % 2 ? (uintptr_t)&objects[nrand48(seed) % count]
                            : (uintptr_t)jrand48(seed) >> nrand48(seed) % 64);
    const struct mixed_stack stack = walk();
    uint64_t native = 0;
    for (uint32_t i = 0; i < stack.depth; i++)
      if (frame_module_id(stack.frames[i].frame) != PYTHON_MODULE_ID)
        assert_int_equal(stack.frames[i].frame, ++native);
    assert_true(native == 3 || stack.is_truncated);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(calls_stand_inside_the_loop_with_their_lines),
      cmocka_unit_test(a_chain_that_makes_no_sense_is_marked),
      cmocka_unit_test(any_damage_leaves_the_native_frames),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
