/* Writes the flame graphs that the browser looks at into the current folder.
 *
 *   pages           the small ones, as HTML and as SVG
 *   pages STACKS    large.html, with so many distinct stacks */
#include "report/flame.h"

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
  save("changed", plain(), (struct flame_options){.old = old});
  save("odd", odd_names(), (struct flame_options){.title = "</title></text><i>&"});
  save("deep", deep(), (struct flame_options){0});
  save("empty", create(), (struct flame_options){0});
  profile_free(old);
  return 0;
}
