/* The symbolizer, on programs built from subject.c and on this process. */
#include "elf/build_id.h"
#include "symbol/perf_map.h"
#include "symbol/symbolizer.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/unit.h"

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
static struct perf_map perf_map;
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

/* Maps the program's file for good, as the loader would a library's. */
static void subject_map(void) {
  const int fd = open(PROGRAM, O_RDONLY | O_CLOEXEC);
  assert_ptr_not_equal(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0), MAP_FAILED);
  close(fd);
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
  snprintf(name, sizeof name, "%s", location_name(profile, location));
  assert_int_equal(profile->mappings.items[0].has_functions, !symbolizer_is_placeholder(name));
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

static void stripped_code_is_named_by_its_function_start(void **state) {
  (void)state;
  const struct place place = subject_build("-no-pie -rdynamic -s " WITH_ID, ID);
  char expected[64];
  snprintf(expected, sizeof expected, "subject+0x%lx", place.address - 4);
  assert_string_equal(name_of(&place), expected);
  /* Clears e_shoff, which leaves no sections. */
  run("dd if=/dev/zero of=" PROGRAM " bs=8 seek=5 count=1 conv=notrunc status=none");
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
  subject_map();
  assert_string_equal(name_of(&place), "original");
  subject_build("-DSUBJECT=impostor " NO_ID, "");
  assert_unnamed(&place);
}

static void a_held_file_keeps_its_names_until_forgotten(void **state) {
  (void)state;
  const struct place place = subject_build(NO_ID, "");
  subject_map();
  const int held = descriptor_next();
  symbolizer_hold(symbolizer, PROGRAM, "", NULL);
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
  symbolizer_hold(symbolizer, PROGRAM, ID, NULL);
  assert_string_equal(name_of(&place), "original");
  run("echo text >" PROGRAM);
  assert_unnamed(&place);
}

static void a_fifo_does_not_block(void **state) {
  (void)state;
  run("rm -f " PROGRAM " && mkfifo " PROGRAM);
  symbolizer_hold(symbolizer, PROGRAM, ID, NULL);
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

static void symbolizer_renew(struct symbolizer_options options) {
  symbolizer_free(symbolizer);
  symbolizer = symbolizer_create(&options);
}

static void a_file_replaced_before_it_is_seen_gives_no_name(void **state) {
  (void)state;
  const struct place place = subject_build(NO_ID, "");
  subject_map();
  subject_build("-DSUBJECT=impostor " NO_ID, "");
  assert_unnamed(&place);
}

static void two_files_loaded_from_one_path_do_not_share_names(void **state) {
  (void)state;
  subject_build(NO_ID, "");
  subject_map();
  symbolizer_hold(symbolizer, PROGRAM, "", NULL);
  const struct place place = subject_build("-DSUBJECT=impostor " NO_ID, "");
  subject_map();
  symbolizer_hold(symbolizer, PROGRAM, "", NULL);
  assert_unnamed(&place);
}

#define SPLIT_TO(path) "objcopy --only-keep-debug subject " path " && strip subject"
#define BY_ID "debug/.build-id/01/23456789abcdef.debug"

static void a_debug_file_is_found_by_build_id_even_without_the_program(void **state) {
  (void)state;
  const struct symbolizer_options options = {.debug_folders = "missing::debug"};
  const struct place place = subject_build(WITH_ID, ID);
  run("mkdir -p debug/.build-id/01 && " SPLIT_TO(BY_ID));
  symbolizer_renew(options);
  assert_string_equal(name_of(&place), "original");
  run("rm subject");
  symbolizer_renew(options);
  assert_string_equal(name_of(&place), "original");
  subject_build("-DSUBJECT=impostor -Wl,--build-id=0xfedcba9876543210", "");
  run(SPLIT_TO(BY_ID));
  subject_build("-s " WITH_ID, ID);
  symbolizer_renew(options);
  assert_unnamed(&place);
  run("rm -r debug");
}

static void a_linked_debug_file_needs_its_crc(void **state) {
  (void)state;
  const struct place place = subject_build(NO_ID, "");
  run(SPLIT_TO("names") " && objcopy --add-gnu-debuglink=names subject");
  symbolizer_renew((struct symbolizer_options){0});
  assert_string_equal(name_of(&place), "original");
  run("echo >>names");
  symbolizer_renew((struct symbolizer_options){0});
  assert_unnamed(&place);
  run("rm names");
}

static void mini_debug_info_names_stripped_code(void **state) {
  (void)state;
  if (system("command -v xz >/dev/null") != 0)
    skip();
  const struct place place = subject_build(WITH_ID, ID);
  run(SPLIT_TO("mini") " && xz mini && objcopy --add-section .gnu_debugdata=mini.xz subject");
  run("rm mini.xz");
  assert_string_equal(name_of(&place), "original");
}

static void a_given_binary_replaces_placeholders(void **state) {
  (void)state;
  const struct place place = subject_build(WITH_ID, ID);
  run("strip -o stripped subject");
  struct profile *profile = profile_create();
  const struct mapping mapping = {.start = place.start,
                                  .limit = place.limit,
                                  .file_offset = place.file_offset,
                                  .path = profile_add_string(profile, "stripped"),
                                  .build_id = profile_add_string(profile, ID)};
  profile_add_location(profile, profile_add_mapping(profile, &mapping), place.address, NULL, 0);
  assert_int_equal(symbolizer_name(symbolizer, profile, 0, NULL), 0);
  assert_true(symbolizer_is_placeholder(location_name(profile, 0)));
  symbolizer_renew((struct symbolizer_options){.binaries = "/bin/sh:" PROGRAM});
  assert_int_equal(symbolizer_rename(symbolizer, profile, NULL), 0);
  assert_string_equal(location_name(profile, 0), "original");
  profile_free(profile);
  run("rm stripped");
}

/* Every byte of the 16 that objdump calls fopen@plt. */
static void assert_plt_is_named(const char *compiler, const char *objdump) {
  char text[512];
  snprintf(text, sizeof text,
           "%s -s " WITH_ID " \"$SRCDIR/tests/unit/symbol/subject.c\" -o new && mv new subject && "
           "%s -dF subject | sed -n 's/^[0-9a-f]* <fopen@plt> (File Offset: \\(.*\\)):/\\1/p'",
           compiler, objdump);
  FILE *output = popen(text, "r");
  assert_non_null(output);
  assert_non_null(fgets(text, sizeof text, output));
  assert_int_equal(pclose(output), 0);
  const uint64_t offset = strtoull(text, NULL, 16);
  symbolizer_renew((struct symbolizer_options){0});
  for (uint64_t i = 0; i < 16; i++)
    assert_string_equal(name_of(&(struct place){0, 1 << 20, 0, offset + i, PROGRAM, ID}),
                        "fopen@plt");
}

static void plt_entries_are_named_in_each_layout(void **state) {
  (void)state;
  assert_plt_is_named("${CC:-cc}", "objdump");
#ifdef __x86_64__
  assert_plt_is_named("${CC:-cc} -fcf-protection -Wl,-z,ibtplt", "objdump");
#endif
  if (system("command -v ld.lld >/dev/null") == 0)
    assert_plt_is_named("${CC:-cc} -fuse-ld=lld", "objdump");
  if (system("command -v aarch64-linux-gnu-gcc >/dev/null") == 0)
    assert_plt_is_named("aarch64-linux-gnu-gcc", "aarch64-linux-gnu-objdump");
}

static void assert_jit_name(struct profile *profile, const char *command, const char *expected) {
  char text[256];
  snprintf(text, sizeof text, "map=/tmp/perf-%d.map; %s", getpid(), command);
  run(text);
  assert_int_equal(symbolizer_name(symbolizer, profile, 0, NULL), 0);
  assert_int_equal(symbolizer_name_jit_code(profile, &perf_map), 0);
  assert_string_equal(location_name(profile, profile->locations.count - 1), expected);
}

static void jit_code_is_named_as_the_perf_map_grows(void **state) {
  (void)state;
  struct profile *profile = profile_create();
  profile_add_location(profile, PROFILE_NO_MAPPING, 0x1010, NULL, 0);
  assert_jit_name(profile, "rm -f $map", "[unknown]");
  assert_jit_name(profile, "printf '1000 10 short\\njunk\\n1000 20 ha' >$map", "[unknown]");
  assert_jit_name(profile, "printf 'lf a line\\n' >>$map", "half a line");
  profile_add_location(profile, PROFILE_NO_MAPPING, 0x1011, NULL, 0);
  assert_jit_name(profile, "printf '%070000d\\n0x800 0x900 last\\n9 1 low\\n' 0 >>$map", "last");
  profile_add_location(profile, PROFILE_NO_MAPPING, 0x1012, NULL, 0);
  assert_jit_name(profile, "echo 1012 1 anew >$map", "anew");
  assert_jit_name(profile, "rm $map", "anew");
  profile_free(profile);
}

static void a_perf_map_that_may_not_be_ours_is_ignored(void **state) {
  (void)state;
  struct profile *profile = profile_create();
  profile_add_location(profile, PROFILE_NO_MAPPING, 0x1010, NULL, 0);
  assert_jit_name(profile, "rm -f $map; mkfifo $map", "[unknown]");
  assert_jit_name(profile, "echo 1000 20 code >map; ln -sf $PWD/map $map", "[unknown]");
  assert_jit_name(profile, "mv map $map; touch -d yesterday $map", "[unknown]");
  if (geteuid() == 0)
    assert_jit_name(profile, "touch $map; chown 12345 $map", "[unknown]");
  assert_jit_name(profile, "touch $map; chown $(id -u) $map", "code");
  assert_jit_name(profile, "rm $map", "code");
  profile_free(profile);
}

static void new_code_takes_the_place_of_what_it_overlaps(void **state) {
  (void)state;
  enum { SPAN = 3 << 16 };
  static uint16_t expected[SPAN];
  struct code_ranges ranges = {0};
  for (uint16_t id = 1; id < 3000; id++) {
    const uint64_t start = hash_word(id) % SPAN;
    const uint64_t size = hash_word(start) % (id % 500 == 0 ? SPAN : 300) % (SPAN - start);
    assert_true(code_ranges_put(&ranges, start, size, id));
    for (uint64_t i = 0; i < size; i++)
      expected[start + i] = id;
  }
  for (uint64_t i = 0; i < SPAN; i++)
    assert_int_equal(code_ranges_find(&ranges, i), expected[i]);
  code_ranges_free(&ranges);
}

static void too_much_code_loses_names_and_gets_no_stale_ones(void **state) {
  (void)state;
  struct code_ranges ranges = {0};
  for (uint64_t i = 1; i <= CODE_RANGES_MAX; i++)
    assert_true(code_ranges_put(&ranges, 64 * i, 64, i));
  assert_true(code_ranges_put(&ranges, 80, 8, UINT32_MAX));
  assert_int_equal(code_ranges_find(&ranges, 80), UINT32_MAX);
  assert_true(ranges.count <= CODE_RANGES_MAX && ranges.has_forgotten);
  code_ranges_free(&ranges);
}

/* Each of these libraries is stripped, and has `copy_wide` among the choices of an IFUNC. */
static void assert_choice_is_named(const char *compiler, const char *tools) {
  char text[512];
  snprintf(
      text, sizeof text,
      "%s -shared -fPIC " WITH_ID " -I\"$SRCDIR/tests\" \"$SRCDIR/tests/names/plugin.c\" -o new"
      " && %sobjdump -dF new | sed -n 's/^[0-9a-f]* <copy_wide> (File Offset: \\(.*\\)):/\\1/p'"
      " && %sstrip new && mv new subject",
      compiler, tools, tools);
  FILE *output = popen(text, "r");
  assert_non_null(output);
  assert_non_null(fgets(text, sizeof text, output));
  assert_int_equal(pclose(output), 0);
  const uint64_t offset = strtoull(text, NULL, 16);
  symbolizer_renew((struct symbolizer_options){0});
  assert_string_equal(name_of(&(struct place){0, 1 << 20, 0, offset + 8, PROGRAM, ID}), "copy");
}

static void the_choices_of_an_ifunc_are_found_on_each_machine(void **state) {
  (void)state;
  assert_choice_is_named("${CC:-cc} -O0", "");
  if (system("command -v aarch64-linux-gnu-gcc >/dev/null") == 0)
    assert_choice_is_named("aarch64-linux-gnu-gcc -O2", "aarch64-linux-gnu-");
}

static void assert_named_from_memory(const char *flags) {
  char command[256];
  snprintf(command, sizeof command,
           "${CC:-cc} %s -shared -fPIC " NO_ID " -I\"$SRCDIR/tests\" "
           "\"$SRCDIR/tests/names/plugin.c\" -o " PROGRAM,
           flags);
  run(command);
  void *library = dlopen(PROGRAM, RTLD_NOW);
  assert_non_null(library);
  assert_int_equal(unlink(PROGRAM), 0);
  const struct place place = place_of_own(dlsym(library, "call_static"));
  const struct load_site site = {getpid(), getpid(), place.start, place.limit, place.file_offset};
  symbolizer_renew((struct symbolizer_options){.own_process = true});
  symbolizer_hold(symbolizer, place.path, "", &site);
  assert_string_equal(name_of(&place), "call_static");
  assert_int_equal(dlclose(library), 0);
}

static void a_deleted_library_is_named_from_memory_in_each_layout(void **state) {
  (void)state;
  assert_named_from_memory("-Wl,--hash-style=gnu");
  if (system("command -v ld.lld >/dev/null") == 0)
    assert_named_from_memory("-fuse-ld=lld -Wl,--hash-style=sysv");
}

static int first_free_descriptor;

static int test_begin(void **state) {
  (void)state;
  first_free_descriptor = descriptor_next();
  symbolizer = symbolizer_create(&(struct symbolizer_options){.own_process = true});
  perf_map = (struct perf_map){.is_own = true};
  return symbolizer == NULL;
}

/* Fails a test that leaks a descriptor. */
static int test_end(void **state) {
  (void)state;
  symbolizer_free(symbolizer);
  perf_map_free(&perf_map);
  unlink(PROGRAM);
  return descriptor_next() != first_free_descriptor;
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, test_begin, test_end)

int main(void) {
  const struct CMUnitTest tests[] = {
      CASE(programs_are_named_with_and_without_pie),
      CASE(programs_linked_by_lld_are_named),
      CASE(stripped_code_is_named_by_its_function_start),
      CASE(a_replaced_file_is_used_only_with_the_same_build_id),
      CASE(a_replaced_file_without_build_id_gives_no_name),
      CASE(a_held_file_keeps_its_names_until_forgotten),
      CASE(a_held_file_that_is_overwritten_gives_no_name),
      CASE(a_fifo_does_not_block),
      CASE(own_program_is_named_when_its_file_is_gone),
      CASE(libc_and_the_vdso_have_their_known_names),
      CASE(only_new_unnamed_locations_are_named),
      CASE(a_file_replaced_before_it_is_seen_gives_no_name),
      CASE(two_files_loaded_from_one_path_do_not_share_names),
      CASE(a_debug_file_is_found_by_build_id_even_without_the_program),
      CASE(a_linked_debug_file_needs_its_crc),
      CASE(mini_debug_info_names_stripped_code),
      CASE(a_given_binary_replaces_placeholders),
      CASE(plt_entries_are_named_in_each_layout),
      CASE(the_choices_of_an_ifunc_are_found_on_each_machine),
      CASE(a_deleted_library_is_named_from_memory_in_each_layout),
      CASE(new_code_takes_the_place_of_what_it_overlaps),
      CASE(too_much_code_loses_names_and_gets_no_stale_ones),
      CASE(jit_code_is_named_as_the_perf_map_grows),
      CASE(a_perf_map_that_may_not_be_ours_is_ignored),
  };
  if (mkdtemp(folder) == NULL || chdir(folder) != 0)
    return 1;
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  rmdir(folder);
  return failures;
}
