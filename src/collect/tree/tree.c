#include "collect/tree/tree.h"

#include "base/clock.h"
#include "base/memory.h"
#include "collect/counted.h"
#include "collect/tree/image.h"
#include "profile/timeline.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

/* An image is left alone until it has been quiet for this long, so that all it sent has come. */
#define QUIET_NS NS_PER_S
/* The reader would otherwise sleep too long for a survey of collect/lockstep.h to end soon. */
#define SURVEY_PAUSE_NS (100 * NS_PER_MS)

/* An empty session gives the profile its types, its period and any comment on the rate. */
static bool begin_timed(struct process_tree *tree, struct harvest *harvest) {
  struct session *session = session_create(&tree->options.sampling, (struct module_finder){0});
  if (session == NULL)
    return false;
  *harvest = (struct harvest){.profile = session->profile,
                              .type = session->profile->default_type,
                              .quality = session_quality(session)};
  session->profile = NULL;
  session_free(session);
  tree->timed = harvest;
  return true;
}

static bool begin_harvest(struct process_tree *tree, enum kind kind) {
  struct harvest *harvest = &tree->harvests[kind];
  if (kind == KIND_CPU || kind == KIND_WALL)
    return begin_timed(tree, harvest);
  harvest->profile = counted_begin(kind, 0);
  harvest->type = 1; /* delay, or alloc_space: most programs have freed their memory by their end */
  return harvest->profile != NULL;
}

struct process_tree *process_tree_create(const struct process_tree_options *options) {
  struct process_tree *tree = memory_alloc(sizeof *tree);
  if (tree == NULL)
    return NULL;
  tree->options = *options;
  tree->now_ns = clock_read_ns(CLOCK_MONOTONIC);
  tree->epoch_ns = times_epoch_ns();
  tree->symbolizer = symbolizer_create(
      &(struct symbolizer_options){.is_live = true, .debug_folders = options->debug_folders});
  bool is_made = tree->symbolizer != NULL;
  for (enum kind kind = 0; kind < KIND_COUNT && is_made; kind++)
    is_made = (options->kinds & 1U << kind) == 0 || begin_harvest(tree, kind);
  if (is_made)
    return tree;
  process_tree_free(tree);
  return NULL;
}

void process_tree_free(struct process_tree *tree) {
  if (tree == NULL)
    return;
  for (size_t i = 0; i < tree->images.count; i++)
    image_free(tree->images.items[i]);
  for (enum kind kind = 0; kind < KIND_COUNT; kind++)
    harvest_free(&tree->harvests[kind]);
  memory_free((void *)tree->images.items);
  memory_free(tree->pools.items);
  hash_index_free(&tree->by_id);
  hash_index_free(&tree->pools_by_name);
  symbolizer_free(tree->symbolizer);
  memory_free(tree);
}

struct harvest *process_tree_harvest(struct process_tree *tree, enum kind kind) {
  return &tree->harvests[kind];
}
struct symbolizer *process_tree_symbolizer(struct process_tree *tree) { return tree->symbolizer; }

struct tree_counts process_tree_counts(const struct process_tree *tree) { return tree->counts; }

/* Finds an image or adds it. NULL if there is no room. */
static struct image *image_with_id(struct process_tree *tree, uint64_t id) {
  for (uint32_t probe = 0, item; hash_index_next(&tree->by_id, hash_word(id), &probe, &item);)
    if (tree->images.items[item]->id == id)
      return tree->images.items[item];
  struct image *image = tree->images.count < TREE_MAX_IMAGES && ARRAY_RESERVE(&tree->images, 1)
                            ? memory_alloc(sizeof *image)
                            : NULL;
  if (image == NULL || !hash_index_add(&tree->by_id, hash_word(id), (uint32_t)tree->images.count)) {
    memory_free(image);
    return NULL;
  }
  image->id = id;
  return tree->images.items[tree->images.count++] = image;
}

void process_tree_take(const struct message *message, void *tree) {
  struct process_tree *self = tree;
  if (message->round < self->options.first_round)
    return;
  if (message->type == MESSAGE_FILE) {
    const struct sent_file *file = (const void *)(message + 1);
    symbolizer_take_file(self->symbolizer, (const char *)(file + 1), file->build_id, file->fd);
    return;
  }
  struct image *image = image_with_id(self, message->image);
  self->dropped += image == NULL || !image_take(self, image, message);
  self->has_heard |= message->image != 0; /* a comment alone makes no profile */
  if (image != NULL && image->session != NULL && session_is_crowded(image->session)) {
    harvest_check(self->timed, symbolizer_name(self->symbolizer, image->session->profile, 0, NULL));
    session_make_room(image->session);
  }
  if (image != NULL)
    image->heard_ns = 0; /* the next sweep fills it in */
}

static int compare_beginnings(const void *left, const void *right, void *context) {
  (void)context;
  const struct status *a = &(*(struct image *const *)left)->status;
  const struct status *b = &(*(struct image *const *)right)->status;
  return COMPARE(a->pid, b->pid) ?: COMPARE(a->began_ns, b->began_ns);
}

/* A clock that has gone back is that of another process with the same id. From outside, the clock
 * is only estimated, and an exec may be noticed late or never. */
static bool is_followed_by(const struct status *before, const struct status *after) {
  if (before->pid == 0 || before->pid != after->pid || after->loaded_cpu_ns == 0)
    return false;
  if (before->way != WAY_MEMBER)
    return before->stage != STAGE_EXIT || before->sent_ns > after->began_ns;
  return before->stage != STAGE_EXIT && before->cpu_ns <= after->loaded_cpu_ns;
}

/* The CPU clock of a process runs on through exec, so an image's startup begins where the one
 * before it ended. */
static void link_successors(struct process_tree *tree) {
  array_sort((void *)tree->images.items, tree->images.count, sizeof(struct image *),
             compare_beginnings, NULL);
  for (size_t i = 1; i < tree->images.count; i++) {
    struct image *before = tree->images.items[i - 1];
    struct image *image = tree->images.items[i];
    if (is_followed_by(&before->status, &image->status)) {
      image->startup_from_ns = image_last_cpu_ns(before);
      before->is_replaced = true;
    }
  }
}

/* The id of a process in another pid namespace means nothing here. So one that seems gone without a
 * word may be alive, and only its samples are moved. */
static bool retire_if_gone(struct process_tree *tree, struct image *image) {
  image->heard_ns = image->heard_ns ?: tree->now_ns;
  if (tree->now_ns - image->heard_ns < QUIET_NS || image->status.pid == 0)
    return false;
  const bool has_said_so = image->status.stage != STAGE_RUNNING;
  if (!image->is_replaced && ((!has_said_so && image->session == NULL) ||
                              kill(image->status.pid, 0) == 0 || errno != ESRCH))
    return false;
  if (has_said_so)
    image_retire(tree, image);
  else
    image_flush(tree, image);
  return has_said_so;
}

/* The harvest comes after the images. NULL for an image without samples. */
static struct profile *timed_profile(const struct process_tree *tree, size_t index) {
  if (index == tree->images.count)
    return tree->timed->profile;
  const struct session *session = tree->images.items[index]->session;
  return session != NULL ? session->profile : NULL;
}

static size_t timelines_size(const struct process_tree *tree) {
  size_t size = 0;
  for (size_t i = 0; i <= tree->images.count; i++)
    size += timed_profile(tree, i) != NULL ? timeline_size(timed_profile(tree, i)) : 0;
  return size;
}

/* The timelines share one limit, and all but the small ones give way. */
static void bound_timelines(struct process_tree *tree) {
  const size_t size = timelines_size(tree);
  if (size < MAX(TIMELINE_COMMAND_EVENTS, tree->no_room_until))
    return;
  for (size_t i = 0; i <= tree->images.count; i++) {
    struct profile *profile = timed_profile(tree, i);
    if (profile != NULL && timeline_size(profile) >= size / 2 / (tree->images.count + 1))
      harvest_check(tree->timed, timeline_coarsen(profile, (uint64_t)tree->now_ns + i));
  }
  tree->no_room_until = timelines_size(tree) / 8 * 9;
}

int64_t process_tree_sweep(struct process_tree *tree, int64_t now_ns) {
  const int64_t pause_ns = images_follow_jit(tree, now_ns);
  tree->now_ns = now_ns;
  if (now_ns < tree->next_sweep_ns)
    return pause_ns;
  tree->next_sweep_ns = now_ns + QUIET_NS;
  link_successors(tree);
  hash_index_free(&tree->by_id);
  size_t kept = 0;
  for (size_t i = 0; i < tree->images.count; i++) {
    struct image *image = tree->images.items[i];
    if (retire_if_gone(tree, image))
      continue;
    /* An image that the index lacks loses its modules, which its further messages would show. */
    tree->dropped += !hash_index_add(&tree->by_id, hash_word(image->id), (uint32_t)kept);
    tree->images.items[kept++] = image;
  }
  tree->images.count = kept;
  if (tree->timed != NULL && tree->options.sampling.keeps_time)
    bound_timelines(tree);
  symbolizer_close_deleted(tree->symbolizer);
  return pause_ns;
}

int64_t process_tree_watch_ticks(struct process_tree *tree, int64_t now_ns) {
  const int64_t pause_ns = lockstep_pass(&tree->lockstep, now_ns);
  if (tree->lockstep.is_locked)
    profile_add_comment(tree->timed->profile, LOCKSTEP_COMMENT);
  return tree->lockstep.study.tid != 0 ? MIN(pause_ns, lockstep_jitter(SURVEY_PAUSE_NS, now_ns))
                                       : pause_ns;
}

static int compare_times(const void *left, const void *right, void *context) {
  (void)context;
  const struct session *a = (*(struct image *const *)left)->session;
  const struct session *b = (*(struct image *const *)right)->session;
  return COMPARE(b != NULL ? b->covered_ns : 0, a != NULL ? a->covered_ns : 0);
}

static void end_timed(struct process_tree *tree) {
  struct harvest *harvest = tree->timed;
  for (struct brief_pool *pool = tree->pools.items;
       pool != NULL && pool < tree->pools.items + tree->pools.count; pool++) {
    harvest_add_frame(harvest, &pool->process, PROFILE_FRAME_UNSAMPLED, 0, pool->uncovered_ns);
    harvest_list(harvest, &pool->process, pool->unlisted);
    if (session_is_much(pool->uncovered_ns, harvest->quality.counted_ns, harvest->profile->period))
      profile_add_comment(harvest->profile,
                          QUALITY_NOT_SAMPLED "processes that ran only between the kernel's ticks, "
                                              "or whose threads could not be sampled");
  }
  if ((tree->has_used_perf || tree->has_used_ptrace) && harvest == &tree->harvests[KIND_CPU])
    memccpy(harvest->quality.clock, tree->has_used_perf ? "perf" : "ptrace", '\0',
            sizeof harvest->quality.clock);
}

bool process_tree_end(struct process_tree *tree, uint64_t damaged, int32_t unsent_sites) {
  link_successors(tree);
  /* With the busiest first, the harvest is likely to have its main program in place. */
  array_sort((void *)tree->images.items, tree->images.count, sizeof(struct image *), compare_times,
             NULL);
  for (size_t i = 0; i < tree->images.count; i++)
    image_retire(tree, tree->images.items[i]);
  tree->images.count = 0;
  if (tree->timed != NULL)
    end_timed(tree);
  for (struct harvest *harvest = tree->harvests; harvest < tree->harvests + KIND_COUNT; harvest++) {
    if (harvest->profile != NULL && damaged + tree->dropped > 0)
      profile_add_comment(harvest->profile,
                          "%" PRIu64 " records are left out: a process wrote over the shared "
                          "memory, or died or stopped while writing, or memory ran out",
                          damaged + tree->dropped);
    if (harvest->profile != NULL && harvest != tree->timed && unsent_sites > 0)
      profile_add_comment(harvest->profile, "%d stacks are left out: the shared memory was full",
                          (int)unsent_sites);
  }
  return tree->has_heard;
}
