/* Linked with the whole library, it counts samples, and the copies of stacks that the collector
 * walks, once a thread has used 5 s of CPU. At exit it appends both counts to $COPY_METER. */
#include "base/clock.h"
#include "signal/record.h"
#include "unwind/unwinder.h"

#include <stdio.h>
#include <stdlib.h>

__typeof__(record_sample) real_sample __asm__("__real_record_sample");
__typeof__(record_sample) wrapped_sample __asm__("__wrap_record_sample");
__typeof__(unwinder_finish) real_finish __asm__("__real_unwinder_finish");
__typeof__(unwinder_finish) wrapped_finish __asm__("__wrap_unwinder_finish");

static _Atomic long sample_count, copy_count;

void wrapped_sample(struct thread_slot *slot, const ucontext_t *context, int64_t weight_ns,
                    enum record_kind kind) {
  sample_count += clock_read_ns(CLOCK_THREAD_CPUTIME_ID) >= 5 * NS_PER_S;
  real_sample(slot, context, weight_ns, kind);
}

enum walk_result wrapped_finish(struct walker *walker, const struct stack_copy *copy) {
  copy_count += sample_count > 0;
  return real_finish(walker, copy);
}

__attribute__((destructor)) static void meter_write(void) {
  const char *path = getenv("COPY_METER");
  FILE *file = path != NULL ? fopen(path, "a") : NULL;
  if (file == NULL)
    return;
  fprintf(file, "%ld %ld\n", (long)copy_count, (long)sample_count);
  fclose(file);
}
