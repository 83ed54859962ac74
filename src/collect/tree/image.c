#include "collect/tree/image.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/starts_with.h"
#include "collect/counted.h"
#include "profile/timeline.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_COMMENTS = 64, MOST_SITES = 2 * CHANNEL_CELLS };

/* An image with less time than this shares its uncovered time with others of its name. */
#define BRIEF_NS (100 * NS_PER_MS)
/* For this long, a new image is watched as if it had JIT code, which only its samples can show. */
#define YOUNG_NS (500 * NS_PER_MS)

#define OTHER_CLOCK_NS (100 * NS_PER_MS)

static const char MEMBERS_GAP[] = QUALITY_NOT_SAMPLED
    "threads that did not start through pthread_create, were too brief to be sampled, or ran only "
    "between the kernel's ticks";
static const char OUTSIDE_GAP[] = QUALITY_NOT_SAMPLED
    "the switching of threads, and threads that ran too briefly to be caught from outside";

static const struct module *module_with_id(const struct image *image, uint16_t id) {
  for (size_t i = 0; i < image->modules.count; i++)
    if (image->modules.items[i]->id == id)
      return image->modules.items[i];
  return NULL;
}

static const struct module *module_of(const struct image *image, uint64_t frame) {
  if (frame_module_id(frame) != 0)
    return module_with_id(image, frame_module_id(frame));
  for (size_t i = 0; i < image->modules.count; i++) {
    const struct module *module = image->modules.items[i];
    if (module->is_permanent && frame >= module->text_start && frame < module->text_end)
      return module;
  }
  return NULL;
}

static const struct module *find_module(const void *context, uint64_t frame) {
  struct image *image = (struct image *)context;
  return jit_note_module(&image->jit, module_of(image, frame));
}

static const struct python_function *find_function(const void *context, uint16_t id) {
  const struct image *image = context;
  return id < image->functions.count ? image->functions.items[id] : NULL;
}

static struct module_finder finder_of(struct image *image) {
  return (struct module_finder){.program = module_with_id(image, image->status.program),
                                .find = find_module,
                                .find_function = find_function,
                                .context = image,
                                .jit = &image->jit};
}

int64_t images_follow_jit(struct process_tree *tree, int64_t now_ns) {
  bool is_busy = tree->counts.processes == 0 || now_ns - tree->newest_image_ns < YOUNG_NS;
  for (size_t i = 0; i < tree->images.count; i++) {
    struct image *image = tree->images.items[i];
    image->jit.is_fresh = false;
    if (image->session == NULL || !jit_is_busy(&image->jit, now_ns))
      continue;
    jit_poll(&image->jit);
    is_busy = true;
  }
  return is_busy ? JIT_PAUSE_NS : INT64_MAX;
}

static const void *keep_body(struct image *image, const struct message *message) {
  const size_t size = message->size - sizeof *message;
  void *copy = arena_alloc(&image->texts, size);
  return copy != NULL ? memcpy(copy, message + 1, size) : NULL;
}

static bool take_module(struct process_tree *tree, struct image *image,
                        const struct message *message) {
  if (module_with_id(image, ((const struct module *)(message + 1))->id) != NULL)
    return true;
  const struct module *module = keep_body(image, message);
  if (module == NULL || !ARRAY_PUSH(&image->modules, module))
    return false;
  const struct module_segment *code = module->segments;
  const struct load_site site = {module->is_permanent ? image->status.pid : module->tid,
                                 image->status.pid, code->start, code->limit, code->file_offset};
  if (tree->options.holds_files && ARRAY_PUSH(&image->held, module))
    symbolizer_hold(tree->symbolizer, module_path(module), module->build_id, &site);
  return true;
}

static bool take_function(struct image *image, const struct message *message) {
  const uint16_t id = ((const struct python_function *)(message + 1))->id;
  while (image->functions.count <= id)
    if (!ARRAY_PUSH(&image->functions, NULL))
      return false;
  if (image->functions.items[id] == NULL)
    image->functions.items[id] = keep_body(image, message);
  return image->functions.items[id] != NULL;
}

/* Of the module with this id, which has been unloaded; or for 0, of all. Other processes are likely
 * to need those again. */
static void release_files(struct process_tree *tree, struct image *image, uint64_t id) {
  for (size_t i = image->held.count; i-- > 0;) {
    const struct module *module = image->held.items[i];
    if (id != 0 && module->id != id)
      continue;
    symbolizer_release(tree->symbolizer, module_path(module), module->build_id, id != 0);
    image->held.items[i] = image->held.items[--image->held.count];
  }
}

/* All share one time base, but for a process whose clock is far from ours. */
static int64_t epoch_of(const struct process_tree *tree, const struct image *image) {
  const int64_t own_ns = image->status.epoch_ns;
  return own_ns != 0 && llabs(own_ns - tree->epoch_ns) > OTHER_CLOCK_NS ? own_ns : tree->epoch_ns;
}

static bool has_session(struct process_tree *tree, struct image *image) {
  if (image->session == NULL && tree->timed != NULL &&
      (image->session = session_create(&tree->options.sampling, finder_of(image))) != NULL)
    image->session->times = (struct times){.epoch_ns = epoch_of(tree, image), .most = SIZE_MAX};
  return image->session != NULL;
}

static bool take_span(struct process_tree *tree, struct image *image,
                      const struct span_record *span) {
  if (!has_session(tree, image))
    return false;
  session_add_span(image->session, span);
  return true;
}

static bool take_sample(struct process_tree *tree, struct image *image,
                        const struct sent_sample *sent) {
  struct taken_sample sample = taken_sample_of(&sent->record);
  if (tree->timed != &tree->harvests[sample.is_wall ? KIND_WALL : KIND_CPU] ||
      !has_session(tree, image))
    return false;
  sample.count = sent->count;
  lockstep_note(&tree->lockstep, &sample);
  tree->counts.samples += sample.count;
  tree->has_used_perf |= sample.has_perf || image->status.way == WAY_PERF;
  tree->has_used_ptrace |= image->status.way == WAY_PTRACE;
  /* Thinning takes a step for each period, and gains nothing for a heavy sample. */
  session_add(image->session, &sample, sample.weight_ns < NS_PER_S ? sent->period_ns : INT64_MAX);
  return true;
}

static bool take_site(struct process_tree *tree, struct image *image,
                      const struct message *message) {
  struct profile *profile = tree->harvests[((const struct sent_site *)(message + 1))->kind].profile;
  const struct sent_site *site =
      profile != NULL && image->sites.count < MOST_SITES ? keep_body(image, message) : NULL;
  tree->counts.samples += site != NULL;
  if (site != NULL)
    profile->period = (int64_t)MIN(site->period, (uint64_t)INT64_MAX);
  return site != NULL && ARRAY_PUSH(&image->sites, site);
}

static void add_comment(struct process_tree *tree, const char *text) {
  const bool is_of_heap = starts_with(text, COUNTED_HEAP_GAP);
  const bool is_of_all = starts_with(text, PYTHON_LEFT_OUT);
  const struct harvest *meant = is_of_heap ? &tree->harvests[KIND_HEAP] : tree->timed;
  for (const struct harvest *harvest = tree->harvests; harvest < tree->harvests + KIND_COUNT;
       harvest++)
    if ((is_of_all || harvest == meant) && harvest->profile != NULL &&
        harvest->profile->comments.count < MOST_COMMENTS)
      profile_add_comment(harvest->profile, "%s", text);
}

static void take_status(struct process_tree *tree, struct image *image,
                        const struct status *status) {
  if (image->status.pid == 0) {
    tree->counts.processes++;
    tree->newest_image_ns = clock_read_ns(CLOCK_MONOTONIC);
  } else if (status->sent_ns < image->status.sent_ns) {
    return;
  }
  image->status = *status;
  image->jit.map.owner =
      (struct perf_map_owner){status->pid, status->uid, status->began_s, status->inner_pid};
}

bool image_take(struct process_tree *tree, struct image *image, const struct message *message) {
  const void *body = message + 1;
  switch (message->type) {
  case MESSAGE_STATUS:
    take_status(tree, image, body);
    return true;
  case MESSAGE_MODULE:
    return take_module(tree, image, message);
  case MESSAGE_FUNCTION:
    return take_function(image, message);
  case MESSAGE_SAMPLE:
    return take_sample(tree, image, body);
  case MESSAGE_SITE:
    return take_site(tree, image, message);
  case MESSAGE_SPAN:
    return take_span(tree, image, body);
  case MESSAGE_COMMAND:
    if (image->command_line == NULL && tree->options.keeps_command_lines)
      image->command_line = keep_body(image, message);
    return true;
  case MESSAGE_UNLOAD:
    release_files(tree, image, *(const uint64_t *)body);
    return true;
  default:
    image->has_reason |= quality_is_not_sampled(body);
    add_comment(tree, body);
    return true;
  }
}

static struct process process_of(const struct image *image, int64_t weight) {
  struct process process = {
      .command_line = image->command_line, .pid = image->status.pid, .weight = weight};
  (void)snprintf(process.name, sizeof process.name, "%s",
                 image->status.name[0] != '\0' ? image->status.name : "[unknown]");
  return process;
}

static void add_named(struct process_tree *tree, struct image *image, struct harvest *harvest,
                      struct process *process, struct profile *part) {
  harvest_check(harvest, symbolizer_name(tree->symbolizer, part, 0, NULL));
  harvest_check(harvest, symbolizer_name_jit_code(part, &image->jit.map));
  harvest_add(harvest, process, part);
}

int64_t image_last_cpu_ns(const struct image *image) {
  const struct session *session = image->session;
  const int64_t sampled_ns =
      image->covered_ns + image->own_ns + (session != NULL ? session->covered_ns : 0);
  return image->status.stage == STAGE_EXEC
             ? image->status.cpu_ns
             : MAX(image->status.cpu_ns, image->status.from_cpu_ns + sampled_ns);
}

void image_flush(struct process_tree *tree, struct image *image) {
  struct session *session = image->session;
  release_files(tree, image, 0);
  if (session == NULL)
    return;
  image->process = process_of(image, image->process.weight);
  add_named(tree, image, tree->timed, &image->process, session->profile);
  harvest_add_frame(tree->timed, &image->process, PROFILE_FRAME_LOST, session->lost_count,
                    session->lost_ns);
  struct quality quality = session_quality(session);
  quality.profiler_ns = session->own_ns;
  quality_add(&tree->timed->quality, &quality);
  add_saturating(&image->covered_ns, session->covered_ns + session->lost_ns);
  add_saturating(&image->own_ns, session->own_ns);
  session_free(session);
  image->session = NULL;
  perf_map_free(&image->jit.map);
}

static void add_to_pool(struct process_tree *tree, const struct process *process,
                        int64_t uncovered_ns) {
  const uint64_t hash = hash_bytes(process->name, strlen(process->name), 0);
  for (uint32_t probe = 0, item; hash_index_next(&tree->pools_by_name, hash, &probe, &item);) {
    struct brief_pool *known = &tree->pools.items[item];
    if (strcmp(known->process.name, process->name) == 0) {
      known->process.pid = known->process.pid == process->pid ? process->pid : 0;
      add_saturating(&known->uncovered_ns, uncovered_ns);
      known->unlisted += process->weight == 0;
      return;
    }
  }
  struct brief_pool pool = {*process, uncovered_ns, process->weight == 0};
  pool.process.weight = 0;
  pool.process.command_line = NULL;
  if (!ARRAY_PUSH(&tree->pools, pool) ||
      !hash_index_add(&tree->pools_by_name, hash, (uint32_t)tree->pools.count - 1))
    harvest_check(tree->timed, -ENOMEM);
}

/* The time between the start of sampling and the last status. */
static int64_t counted_ns(const struct process_tree *tree, const struct image *image) {
  const struct status *status = &image->status;
  const int64_t known_ns = image->covered_ns + status->lost_ns;
  const int64_t clock_ns =
      tree->timed == &tree->harvests[KIND_WALL]
          ? status->wall_ns
          : status->cpu_ns - status->from_cpu_ns - status->own_cpu_ns - image->own_ns;
  return status->stage == STAGE_RUNNING ? MAX(clock_ns, known_ns) : MAX(clock_ns, 0);
}

/* Accounts for the time that no sample holds. */
static void add_gaps(struct process_tree *tree, struct image *image) {
  const struct status *status = &image->status;
  struct harvest *harvest = tree->timed;
  struct process *process = &image->process;
  struct quality quality = {.counted_ns = image->covered_ns};
  /* The figures of an image that began before the round cover more than this profile does. */
  if (status->first_round >= tree->options.first_round) {
    const bool is_cpu = harvest == &tree->harvests[KIND_CPU];
    const int64_t startup_ns = is_cpu ? MAX(status->loaded_cpu_ns - image->startup_from_ns, 0) : 0;
    const int64_t whole_ns = counted_ns(tree, image);
    const int64_t uncovered_ns = whole_ns - image->covered_ns - status->lost_ns;
    const int startup = harvest_add_frame(harvest, process, PROFILE_FRAME_STARTUP, 0, startup_ns);
    if (startup >= 0 && tree->options.sampling.keeps_time && status->began_ns > 0)
      times_add_event(&(struct times){.epoch_ns = epoch_of(tree, image), .most = SIZE_MAX},
                      harvest->profile, (uint32_t)startup,
                      &(struct taken_sample){.time_ns = status->began_ns, .tid = status->pid},
                      (int64_t[]){0, startup_ns});
    harvest_add_frame(harvest, process, PROFILE_FRAME_LOST, status->lost_count, status->lost_ns);
    if (whole_ns < BRIEF_NS)
      add_to_pool(tree, process, uncovered_ns);
    else
      harvest_add_frame(harvest, process, PROFILE_FRAME_UNSAMPLED, 0, uncovered_ns);
    if (!image->has_reason && is_cpu &&
        session_is_much(uncovered_ns, whole_ns, session_period_ns(tree->options.sampling.freq)))
      add_comment(tree, status->way == WAY_MEMBER ? MEMBERS_GAP : OUTSIDE_GAP);
    quality = (struct quality){.samples = status->lost_count,
                               .lost = status->lost_count,
                               .covered_ns = startup_ns,
                               .counted_ns = startup_ns + whole_ns,
                               .profiler_ns = MAX(status->from_cpu_ns - status->loaded_cpu_ns, 0) +
                                              status->own_cpu_ns};
  }
  quality_add(&harvest->quality, &quality);
  harvest_list(harvest, process, 1);
}

/* Takes the newer of the versions that are whole, and frees the cell. If neither is, *newest stays
 * zero. */
static void read_cell(struct cell *cell, uint64_t image, struct cell_version *newest) {
  for (size_t i = 0; i < 2 * COUNT_OF(cell->versions) && (i < 2 || newest->number == 0); i++) {
    struct cell_version version;
    memcpy(&version, &cell->versions[i % 2], sizeof version);
    atomic_thread_fence(memory_order_acquire); /* the checks below are of this copy */
    if (version.number > newest->number && version.checksum == cell_checksum(&version, image))
      *newest = version;
  }
  atomic_compare_exchange_strong(&cell->owner, &image, 0);
}

/* The values of the image's sites, by their index, and zeros for those of other kinds. The caller
 * frees them. NULL without memory. */
static struct cell_version *read_sites(struct process_tree *tree, const struct image *image,
                                       enum kind kind) {
  struct cell_version *all = memory_alloc(image->sites.count * sizeof *all);
  uint64_t latest_peak = 0;
  for (size_t i = 0; all != NULL && i < image->sites.count; i++) {
    const struct sent_site *site = image->sites.items[i];
    if (site->kind == kind && site->cell == SITE_WITHOUT_CELL) {
      memcpy(all[i].values, site->values, sizeof site->values);
    } else if (site->kind == kind) {
      read_cell(&tree->options.cells[site->cell], image->id, &all[i]);
      tree->dropped += all[i].number == 0;
      latest_peak = MAX(latest_peak, all[i].peak_number);
    }
  }
  for (size_t i = 0; all != NULL && i < image->sites.count; i++)
    all[i].values[PEAK_SPACE] = counted_peak(all[i].values, all[i].peak_number, latest_peak);
  return all;
}

static void add_sites(struct process_tree *tree, struct image *image, enum kind kind) {
  struct harvest *harvest = &tree->harvests[kind];
  struct cell_version *read = read_sites(tree, image, kind);
  struct stack_table table = {.profile = read != NULL ? counted_begin(kind, 0) : NULL};
  int result = table.profile != NULL ? stack_table_begin(&table, finder_of(image)) : -ENOMEM;
  for (size_t i = 0; i < image->sites.count && result == 0; i++) {
    const struct sent_site *site = image->sites.items[i];
    if (site->kind == kind)
      result =
          counted_add(&table, kind, site->tag,
                      &(struct walked_stack){(const uint64_t *)(site + 1), site->depth,
                                             site->is_truncated != 0},
                      site->cell != SITE_WITHOUT_CELL ? PROFILE_FRAME_OVERFLOW : PROFILE_FRAME_LOST,
                      read[i].values);
  }
  memory_free(read);
  harvest_check(harvest, result);
  if (result == 0 && table.profile->samples.count > 0) {
    struct process process = process_of(image, 0);
    add_named(tree, image, harvest, &process, table.profile);
    add_saturating(&harvest->quality.samples, profile_total(table.profile, 0));
    harvest_list(harvest, &process, 1);
  }
  profile_free(table.profile);
  stack_table_free(&table);
}

void image_retire(struct process_tree *tree, struct image *image) {
  if (tree->timed != NULL && (image->status.way != WAY_MEMBER || !tree->options.is_all_outside)) {
    image_flush(tree, image);
    image->process = process_of(image, image->process.weight);
    add_gaps(tree, image);
  }
  for (enum kind kind = 0; kind < KIND_COUNT && image->sites.count > 0; kind++)
    if ((KINDS_IN_CELLS >> kind & 1) != 0 && tree->harvests[kind].profile != NULL)
      add_sites(tree, image, kind);
  release_files(tree, image, 0);
  image_free(image);
}

void image_free(struct image *image) {
  session_free(image->session);
  perf_map_free(&image->jit.map);
  memory_free((void *)image->modules.items);
  memory_free((void *)image->held.items);
  memory_free((void *)image->sites.items);
  memory_free((void *)image->functions.items);
  arena_free(&image->texts);
  memory_free(image);
}
