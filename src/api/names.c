#include "api/names.h"

#include "sampler/engine.h"
#include "symbol/symbolizer.h"
#include "unwind/modules.h"

static struct symbolizer *symbolizer;
static size_t modules_held;

static struct symbolizer *current_symbolizer(void) {
  if (symbolizer == NULL)
    symbolizer = symbolizer_create(&(struct symbolizer_options){.own_process = true});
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

static void forget_descriptors(void) {
  if (symbolizer != NULL)
    symbolizer_forget_descriptors(symbolizer);
  modules_held = 0;
}

/* An idle library keeps no symbol tables. */
static void release_descriptors(void) {
  forget_descriptors();
  if (!engine_has_sessions()) {
    symbolizer_free(symbolizer);
    symbolizer = NULL;
  }
}

void names_begin(void) {
  static struct engine_observer observer = {.pass = hold_new_modules,
                                            .release_descriptors = release_descriptors,
                                            .after_fork = forget_descriptors};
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
