/* The symbolizer, on programs built from subject.c and on this process. */
#include "elf/build_id.h"
#include "symbol/symbolizer.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define ID "0123456789abcdef"
#define WITH_ID "-Wl,--build-id=0x" ID
#define NO_ID "-Wl,--build-id=none"
#define PROGRAM "./subject"

/* An address and its mapping. */
struct place {
  uint64_t start, limit, file_offset, address;
  const char *path;
  char build_id[2 * BUILD_ID_MAX + 1];
};

static struct symbolizer *symbolizer;
static char folder[] = "/tmp/cpuprof-symbol-XXXXXX";

static void run(const char *command) { assert_int_equal(system(command), 0); }

static struct place subject_build(const char *flags, const char *build_id) {
  char text[512];
  snprintf(text, sizeof text,
           "${CC:-cc} %s \"$SRCDIR/tests/unit/symbol/subject.c\" -o new && mv new %s && %s", flags,
           PROGRAM, PROGRAM);
  FILE *output = popen(text, "r");
  assert_non_null(output);
  assert_non_null(fgets(text, sizeof text, output));
  assert_int_equal(pclose(output), 0);
  struct place place = {.path = PROGRAM};
  char *rest = text;
  place.start = strtoull(rest, &rest, 16);
  place.limit = strtoull(rest, &rest, 16);
  place.file_offset = strtoull(rest, &rest, 16);
  place.address = strtoull(rest, &rest, 16);
  snprintf(place.build_id, sizeof place.build_id, "%s", build_id);
  return place;
}

static int place_fill(struct dl_phdr_info *module, size_t size, void *context) {
  (void)size;
  struct place *place = context;
  place->path = module->dlpi_name;
  place->build_id[0] = '\0';
  for (int i = 0; i < module->dlpi_phnum; i++) {
    const Elf64_Phdr *segment = &module->dlpi_phdr[i];
    const uint64_t start = module->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_LOAD && place->address - start < segment->p_memsz) {
      place->start = start;
      place->limit = start + segment->p_memsz;
      place->file_offset = segment->p_offset;
    } else if (segment->p_type == PT_NOTE && place->build_id[0] == '\0') {
      size_t at = 0;
      const size_t length = build_id_find((void *)start, segment->p_memsz, segment->p_align, &at);
      build_id_to_hex((uint8_t *)start + at, length, place->build_id);
    }
  }
  return place->limit != 0;
}

static struct place place_of_own(const void *code) {
  struct place place = {.address = (uintptr_t)code};
  assert_true(dl_iterate_phdr(place_fill, &place));
  return place;
}

static const char *location_name(const struct profile *profile, int index) {
  const struct location *location = &profile->locations.items[index];
  assert_int_equal(location->line_count, 1);
  const uint32_t function = profile->lines.items[location->first_line].function;
  return profile_string(profile, profile->functions.items[function].name);
}

static const char *name_of(const struct place *place) {
  static char name[256];
  struct profile *profile = profile_create();
  const struct mapping mapping = {.start = place->start,
                                  .limit = place->limit,
                                  .file_offset = place->file_offset,
                                  .path = profile_add_string(profile, place->path),
                                  .build_id = profile_add_string(profile, place->build_id)};
  const int location = profile_add_location(profile, profile_add_mapping(profile, &mapping),
                                            place->address, NULL, 0);
  assert_int_equal(symbolizer_name(symbolizer, profile, 0, NULL), 0);
  assert_true(profile->mappings.items[0].has_functions);
  snprintf(name, sizeof name, "%s", location_name(profile, location));
  profile_free(profile);
  return name;
}

static void assert_unnamed(const struct place *place) {
  assert_memory_equal(name_of(place), "subject+0x", strlen("subject+0x"));
}

static int descriptor_next(void) {
  const int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
  close(fd);
  return fd;
}

static void programs_are_named_with_and_without_pie(void **state) {
  (void)state;
  struct place place = subject_build("-fPIE -pie " WITH_ID, ID);
  assert_string_equal(name_of(&place), "original");
  place = subject_build("-no-pie -Wl,--build-id=0xabcd", "abcd");
  assert_string_equal(name_of(&place), "original");
}

static void programs_linked_by_lld_are_named(void **state) {
  (void)state;
  if (system("command -v ld.lld >/dev/null") != 0)
    skip();
  const struct place place = subject_build("-fuse-ld=lld " WITH_ID, ID);
  assert_string_equal(name_of(&place), "original");
}

static void stripped_code_is_named_by_its_address(void **state) {
  (void)state;
  const struct place place = subject_build("-no-pie -rdynamic -s " WITH_ID, ID);
  char expected[64];
  snprintf(expected, sizeof expected, "subject+0x%lx", place.address);
  assert_string_equal(name_of(&place), expected);
}

static void a_replaced_file_is_used_only_with_the_same_build_id(void **state) {
  (void)state;
  const struct place place = subject_build(WITH_ID, ID);
  assert_string_equal(name_of(&place), "original");
  subject_build("-DSUBJECT=impostor -Wl,--build-id=0xfedcba9876543210", "");
  assert_unnamed(&place);
  subject_build("-g " WITH_ID, ID);
  assert_string_equal(name_of(&place), "original");
}

static void a_replaced_file_without_build_id_gives_no_name(void **state) {
  (void)state;
  const struct place place = subject_build(NO_ID, "");
  assert_string_equal(name_of(&place), "original");
  subject_build("-DSUBJECT=impostor " NO_ID, "");
  assert_unnamed(&place);
}

static void a_held_file_keeps_its_names_until_forgotten(void **state) {
  (void)state;
  const struct place place = subject_build(NO_ID, "");
  const int held = descriptor_next();
  symbolizer_hold(symbolizer, PROGRAM, "");
  assert_int_equal(fcntl(held, F_GETFD), FD_CLOEXEC);
  subject_build("-DSUBJECT=impostor " NO_ID, "");
  assert_string_equal(name_of(&place), "original");
  symbolizer_forget_descriptors(symbolizer);
  assert_unnamed(&place);
  assert_int_equal(close(held), 0);
}

static void a_held_file_that_is_overwritten_gives_no_name(void **state) {
  (void)state;
  const struct place place = subject_build(WITH_ID, ID);
  symbolizer_hold(symbolizer, PROGRAM, ID);
  assert_string_equal(name_of(&place), "original");
  run("echo text >" PROGRAM);
  assert_unnamed(&place);
}

static void a_fifo_does_not_block(void **state) {
  (void)state;
  run("rm -f " PROGRAM " && mkfifo " PROGRAM);
  symbolizer_hold(symbolizer, PROGRAM, ID);
  assert_string_equal(name_of(&(struct place){0x1000, 0x2000, 0x100, 0x1010, PROGRAM, ID}),
                      "subject+0x110");
}

static void own_program_is_named_when_its_file_is_gone(void **state) {
  (void)state;
  struct place place = place_of_own(place_fill);
  place.path = "gone";
  assert_string_equal(name_of(&place), "place_fill");
}

static void libc_and_the_vdso_have_their_known_names(void **state) {
  (void)state;
  struct place place = place_of_own(dlsym(RTLD_DEFAULT, "__libc_malloc"));
  assert_string_equal(name_of(&place), "malloc");
  void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void *function = vdso != NULL ? dlsym(vdso, "__vdso_clock_gettime") : NULL;
  if (function == NULL)
    skip();
  place = place_of_own(function);
  place.path = "[vdso]";
  assert_string_equal(name_of(&place), "clock_gettime");
}

static void only_new_unnamed_locations_are_named(void **state) {
  (void)state;
  struct profile *profile = profile_create();
  const int old = profile_add_location(profile, PROFILE_NO_MAPPING, 0x10, NULL, 0);
  const int lost = profile_add_named_location(profile, PROFILE_FRAME_LOST);
  const int stray = profile_add_location(profile, PROFILE_NO_MAPPING, 0x20, NULL, 0);
  assert_int_equal(symbolizer_name(symbolizer, profile, lost, NULL), 0);
  assert_int_equal(profile->locations.items[old].line_count, 0);
  assert_string_equal(location_name(profile, lost), PROFILE_FRAME_LOST);
  assert_string_equal(location_name(profile, stray), "[unknown]");
  profile_free(profile);
}

static int first_free_descriptor;

static int test_begin(void **state) {
  (void)state;
  first_free_descriptor = descriptor_next();
  symbolizer = symbolizer_create(&(struct symbolizer_options){.own_process = true});
  return symbolizer == NULL;
}

/* Fails a test that leaks a descriptor. */
static int test_end(void **state) {
  (void)state;
  symbolizer_free(symbolizer);
  unlink(PROGRAM);
  return descriptor_next() != first_free_descriptor;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, test_begin, test_end)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(programs_are_named_with_and_without_pie),
      TEST(programs_linked_by_lld_are_named),
      TEST(stripped_code_is_named_by_its_address),
      TEST(a_replaced_file_is_used_only_with_the_same_build_id),
      TEST(a_replaced_file_without_build_id_gives_no_name),
      TEST(a_held_file_keeps_its_names_until_forgotten),
      TEST(a_held_file_that_is_overwritten_gives_no_name),
      TEST(a_fifo_does_not_block),
      TEST(own_program_is_named_when_its_file_is_gone),
      TEST(libc_and_the_vdso_have_their_known_names),
      TEST(only_new_unnamed_locations_are_named),
  };
  if (mkdtemp(folder) == NULL || chdir(folder) != 0)
    return 1;
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  rmdir(folder);
  return failures;
}
