#include "source/cpu/perf_trial.h"

#include "base/child.h"
#include "base/clock.h"

int perf_trial_run(const char *program) {
  const struct child_request request = {(const char *const[]){program, NULL},
                                        (const char *const[]){NULL}, &(struct buffer){0},
                                        clock_read_ns(CLOCK_MONOTONIC) + NS_PER_S};
  struct child_output output;
  int result = PERF_TRIAL_NOT_RUN;
  if (child_run(&request, &output) == 0 && output.size > 0)
    result = output.size > 1 ? (unsigned char)output.text[1] : PERF_TRIAL_KILLED;
  child_output_free(&output);
  return result;
}
