#include "unit/format/example.h"

#include "support/unit.h"

#include <stdio.h>
#include <string.h>

enum { DEPTH_MAX = 64, NAME_MAX_BYTES = 256 };

static uint32_t checked(int result) {
  assert_true(result >= 0);
  return (uint32_t)result;
}

static uint32_t string(struct profile *profile, const char *text) {
  return checked(profile_add_string(profile, text));
}

struct profile *example_create(void) {
  struct profile *profile = profile_create();
  assert_non_null(profile);
  checked(profile_add_type(profile, "samples", "count"));
  checked(profile_add_type(profile, "cpu", "nanoseconds"));
  checked(profile_set_period(profile, "cpu", "nanoseconds", 10000000));
  profile->time_ns = INT64_C(1700000000000000000);
  struct mapping mapping = {.start = 0x1000, .limit = 0x9000, .file_offset = 0x200};
  mapping.path = string(profile, "/opt/app");
  mapping.build_id = string(profile, "abcd");
  mapping.has_functions = true;
  checked(profile_add_mapping(profile, &mapping));
  return profile;
}

static void add(struct profile *profile, const uint32_t *stack, size_t depth, uint32_t labels,
                int64_t ns) {
  checked(profile_add_sample(profile, stack, depth, labels, (const int64_t[]){1, ns}));
}

void example_add(struct profile *profile, const char *names, const char *thread, int64_t ns) {
  uint32_t stack[DEPTH_MAX];
  size_t leaf = DEPTH_MAX;
  while (*names != '\0') {
    char name[NAME_MAX_BYTES];
    const int length = (int)strcspn(names, ">");
    (void)snprintf(name, sizeof name, "%.*s", length, names);
    assert_true(leaf > 0);
    stack[--leaf] = checked(profile_add_named_location(profile, name));
    names += length + (names[length] != '\0');
  }
  uint32_t labels = 0;
  if (thread != NULL) {
    struct label label = {.key = string(profile, PROFILE_LABEL_THREAD)};
    label.text = string(profile, thread);
    labels = checked(profile_add_label_set(profile, &label, 1));
  }
  add(profile, stack + leaf, DEPTH_MAX - leaf, labels, ns);
}

static struct line line_in(struct profile *profile, const char *name, uint32_t number) {
  struct function function = {.name = string(profile, name), .start_line = number - 1};
  function.system_name = function.name;
  function.file = string(profile, "app.c");
  return (struct line){checked(profile_add_function(profile, &function)), number, 0};
}

void example_add_mapped(struct profile *profile, int64_t inlined_ns, int64_t nameless_ns) {
  struct line lines[2];
  lines[0] = line_in(profile, "inner", 7);
  lines[1] = line_in(profile, "outer", 21);
  uint32_t stack[2];
  stack[1] = checked(profile_add_named_location(profile, "main"));
  stack[0] = checked(profile_add_location(profile, 0, 0x1234, lines, 2));
  add(profile, stack, 2, 0, inlined_ns);
  stack[0] = checked(profile_add_location(profile, 0, 0x2000, NULL, 0));
  add(profile, stack, 2, 0, nameless_ns);
}

void example_add_random(struct profile *profile, struct random *random, int count, int variety) {
  for (int i = 0; i < count; i++) {
    const int stack = (int)random_below(random, (uint64_t)variety);
    char names[NAME_MAX_BYTES];
    (void)snprintf(names, sizeof names, "main>run>a%d>b%d>c%d", stack % 7, stack % 101, stack);
    example_add(profile, names, stack % 2 ? "worker" : NULL, 1 + (int)random_below(random, 999999));
  }
}

void example_expect_text(struct buffer *buffer, const char *expected) {
  buffer_putc(buffer, '\0');
  assert_false(buffer->failed);
  assert_string_equal((const char *)buffer->data, expected);
  buffer_free(buffer);
}
