#include "collect/names.h"

#include "base/arena.h"
#include "base/private_file.h"
#include "source/sampling.h"
#include "symbol/child.h"
#include "unwind/modules.h"

#include <stdlib.h>
#include <string.h>

/* Set at load, since the host may be changing its environment at any later time. There is no
 * program if lines are not wanted. */
static struct lines_options lines_options = {.limit_s = NAMES_LINES_LIMIT_S};
static struct arena option_texts;

static struct symbolizer *symbolizer;
static size_t modules_held;

static const char *option_keep(const char *text) {
  return text != NULL ? arena_copy_text(&option_texts, text, strlen(text)) : NULL;
}

void names_configure(bool wants_lines, const char *debug_folders) {
  static char program[PATH_MAX];
  child_note_filters();
  lines_options.debug_folders = option_keep(debug_folders);
  if (wants_lines && private_file_find(LINES_PROGRAM, program, NULL) == 0) {
    lines_options.program = program;
    lines_options.library_path = option_keep(secure_getenv("LD_LIBRARY_PATH"));
  }
}

const char *names_debug_folders(void) { return lines_options.debug_folders; }

static struct symbolizer *current_symbolizer(void) {
  if (symbolizer == NULL)
    symbolizer = symbolizer_create(&(struct symbolizer_options){
        .own_process = true, .debug_folders = lines_options.debug_folders});
  return symbolizer;
}

static int64_t hold_new_modules(int64_t now_ns) {
  (void)now_ns;
  if (modules_held < module_count() && collector_has_own_descriptors() &&
      current_symbolizer() != NULL) {
    while (modules_held < module_count()) {
      const struct module *module = module_by_id(++modules_held);
      symbolizer_hold(symbolizer, module->path, module->build_id);
    }
  }
  return INT64_MAX;
}

void names_forget_descriptors(void) {
  if (symbolizer != NULL)
    symbolizer_forget_descriptors(symbolizer);
  modules_held = 0;
}

/* An idle library keeps no symbol tables. */
static void release_descriptors(void) {
  names_forget_descriptors();
  if (!engine_has_sessions()) {
    symbolizer_free(symbolizer);
    symbolizer = NULL;
  }
}

void names_begin(void) {
  static struct engine_observer observer = {.pass = hold_new_modules,
                                            .release_descriptors = release_descriptors,
                                            .after_fork = names_forget_descriptors};
  engine_observe(&observer);
}

int names_give(struct profile *profile, size_t *named, struct error *error) {
  if (current_symbolizer() == NULL)
    return error_no_memory(error);
  const int result = symbolizer_name(symbolizer, profile, *named, error);
  if (result == 0)
    *named = profile->locations.count;
  return result;
}

struct lines_job *names_plan_lines(const struct profile *profile) {
  struct lines_job *job = NULL;
  if (lines_options.program != NULL && symbolizer != NULL)
    lines_job_create(symbolizer, profile, &job);
  return job;
}

void names_add_lines(const struct lines_job *job, struct profile *profile) {
  lines_job_run(job, &lines_options, profile);
}
