#include "collect/names.h"

#include "base/bulky.h"
#include "base/private_file.h"
#include "collect/jit.h"
#include "process/collector.h"
#include "process/profiler.h"
#include "process/settings.h"
#include "signal/python.h"
#include "signal/record.h"
#include "unwind/modules.h"
#include "unwind/python.h"

#include <limits.h>
#include <unistd.h>

static struct lines_options lines_options; /* without a program if lines are not wanted */
static struct symbolizer *symbolizer;
static struct jit jit = {.map.is_own = true};
static size_t modules_held;
static ARRAY(const struct module *) plugins; /* those of them that can be unloaded, while loaded */
static bool has_closed_files;
static uint32_t table_number; /* of the descriptors that the symbolizer holds */

void names_init(void) {
  static char program[PATH_MAX] BULKY;
  if (settings.wants_lines && private_file_find(LINES_PROGRAM, program, NULL) == 0)
    lines_options = (struct lines_options){program, settings.debug_folders, settings.library_path,
                                           NAMES_LINES_LIMIT_S};
  if (settings.wants_python)
    python_enable();
}

static struct symbolizer *current_symbolizer(void) {
  if (table_number != collector_table_number()) {
    table_number = collector_table_number();
    modules_held = plugins.count = 0;
    if (symbolizer != NULL)
      symbolizer_forget_descriptors(symbolizer);
  }
  if (symbolizer == NULL)
    symbolizer = symbolizer_create(
        &(struct symbolizer_options){.own_process = true, .debug_folders = settings.debug_folders});
  return symbolizer;
}

static const struct module *find_module(const void *context, uint64_t frame) {
  return jit_note_module(&jit, module_of_frame(context, frame));
}

static const struct python_function *find_function(const void *context, uint16_t id) {
  (void)context;
  return python_function_by_id(id);
}

/* Without a collector, samples may come in where no file can be opened. */
struct module_finder names_own_modules(void) {
  return (struct module_finder){.program = module_main(),
                                .find = find_module,
                                .find_function = find_function,
                                .jit = collector_is_running() ? &jit : NULL};
}

static void hold_file(const struct module *module) {
  const struct module_segment *code = module->segments;
  const struct load_site site = {module->tid, getpid(), code->start, code->limit,
                                 code->file_offset};
  symbolizer_hold(symbolizer, module_path(module), module->build_id, &site);
}

static void close_unloaded(void) {
  for (size_t i = plugins.count; i-- > 0;) {
    const struct module *module = plugins.items[i];
    if (module_is_current(module))
      continue;
    symbolizer_release(symbolizer, module_path(module), module->build_id, true);
    plugins.items[i] = plugins.items[--plugins.count];
    has_closed_files = true;
  }
}

void names_hold_files(void) {
  const size_t count = module_count();
  const size_t modules_seen = atomic_load_explicit(&recorder.modules_seen, memory_order_relaxed);
  if (count > 0 && collector_has_own_descriptors() && current_symbolizer() != NULL) {
    for (; modules_held < count; modules_held++) {
      const struct module *module = module_by_id(modules_held + 1);
      /* One that is still being added is opened when it is named. A forked child has no need of
       * what its parent has unloaded. */
      if (module == NULL || (modules_held < modules_seen &&
                             atomic_load_explicit(&module->is_gone, memory_order_relaxed)))
        continue;
      if (module->is_permanent || ARRAY_PUSH(&plugins, module))
        hold_file(module);
    }
    close_unloaded();
  }
  atomic_store_explicit(&recorder.modules_seen, count, memory_order_relaxed);
}

bool names_have_closed_files(void) {
  const bool has_closed = has_closed_files;
  has_closed_files = false;
  return has_closed;
}

int64_t names_pass(int64_t now_ns) {
  names_hold_files();
  jit.is_fresh = false;
  return jit_is_busy(&jit, now_ns) ? JIT_PAUSE_NS : INT64_MAX;
}

/* Frees the symbol tables once nothing holds the profiler, so that an idle library keeps none. */
void names_release(void) {
  if (profiler_wants_collector())
    return;
  perf_map_free(&jit.map);
  if (symbolizer != NULL)
    symbolizer_free(current_symbolizer());
  symbolizer = NULL;
}

int names_give(struct profile *profile, size_t *named, struct error *error) {
  if (current_symbolizer() == NULL)
    return error_no_memory(error);
  const int result = symbolizer_name(symbolizer, profile, *named, error);
  if (result < 0)
    return result;
  *named = profile->locations.count;
  if (python_comment() != NULL && profile_add_comment(profile, "%s", python_comment()) < 0)
    return error_no_memory(error);
  return symbolizer_name_jit_code(profile, &jit.map) < 0 ? error_no_memory(error) : 0;
}

struct lines_job *names_plan_lines(const struct profile *profile) {
  struct lines_job *job = NULL;
  if (lines_options.program != NULL && current_symbolizer() != NULL)
    lines_job_create(symbolizer, profile, &lines_options, &job);
  return job;
}
