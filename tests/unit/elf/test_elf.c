/* The ELF reader, on images that are built in memory. */
#include "elf/symbols.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { TEXT = 1, SYMBOLS, STRINGS, SECTION_COUNT };
enum { TEXT_START = 0x1000, TEXT_END = 0x40000, SYMBOL_CAPACITY = 3000 };

struct note {
  Elf64_Nhdr header;
  char name[4];
  uint8_t id[4];
};

static const struct note ID_NOTE = {{4, 4, NT_GNU_BUILD_ID}, "GNU", {0x01, 0xab, 0xcd, 0xef}};

static struct layout {
  Elf64_Ehdr header;
  Elf64_Phdr segments[2];
  Elf64_Shdr sections[SECTION_COUNT];
  struct note note;
  Elf64_Sym symbols[SYMBOL_CAPACITY];
  char strings[32768];
} file;

static int file_reset(void **state) {
  (void)state;
  file = (struct layout){
      .header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB},
                 .e_phoff = offsetof(struct layout, segments),
                 .e_phentsize = sizeof(Elf64_Phdr),
                 .e_phnum = 2,
                 .e_shoff = offsetof(struct layout, sections),
                 .e_shentsize = sizeof(Elf64_Shdr),
                 .e_shnum = SECTION_COUNT},
      .segments = {{.p_type = PT_LOAD, .p_offset = 0x5a0, .p_vaddr = 0x15a0, .p_filesz = 0x100},
                   {.p_type = PT_NOTE,
                    .p_offset = offsetof(struct layout, note),
                    .p_filesz = sizeof ID_NOTE}},
      .sections = {[TEXT] = {.sh_flags = SHF_EXECINSTR,
                             .sh_addr = TEXT_START,
                             .sh_size = TEXT_END - TEXT_START},
                   [SYMBOLS] = {.sh_type = SHT_SYMTAB,
                                .sh_offset = offsetof(struct layout, symbols),
                                .sh_link = STRINGS,
                                .sh_entsize = sizeof(Elf64_Sym)},
                   [STRINGS] = {.sh_type = SHT_STRTAB,
                                .sh_offset = offsetof(struct layout, strings),
                                .sh_size = 1}},
      .note = ID_NOTE,
  };
  return 0;
}

static void add(const char *name, uint64_t start, uint64_t size, int binding, int type) {
  Elf64_Shdr *strings = &file.sections[STRINGS];
  file.symbols[file.sections[SYMBOLS].sh_size / sizeof(Elf64_Sym)] =
      (Elf64_Sym){strings->sh_size, ELF64_ST_INFO(binding, type), 0, TEXT, start, size};
  file.sections[SYMBOLS].sh_size += sizeof(Elf64_Sym);
  memcpy(file.strings + strings->sh_size, name, strlen(name) + 1);
  strings->sh_size += strlen(name) + 1;
}

/* "-" when there is no name, "!" when the image is refused. */
static const char *name_within(const void *bytes, size_t size, uint64_t address) {
  static char text[sizeof file];
  const struct elf_source source = elf_source_of_memory(bytes, size);
  struct elf_image image;
  const int loaded = elf_image_load(&image, &source);
  if (loaded != 0) {
    assert_int_equal(loaded, -ENOEXEC);
    return "!";
  }
  struct elf_symbols symbols;
  assert_int_equal(elf_symbols_load(&symbols, &image, &source), 0);
  const char *name = NULL;
  const int status = elf_symbols_name(&symbols, &source, address, &name);
  assert_true(status == 0 || status == -ENOENT);
  name = status == 0 ? name : "-";
  memcpy(text, name, strlen(name) + 1);
  elf_symbols_free(&symbols);
  elf_image_free(&image);
  return text;
}

#define assert_name(address, name)                                                                 \
  assert_string_equal(name_within(&file, sizeof file, address), name)

static void headers_give_build_id_and_addresses(void **state) {
  (void)state;
  const struct elf_source source = elf_source_of_memory(&file, sizeof file);
  struct elf_image image;
  assert_int_equal(elf_image_load(&image, &source), 0);
  assert_string_equal(image.build_id, "01abcdef");
  uint64_t address = 0;
  assert_true(elf_image_address(&image, 0x69f, &address));
  assert_int_equal(address, 0x169f);
  assert_false(elf_image_address(&image, 0x6a0, &address));
  assert_false(elf_image_address(&image, 0x59f, &address));
  elf_image_free(&image);
}

static void build_id_is_found_past_padding_and_within_bounds(void **state) {
  (void)state;
  uint8_t notes[128] = {0};
  const struct note other = {{4, 4, NT_GNU_ABI_TAG}, "GNU", {0}};
  size_t offset = 0;
  memcpy(notes, &other, sizeof other);
  memcpy(notes + 24, &ID_NOTE, sizeof ID_NOTE);
  assert_int_equal(build_id_find(notes, 44, 8, &offset), 4);
  assert_int_equal(offset, 40);
  assert_int_equal(build_id_find(notes, 43, 8, &offset), 0);
  memcpy(notes + 20, &ID_NOTE, sizeof ID_NOTE);
  assert_int_equal(build_id_find(notes, 40, 4, &offset), 4);
  assert_int_equal(offset, 36);
  notes[20 + offsetof(Elf64_Nhdr, n_descsz)] = BUILD_ID_MAX + 1;
  assert_int_equal(build_id_find(notes, sizeof notes, 4, &offset), 0);
}

static void symbols_cover_their_size_and_may_nest(void **state) {
  (void)state;
  add("outer", 0x2000, 0x100, STB_GLOBAL, STT_FUNC);
  add("inner", 0x2010, 0x10, STB_LOCAL, STT_FUNC);
  add("loop", 0x2040, 0, STB_LOCAL, STT_NOTYPE);
  assert_name(0x1fff, "-");
  assert_name(0x2000, "outer");
  assert_name(0x201f, "inner");
  assert_name(0x2020, "outer");
  assert_name(0x20ff, "outer");
}

static void labels_reach_the_next_symbol_only_in_a_full_table(void **state) {
  (void)state;
  add("first", 0x2000, 0, STB_GLOBAL, STT_NOTYPE);
  add("sized", 0x2100, 0x10, STB_GLOBAL, STT_FUNC);
  add("$x", 0x2100, 0, STB_LOCAL, STT_NOTYPE);
  add("last", 0x3000, 0, STB_GLOBAL, STT_FUNC);
  assert_name(0x2000, "first");
  assert_name(0x2001, "-");
  add("hidden", TEXT_START, 1, STB_LOCAL, STT_FUNC);
  assert_name(0x20ff, "first");
  assert_name(0x2100, "sized");
  assert_name(0x2110, "-");
  assert_name(TEXT_END - 1, "last");
  assert_name(TEXT_END, "-");
  file.sections[SYMBOLS].sh_type = SHT_DYNSYM;
  assert_name(0x20ff, "-");
  assert_name(0x210f, "sized");
}

static void the_best_known_alias_wins_without_its_version(void **state) {
  (void)state;
  add("__libc_free", 0x2000, 8, STB_GLOBAL, STT_FUNC);
  add("free@@V_2.2.5", 0x2000, 8, STB_WEAK, STT_FUNC);
  add("cfree@V_2", 0x2000, 8, STB_GLOBAL, STT_FUNC);
  add("f", 0x2000, 8, STB_LOCAL, STT_FUNC);
  assert_name(0x2004, "free");
  add("strtol", 0x2800, 8, STB_WEAK, STT_FUNC);
  add("strtoq", 0x2800, 8, STB_WEAK, STT_FUNC);
  assert_name(0x2804, "strtol");
  add("copy", 0x3000, 8, STB_GLOBAL, STT_GNU_IFUNC);
  assert_name(0x3004, "copy");
  add("copy_resolver", 0x3000, 8, STB_LOCAL, STT_FUNC);
  assert_name(0x3004, "copy_resolver");
}

static void long_names_are_whole_and_unended_ones_refused(void **state) {
  (void)state;
  static char name[5000];
  memset(name, 'n', sizeof name - 1);
  add(name, 0x2000, 8, STB_GLOBAL, STT_FUNC);
  assert_name(0x2000, name);
  file.sections[STRINGS].sh_size--;
  assert_name(0x2000, "-");
}

static void a_large_shuffled_table_is_searched_correctly(void **state) {
  (void)state;
  for (unsigned i = 0; i < SYMBOL_CAPACITY; i++) {
    const unsigned slot = i * 1237 % SYMBOL_CAPACITY;
    add((char[]){(char)('a' + slot % 23), 0}, TEXT_START + slot * 80, 72, STB_GLOBAL, STT_FUNC);
  }
  for (unsigned slot = 0; slot < SYMBOL_CAPACITY; slot += 7) {
    assert_name(TEXT_START + slot * 80 + 71, ((char[]){(char)('a' + slot % 23), 0}));
    assert_name(TEXT_START + slot * 80 + 72, "-");
  }
}

static void damaged_images_are_read_within_bounds(void **state) {
  (void)state;
  add("outer", 0x2000, 0x100, STB_LOCAL, STT_FUNC);
  add("label", 0x2000, 0, STB_GLOBAL, STT_NOTYPE);
  static struct layout copy;
  unsigned seed = 1;
  int refused = 0;
  int named = 0;
  for (int round = 0; round < 20000; round++) {
    copy = file;
    for (int i = 0; i < 6; i++)
      ((uint8_t *)&copy)[rand_r(&seed) % offsetof(struct layout, symbols[2])] =
          i % 2 ? 0xff : rand_r(&seed);
    const char *name = name_within(&copy, round % 8 ? sizeof copy : rand_r(&seed) % 600U, 0x2004);
    refused += strcmp(name, "!") == 0;
    named += strcmp(name, "outer") == 0;
  }
  assert_true(refused > 1000 && named > 1000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup(headers_give_build_id_and_addresses, file_reset),
      cmocka_unit_test(build_id_is_found_past_padding_and_within_bounds),
      cmocka_unit_test_setup(symbols_cover_their_size_and_may_nest, file_reset),
      cmocka_unit_test_setup(labels_reach_the_next_symbol_only_in_a_full_table, file_reset),
      cmocka_unit_test_setup(the_best_known_alias_wins_without_its_version, file_reset),
      cmocka_unit_test_setup(long_names_are_whole_and_unended_ones_refused, file_reset),
      cmocka_unit_test_setup(a_large_shuffled_table_is_searched_correctly, file_reset),
      cmocka_unit_test_setup(damaged_images_are_read_within_bounds, file_reset),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
