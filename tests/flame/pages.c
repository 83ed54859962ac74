/* Writes the flame graphs that the browser looks at into the current folder.
 *
 *   pages           the small ones, as HTML and as SVG
 *   pages STACKS    large.html, with so many distinct stacks */
#include "profile/timeline.h"
#include "report/flame.h"
#include "symbol/kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NS_PER_SAMPLE = 1000000, MAX_DEPTH = 50000, LARGE_FUNCTIONS = 20000, LARGE_THREADS = 8 };

static uint32_t frames[MAX_DEPTH];

static uint32_t must(int result) {
  if (result < 0) {
    fprintf(stderr, "pages: %s\n", strerror(-result));
    exit(1);
  }
  return (uint32_t)result;
}

static struct profile *create(void) {
  struct profile *profile = profile_create();
  must(profile != NULL ? profile_add_type(profile, "samples", "count") : -1);
  must(profile_add_type(profile, "cpu", "nanoseconds"));
  return profile;
}

/* Function NAME starts at line 7 of NAME.c. */
static uint32_t location(struct profile *profile, const char *name) {
  char file[256];
  snprintf(file, sizeof file, "%s.c", name);
  const struct function function = {.name = must(profile_add_string(profile, name)),
                                    .file = must(profile_add_string(profile, file)),
                                    .start_line = 7};
  const struct line line = {.function = must(profile_add_function(profile, &function)), .line = 9};
  return must(profile_add_location(profile, PROFILE_NO_MAPPING, 0, &line, 1));
}

static void add_frames(struct profile *profile, size_t depth, const char *process,
                       const char *thread, int64_t samples) {
  const struct label labels[] = {
      {.key = must(profile_add_string(profile, "process")),
       .text = must(profile_add_string(profile, process))},
      {.key = must(profile_add_string(profile, PROFILE_LABEL_THREAD)),
       .text = must(profile_add_string(profile, thread))},
  };
  const int64_t values[] = {samples, samples * NS_PER_SAMPLE};
  must(profile_add_sample(profile, frames, depth, must(profile_add_label_set(profile, labels, 2)),
                          values));
}

/* `stack` is leaf first, with ';' between the names. */
static void add(struct profile *profile, const char *stack, const char *process, const char *thread,
                int64_t samples) {
  char names[256];
  snprintf(names, sizeof names, "%s", stack);
  size_t depth = 0;
  for (const char *name = strtok(names, ";"); name != NULL; name = strtok(NULL, ";"))
    frames[depth++] = location(profile, name);
  add_frames(profile, depth, process, thread, samples);
}

/* Frees the profile. */
static void save(const char *name, struct profile *profile, struct flame_options options) {
  for (int is_svg = 0; is_svg < 2; is_svg++) {
    struct buffer out = {0};
    must((is_svg ? flame_write_svg : flame_write_html)(profile, &options, &out, NULL));
    char path[64];
    snprintf(path, sizeof path, "%s.%s", name, is_svg ? "svg" : "html");
    FILE *file = fopen(path, "we");
    must(file != NULL && fwrite(out.data, out.size, 1, file) == 1 && fclose(file) == 0 ? 0 : -1);
    buffer_free(&out);
  }
  profile_free(profile);
}

static struct profile *plain(void) {
  struct profile *profile = create();
  must(profile_add_comment(profile, "title: A server"));
  must(profile_add_comment(profile, "samples: 1000, lost 0, truncated 0"));
  add(profile, "copy;parse;main", "server", "reader", 400);
  add(profile, "parse;parse;main", "server", "reader", 100);
  add(profile, "copy;render;main", "server", "writer", 200);
  add(profile, "render;main", "server", "writer", 100);
  add(profile, "sort;main", "tool", "sorter", 200);
  return profile;
}

static struct profile *earlier(void) {
  struct profile *profile = create();
  add(profile, "gone;main", "server", "reader", 100);
  add(profile, "sort;main", "tool", "sorter", 195);
  add(profile, "render;main", "server", "writer", 900);
  add(profile, "copy;parse;main", "server", "reader", 250);
  return profile;
}

static struct profile *odd_names(void) {
  static const char *const names[] = {"</script><b>bold</b>",
                                      "<!--<script>",
                                      "\"quoted\" 'too' \\u0041 &lt; ]]>",
                                      "line\xe2\x80\xa8gap",
                                      "bad\xff\xed\xa0\xc3",
                                      "bell\a\n\x1b\xc2\x85\xef\xbf\xbf",
                                      "@DATA@ %s \xe9\x96\xa2\xf0\x9f\x94\xa5",
                                      "__proto__"};
  struct profile *profile = create();
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    must(profile_add_comment(profile, "%s", names[i]));
    frames[0] = location(profile, names[i]);
    add_frames(profile, 1, "", names[i], 100 - (int64_t)i);
  }
  return profile;
}

static struct profile *deep(void) {
  struct profile *profile = create();
  for (size_t i = 0; i < MAX_DEPTH; i++)
    frames[i] = location(profile, i == 0 ? "bottom" : "recurse");
  add_frames(profile, MAX_DEPTH, "", "", 10);
  add(profile, "freed", "", "", -5);
  return profile;
}

static string_id string(struct profile *profile, const char *text) {
  return must(profile_add_string(profile, text));
}

/* `module` may be NULL. */
static uint32_t location_in(struct profile *profile, const char *name, const char *full_name,
                            const char *file, const char *module) {
  const struct function function = {.name = string(profile, name), .file = string(profile, file)};
  const struct line line = {.function = must(profile_add_function(profile, &function))};
  profile->functions.items[line.function].full_name = string(profile, full_name);
  const uint32_t mapping =
      module != NULL
          ? must(profile_add_mapping(profile, &(struct mapping){.path = string(profile, module)}))
          : PROFILE_NO_MAPPING;
  return must(
      profile_add_location(profile, mapping, module != NULL ? line.function + 1 : 0, &line, 1));
}

/* From the widest, main calls a library, the kernel, Python, and two functions with long names. */
static struct profile *names(void) {
  struct profile *profile = create();
  struct buffer name = {0};
  buffer_puts(&name, "storage::detail::Table<");
  for (int i = 0; i < 40; i++)
    buffer_puts(&name, "std::pair<std::string, long>, ");
  buffer_puts(&name, "int>::insert(std::vector<int>&&) const");
  frames[1] = location_in(profile, "main", "", "", "/bin/app");
  frames[0] = location_in(profile, buffer_terminate(&name), "", "", "/bin/app");
  add_frames(profile, 2, "", "", 150);
  frames[0] = location_in(profile, "storage::detail::Journal<...>::flush",
                          "storage::detail::Journal<OnlyInTheFullName>::flush", "", "/bin/app");
  add_frames(profile, 2, "", "", 100);
  frames[0] = location_in(profile, "deflate", "", "", "/lib/libz.so.1");
  add_frames(profile, 2, "", "", 300);
  frames[0] = location_in(profile, "clear_page", "", "", KERNEL_PATH);
  add_frames(profile, 2, "", "", 250);
  frames[0] = location_in(profile, "main", "", "job.py", NULL);
  add_frames(profile, 2, "", "", 200);
  buffer_free(&name);
  return profile;
}

/* Puts step_1 at the root and step_`depth` innermost into `frames`, after `leaves` others. */
static void set_steps(struct profile *profile, size_t leaves, size_t depth) {
  for (size_t i = 1; i <= depth; i++) {
    char name[32];
    snprintf(name, sizeof name, "step_%zu", i);
    frames[leaves + depth - i] = location(profile, name);
  }
}

static struct profile *ladder(void) {
  struct profile *profile = create();
  set_steps(profile, 0, 100);
  add_frames(profile, 100, "", "", 10);
  return profile;
}

/* Beside one wide function, main has 2,000 narrow leaves. One needle is under the last of them, and
 * one is 80 frames deep. */
static struct profile *narrow(void) {
  struct profile *profile = create();
  add(profile, "wide;main", "", "", 3000);
  for (int i = 0; i < 2000; i++) {
    char stack[32];
    snprintf(stack, sizeof stack, "%sleaf_%04d;main", i == 1999 ? "needle;" : "", i);
    add(profile, stack, "", "", 1);
  }
  frames[0] = location(profile, "needle");
  set_steps(profile, 1, 80);
  frames[81] = location(profile, "main");
  add_frames(profile, 82, "", "", 2);
  return profile;
}

/* Two functions allocate objects of 64 bytes, and are sampled so many times. */
static struct profile *heap(int64_t leak_samples, int64_t steady_samples) {
  enum { RATE = 512 * 1024 };
  struct profile *profile = profile_create();
  must(profile != NULL ? profile_add_type(profile, "alloc_objects", "count") : -1);
  must(profile_add_type(profile, "alloc_space", "bytes"));
  must(profile_set_period(profile, "space", "bytes", RATE));
  for (int i = 0; i < 2; i++) {
    const int64_t bytes = (i == 0 ? leak_samples : steady_samples) * RATE;
    frames[0] = location(profile, i == 0 ? "leak" : "steady");
    must(profile_add_sample(profile, frames, 1, 0, (int64_t[]){bytes / 64, bytes}));
  }
  return profile;
}

static uint32_t thread_labels(struct profile *profile, const char *process, const char *pid,
                              const char *thread) {
  const struct label labels[] = {
      {.key = string(profile, PROFILE_LABEL_PROCESS), .text = string(profile, process)},
      {.key = string(profile, PROFILE_LABEL_PID), .text = string(profile, pid)},
      {.key = string(profile, PROFILE_LABEL_THREAD), .text = string(profile, thread)}};
  return must(profile_add_label_set(profile, labels, COUNT_OF(labels)));
}

static int64_t time_at(const struct profile *profile, int ms) {
  return profile->time_ns + (int64_t)ms * NS_PER_SAMPLE;
}

/* Adds a sample in the middle of each millisecond, or one event for all of them. */
static void add_run(struct profile *profile, const char *name, uint32_t labels, int32_t tid,
                    int from_ms, int to_ms, bool is_spread) {
  frames[0] = location(profile, name);
  frames[1] = location(profile, "main");
  const int step = is_spread ? to_ms - from_ms : 1;
  const int64_t values[] = {step, (int64_t)step * NS_PER_SAMPLE};
  for (int ms = from_ms + step; ms <= to_ms; ms += step) {
    const struct event event = {time_at(profile, ms) - (is_spread ? 0 : NS_PER_SAMPLE / 2),
                                is_spread ? values[1] : 0,
                                must(profile_add_sample(profile, frames, 2, labels, values)), tid};
    must(timeline_add_event(profile, &event, values));
  }
}

/* One second. The server's reader parses and then renders, with a span inside another. Its writer
 * has one long event, a tool runs at the end, and 20 ms have no time. */
static struct profile *timed(void) {
  struct profile *profile = create();
  profile->time_ns = INT64_C(1800000000123456789);
  profile->duration_ns = 1000 * (int64_t)NS_PER_SAMPLE;
  const uint32_t reader = thread_labels(profile, "server", "10", "reader");
  add_run(profile, "sort", thread_labels(profile, "tool", "20", "tool"), 20, 900, 1000, false);
  add_run(profile, "render", reader, 11, 500, 1000, false);
  add_run(profile, "parse", reader, 11, 0, 500, false);
  add_run(profile, "nap", thread_labels(profile, "server", "10", "writer"), 12, 200, 600, true);
  add(profile, PROFILE_FRAME_UNSAMPLED, "server", "reader", 20);
  const struct timed_span spans[] = {{time_at(profile, 500), time_at(profile, 550), 1,
                                      string(profile, "query<b>"), reader, 11, true},
                                     {time_at(profile, 400), time_at(profile, 600), 1,
                                      string(profile, "request"), reader, 11, false}};
  for (size_t i = 0; i < COUNT_OF(spans); i++)
    must(timeline_add_span(profile, &spans[i]));
  return profile;
}

static const char *read_source(void *context, const char *path, uint32_t line) {
  static char text[64];
  (void)context;
  snprintf(text, sizeof text, "\t</script> %s %u", path, (unsigned)line);
  return text;
}

/* The digits of a stack's number choose its callees, so stacks are distinct and share their roots.
 */
static struct profile *large(uint32_t stack_count) {
  struct profile *profile = create();
  char name[64];
  for (int i = 0; i < LARGE_FUNCTIONS; i++) {
    snprintf(name, sizeof name, "module_%d::function_%d", i % 97, i);
    location(profile, name);
  }
  for (uint32_t i = 0; i < stack_count; i++) {
    const size_t depth = 24 + hash_word(i) % 16;
    uint64_t path = 0;
    for (uint32_t level = 0, rest = i; level < depth; level++) {
      const uint32_t callees = level % 2 + 1;
      path = hash_word(path + rest % (callees * callees) + 1);
      rest /= callees * callees;
      frames[depth - 1 - level] = (uint32_t)(path % LARGE_FUNCTIONS);
    }
    snprintf(name, sizeof name, "worker %u", (unsigned)(hash_word(~i) % LARGE_THREADS));
    add_frames(profile, depth, "", name, 1 + 20000 / (i + 1));
  }
  return profile;
}

int main(int argc, char **argv) {
  if (argc > 1) {
    save("large", large((uint32_t)strtoul(argv[1], NULL, 10)), (struct flame_options){0});
    return 0;
  }
  struct profile *old = earlier();
  save("plain", plain(), (struct flame_options){0});
  save("inverted", plain(), (struct flame_options){.inverted = true});
  save("changed", plain(),
       (struct flame_options){.old = old, .names = {"after.prof", "before.prof"}});
  save("odd", odd_names(), (struct flame_options){.title = "</title></text><i>&"});
  save("deep", deep(), (struct flame_options){0});
  save("empty", create(), (struct flame_options){0});
  save("names", names(), (struct flame_options){0});
  save("ladder", ladder(), (struct flame_options){0});
  save("narrow", narrow(), (struct flame_options){0});
  save("timed", timed(), (struct flame_options){.read_source = read_source});
  profile_free(old);
  old = heap(100, 4);
  save("heap", heap(400, 6), (struct flame_options){.old = old});
  profile_free(old);
  return 0;
}
