/* Where another process has code, against a table with an entry for each page. */
#include "base/hash.h"
#include "source/outside/space.h"
#include "support/unit.h"

enum { PAGES = 48, FILES = 3 };

TEST(each_address_has_its_latest_mapping_and_files_count_their_regions) {
  struct mapped_file *files[FILES + 1] = {NULL};
  struct region pages[PAGES] = {{0}};
  struct space space = {0}, child = {0};
  for (int i = 1; i <= FILES; i++)
    files[i] = test_calloc(1, sizeof(struct mapped_file));
  for (uint64_t round = 0; round < 3000; round++) {
    const uint64_t start = hash_word(4 * round) % PAGES;
    const uint64_t limit = start + 1 + hash_word(4 * round + 1) % (PAGES - start) % 12;
    const struct region added = {start, limit, start + hash_word(4 * round + 2) % 2,
                                 files[hash_word(4 * round + 3) % (FILES + 1)], 0};
    if (added.file != NULL)
      added.file->uses++;
    space_add(&space, added);
    for (uint64_t page = start; page < limit; page++)
      pages[page] = added;
    for (uint64_t page = 0; page < PAGES; page++) {
      const struct region *found = space_find(&space, page);
      assert_int_equal(found != NULL, pages[page].limit != 0);
      assert_true(found == NULL || found->file == pages[page].file);
      if (found != NULL && found->file != NULL)
        assert_int_equal(found->offset - found->start, pages[page].offset - pages[page].start);
    }
  }
  space_copy(&child, &space);
  space_free(&space);
  assert_true(files[1]->uses + files[2]->uses + files[3]->uses > 0);
  space_free(&child);
  for (int i = 1; i <= FILES; i++) {
    assert_int_equal(files[i]->uses, 0);
    test_free(files[i]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_address_has_its_latest_mapping_and_files_count_their_regions)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
