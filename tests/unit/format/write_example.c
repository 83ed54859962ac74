/* write_example PLAIN JOURNAL: writes one profile in both ways, for pprof_reads.sh. */
#include "base/file.h"
#include "format/journal.h"
#include "unit/format/example.h"

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  struct random random = random_seeded(5);
  struct profile *profile = example_create();
  struct journal *journal = journal_create(FORMAT_PPROF_GZIP);
  int result = profile_add_comment(profile, "a comment");
  for (int i = 0; result >= 0 && i < 30; i++) {
    example_add_mapped(profile, 100, 10);
    example_add(profile, "main>cut\xe2", "worker", 1);
    example_add_random(profile, &random, i % 5 == 0 ? 40 : 0, 100);
    profile->duration_ns += 100000000;
    result = journal_update(journal, profile, NULL, 0, NULL);
  }
  struct buffer plain = {0};
  const struct buffer *pieces = journal_bytes(journal);
  const bool ok = result == 0 && format_encode(profile, FORMAT_PPROF_GZIP, &plain, NULL) == 0 &&
                  file_write(argv[1], plain.data, plain.size, NULL) == 0 &&
                  file_write(argv[2], pieces->data, pieces->size, NULL) == 0;
  buffer_free(&plain);
  journal_free(journal);
  profile_free(profile);
  return ok ? 0 : 1;
}
