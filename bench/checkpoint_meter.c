/* Linked with the whole library, it times the checkpoints on the collector's CPU clock. At exit it
 * appends to $CHECKPOINT_METER the nanoseconds of the process, of the checkpoints, and of the
 * naming done in them, which would otherwise be done at exit. */
#include "api/names.h"
#include "base/clock.h"
#include "preload/checkpoint.h"

#include <stdio.h>
#include <stdlib.h>

__typeof__(checkpoints_pass) real_pass __asm__("__real_checkpoints_pass");
__typeof__(checkpoints_pass) wrapped_pass __asm__("__wrap_checkpoints_pass");
__typeof__(names_give) real_give __asm__("__real_names_give");
__typeof__(names_give) wrapped_give __asm__("__wrap_names_give");

static _Atomic int64_t writing_ns, naming_ns;
static int64_t naming_in_pass_ns; /* only the collector's */

int wrapped_give(struct profile *profile, size_t *named, struct error *error) {
  const int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
  const int result = real_give(profile, named, error);
  naming_in_pass_ns += clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
  return result;
}

int64_t wrapped_pass(struct checkpoints *checkpoints, int64_t now_ns) {
  naming_in_pass_ns = 0;
  const int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
  const int64_t result = real_pass(checkpoints, now_ns);
  if (naming_in_pass_ns > 0) { /* otherwise none was due, and the clock cost more than the call */
    writing_ns += clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns - naming_in_pass_ns;
    naming_ns += naming_in_pass_ns;
  }
  return result;
}

__attribute__((destructor)) static void meter_write(void) {
  const char *path = getenv("CHECKPOINT_METER");
  FILE *file = path != NULL ? fopen(path, "a") : NULL;
  if (file == NULL)
    return;
  fprintf(file, "%lld %lld %lld\n", (long long)clock_read_ns(CLOCK_PROCESS_CPUTIME_ID),
          (long long)writing_ns, (long long)naming_ns);
  fclose(file);
}
