/* Writes a made-up profile of a busy service, with its times or without.
 *
 *     timed_file SAMPLES STACKS timed|plain FILE
 *
 * Eight threads are sampled at about 1,000 Hz, each with its own period and some jitter. Stacks
 * have 10 to 40 frames, and the first ones are much the hottest. */
#include "profile/timeline.h"
#include "report/output.h"
#include "support/random.h"

#include <stdio.h>
#include <string.h>

enum { THREADS = 8, FUNCTIONS = 5000, MOST_DEPTH = 40, SAMPLES_PER_SPAN = 100 };

static int add_stack(struct profile *profile, const uint32_t *locations, uint64_t number,
                     uint32_t labels, const int64_t *values) {
  struct random random = {number};
  uint32_t stack[MOST_DEPTH];
  const size_t depth = 10 + random_below(&random, MOST_DEPTH - 10);
  uint64_t at = 0;
  for (size_t i = depth; i-- > 2;) {
    at = (at * 31 + 1 + (i + 6 > depth ? 0 : random_below(&random, 3))) % FUNCTIONS;
    stack[i] = locations[at];
  }
  stack[1] = locations[number / FUNCTIONS];
  stack[0] = locations[number % FUNCTIONS];
  return profile_add_sample(profile, stack, depth, labels, values);
}

static struct profile *begin(uint32_t *locations, uint32_t *labels) {
  struct profile *profile = profile_create();
  profile_add_type(profile, "samples", "count");
  profile_add_type(profile, "cpu", "nanoseconds");
  profile_set_period(profile, "cpu", "nanoseconds", 1000000);
  profile->time_ns = INT64_C(1800000000000000000);
  for (int i = 0; i < FUNCTIONS; i++) {
    char name[32];
    snprintf(name, sizeof name, "work_%d", i);
    locations[i] = (uint32_t)profile_add_named_location(profile, name);
  }
  const struct label thread = {.key = (string_id)profile_add_string(profile, PROFILE_LABEL_THREAD),
                               .text = (string_id)profile_add_string(profile, "worker")};
  *labels = (uint32_t)profile_add_label_set(profile, &thread, 1);
  return profile;
}

int main(int argc, char **argv) {
  static uint32_t locations[FUNCTIONS];
  if (argc != 5)
    return EXIT_FAILURE;
  const uint64_t count = strtoull(argv[1], NULL, 10), stacks = strtoull(argv[2], NULL, 10);
  if (stacks == 0)
    return EXIT_FAILURE;
  const bool is_timed = strcmp(argv[3], "timed") == 0;
  uint32_t labels;
  struct profile *profile = begin(locations, &labels);
  struct random random = random_seeded(1);
  int64_t clocks_ns[THREADS] = {0};
  for (uint64_t i = 0; i < count; i++) {
    const int thread = (int)(i % THREADS);
    const int64_t values[] = {
        1, 800000 + (int64_t)(hash_word(i / 32768 * THREADS + i % THREADS) % 400000)};
    const uint64_t stack =
        i < stacks
            ? i
            : random_below(&random, 1 + random_below(&random, 1 + random_below(&random, stacks)));
    const int sample = add_stack(profile, locations, stack, labels, values);
    clocks_ns[thread] += values[1] + (int64_t)random_below(&random, 20000);
    const int64_t now_ns = profile->time_ns + clocks_ns[thread];
    profile->duration_ns = clocks_ns[thread];
    if (is_timed)
      timeline_add_event(profile, &(struct event){now_ns, 0, (uint32_t)sample, 4000 + thread},
                         values);
    if (is_timed && i / THREADS % SAMPLES_PER_SPAN == SAMPLES_PER_SPAN - 1)
      timeline_add_span(profile, &(struct timed_span){
                                     now_ns - 1000000 - (int64_t)random_below(&random, 70000000),
                                     now_ns, 1, (string_id)profile_add_string(profile, "request"),
                                     labels, 4000 + thread, false});
  }
  return output_save(profile, argv[4], NULL) != 0;
}
