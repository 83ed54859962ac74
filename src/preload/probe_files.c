#include "preload/probe_files.h"

#include "api/probes.h"
#include "collect/names.h"
#include "process/settings.h"
#include "sink/file/file.h"

static const struct {
  const char *path, *rate;
} variables[PROBE_KINDS] = {{"CPUPROFILE_HEAP", "CPUPROFILE_HEAP_RATE"},
                            {"CPUPROFILE_BLOCK", "CPUPROFILE_BLOCK_RATE"},
                            {"CPUPROFILE_THREADCREATE", NULL}};

/* Only the collector touches these once the task has begun. */
static struct probe_file {
  bool is_wanted, has_warned;
  struct destination destination;
} files[PROBE_KINDS];

static bool configure_kind(enum probe_kind kind) {
  const struct probe *probe = probe_of(kind);
  struct error error;
  int result = destination_init(&files[kind].destination, variables[kind].path,
                                environment_text(variables[kind].path), &error);
  const bool has_path = result > 0;
  if (has_path || (result == 0 && probe->starts_by_itself && probes_check(kind, NULL) == 0)) {
    const int64_t fallback = (int64_t)probe->default_rate;
    const int64_t rate = variables[kind].rate != NULL
                             ? environment_number(variables[kind].rate, 0, INT64_MAX, fallback)
                             : fallback;
    result = probes_set_rate(kind, (uint64_t)rate, &error);
  }
  if (result < 0)
    warn_user(&error);
  return files[kind].is_wanted = has_path && result == 0;
}

static bool configure(void) {
  bool has_files = false;
  probes_attach();
  for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
    has_files |= configure_kind(kind);
  return has_files;
}

/* A pipe or a device is written only at the end. */
static int save_kind(enum probe_kind kind, bool is_final, struct error *error) {
  struct destination *destination = &files[kind].destination;
  const enum format format = format_of_path(destination->pattern);
  struct profile *profile = NULL;
  bool is_stream = false;
  int result = destination_open(destination, &is_stream, error);
  if (result < 0 || (is_stream && !is_final))
    return result;
  result = probes_copy(kind, 0, &profile, error);
  if (result == 0)
    result = is_final && !lifetime_is_dying()
                 ? profile_file_write_with_lines(destination, format, profile, error)
                 : profile_file_write(destination, format, profile, error);
  profile_free(profile);
  return result;
}

/* A later process leaves a file only if it has events. */
static bool needs_saving(enum probe_kind kind) {
  return files[kind].is_wanted &&
         (files[kind].destination.is_first || sites_have_events(probe_of(kind)->sites));
}

static void save(bool is_final) {
  struct error error;
  for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++) {
    if (needs_saving(kind) && save_kind(kind, is_final, &error) < 0 && !files[kind].has_warned) {
      warn_user(&error);
      files[kind].has_warned = true;
    }
  }
}

/* The first process writes at once: that claims the path, and finds out early if it is bad. */
static void begin(void) {
  names_begin();
  save(false);
}

static int64_t pass(int64_t now_ns) {
  (void)now_ns;
  return INT64_MAX;
}

static bool has_nothing_to_save(void) {
  bool has_some = false;
  for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
    has_some |= needs_saving(kind);
  return !has_some;
}

static void forget_descriptors(void) {
  for (size_t kind = 0; kind < PROBE_KINDS; kind++)
    destination_forget_descriptors(&files[kind].destination);
}

static void inherit(void) {
  for (size_t kind = 0; kind < PROBE_KINDS; kind++)
    destination_inherit(&files[kind].destination);
}

const struct lifetime_task probe_files_task = {.configure = configure,
                                               .begin = begin,
                                               .pass = pass,
                                               .save = save,
                                               .has_nothing_to_save = has_nothing_to_save,
                                               .forget_descriptors = forget_descriptors,
                                               .inherit = inherit};
