#include "source/sites.h"

#include "base/bulky.h"
#include "base/clock.h"
#include "base/sanitizer.h"
#include "collect/names.h"
#include "collect/stack_table.h"
#include "process/profiler.h"
#include "process/self.h"
#include "source/tree/mirror.h"

#include <errno.h>
#include <string.h>

/* The export takes the lock for this many sites at a time, so that the host never waits long. */
enum { EXPORT_BATCH = 256 };

/* All sites fit into the table of stacks that exports them, even with a frame more for each. */
enum {
  MOST_SITES = STACK_TABLE_MAX_STACKS - COUNTED_TAGS,
  MOST_FRAMES = STACK_TABLE_MAX_FRAMES - 2 * STACK_TABLE_MAX_STACKS,
  WHOLE_STACKS_PERCENT = 77, /* the rest is kept for shortened ones */
};

#define FORK_PATIENCE_NS (NS_PER_S / 4)

struct gate sites_gate;
static bool is_gate_used; /* set at load */

void sites_use_gate(void) { is_gate_used = true; }

void sites_close_gate(void) {
  if (is_gate_used)
    gate_close(&sites_gate, FORK_PATIENCE_NS);
}

void sites_open_gate(void) {
  if (is_gate_used)
    gate_open(&sites_gate);
}

void sites_reset_gate(void) { gate_reset(&sites_gate); }

void sites_lock_for_fork(struct sites *sites) {
  lock_acquire(&sites->lock);
  atomic_store_explicit(&sites->forking_thread, &self, memory_order_relaxed);
}

void sites_unlock_after_fork(struct sites *sites) {
  atomic_store_explicit(&sites->forking_thread, NULL, memory_order_relaxed);
  lock_release(&sites->lock);
}

uint64_t sites_lock(struct sites *sites) {
  const uint64_t mask = signals_block_all();
  sanitizer_look_away();
  lock_acquire(&sites->lock);
  return mask;
}

void sites_unlock(struct sites *sites, uint64_t mask) {
  lock_release(&sites->lock);
  sanitizer_look_again();
  signals_restore(mask);
}

/* What tells sites apart, besides the stack. */
struct key {
  uint64_t leaf; /* one more frame, inside the stack's innermost; or 0 */
  uint8_t tag;
};

/* A site leaves out our own frames, as those of a wrapper under which libc allocates. */
static bool site_matches(const struct site *site, const struct here *here, struct key key) {
  size_t depth = key.leaf != 0;
  if (key.leaf != 0 && (site->depth == 0 || site->frames[0] != key.leaf))
    return false;
  for (size_t i = 0; i < here->depth; i++)
    if (depth < site->depth && site->frames[depth] == here->frames[i].frame)
      depth++;
    else if (!frame_is_own(here->frames[i].frame, 0))
      return false;
  return site->depth == depth && site->tag == key.tag && site->is_truncated == here->is_truncated;
}

static struct site *site_add(struct sites *sites, const struct here *here, size_t depth,
                             struct key key) {
  const size_t room = depth + (key.leaf != 0);
  struct site *site = ARRAY_RESERVE(&sites->all, 1)
                          ? arena_alloc(&sites->arena, sizeof *site + room * sizeof(uint64_t))
                          : NULL;
  if (site == NULL)
    return NULL;
  *site = (struct site){.tag = key.tag, .is_truncated = here->is_truncated};
  if (key.leaf != 0)
    site->frames[site->depth++] = key.leaf;
  for (size_t i = 0; i < depth; i++)
    if (!frame_is_own(here->frames[i].frame, 0))
      site->frames[site->depth++] = here->frames[i].frame;
  sites->frame_count += room;
  return sites->all.items[sites->all.count++] = site;
}

/* Adds the site only while the table has used less than `room_percent` of its limits. */
static struct site *site_find_or_add(struct sites *sites, const struct here *here, struct key key,
                                     size_t room_percent) {
  uint64_t hash = key.tag + key.leaf;
  for (size_t i = 0; i < here->depth; i++)
    hash = (hash << 5 | hash >> 59) * 5 + here->frames[i].frame;
  hash = hash_word(hash);
  for (uint32_t attempt = 0, item; hash_index_next(&sites->index, hash, &attempt, &item);)
    if (site_matches(sites->all.items[item], here, key))
      return sites->all.items[item];

  if (sites->overflow[key.tag] == NULL)
    sites->overflow[key.tag] = site_add(sites, here, 0, (struct key){.tag = key.tag});
  const bool has_room = sites->all.count < MOST_SITES * room_percent / 100 &&
                        sites->frame_count < MOST_FRAMES * room_percent / 100;
  struct site *site = has_room ? site_add(sites, here, here->depth, key) : NULL;
  /* If this fails the stack gets a second site next time, and the export sums them. */
  if (site != NULL)
    hash_index_add(&sites->index, hash, (uint32_t)sites->all.count - 1);
  return site;
}

/* Tries ever shorter forms of a stack for which there was no room. Counts cannot be thinned as time
 * is: that would show one stack's memory in use under another. */
__attribute__((noinline)) static struct site *
shortened_site_of(struct sites *sites, const struct here *here, struct key key) {
  enum { MOST_INNER = 4, MOST_OUTER = 16 };
  static const struct {
    size_t inner, outer, room_percent;
  } forms[] = {{MOST_INNER, MOST_OUTER, 88}, {2, 8, 96}, {1, 4, 100}};
  struct site *site = NULL;
  for (size_t i = 0; i < COUNT_OF(forms) && site == NULL; i++) {
    const size_t inner = forms[i].inner, outer = forms[i].outer;
    struct walk_frame frames[MOST_INNER + 1 + MOST_OUTER];
    struct here shortened = {
        .frames = here->frames, .depth = here->depth, .is_truncated = here->is_truncated};
    if (here->depth > inner + outer) {
      memcpy(frames, here->frames, inner * sizeof *frames);
      frames[inner].frame = STACK_OMITTED_FRAME;
      memcpy(frames + inner + 1, here->frames + here->depth - outer, outer * sizeof *frames);
      shortened.frames = frames;
      shortened.depth = inner + 1 + outer;
    }
    site = site_find_or_add(sites, &shortened, key, forms[i].room_percent);
  }
  return site;
}

static struct site *site_of(struct sites *sites, const struct here *here, struct key key) {
  return site_find_or_add(sites, here, key, WHOLE_STACKS_PERCENT)
             ?: shortened_site_of(sites, here, key)
                    ?: sites->overflow[key.tag];
}

bool sites_walk(struct sites *sites, const void *caller, struct site_visit *visit) {
  if (self_is_profiler() || !profiler_is_held_here())
    return false;
  visit->sites = sites;
  visit->saved_errno = errno;
  self.profiler_depth++;
  sanitizer_look_away();
  here_begin(&visit->here, caller);
  return true;
}

void sites_find(struct site_visit *visit, uint64_t leaf, uint8_t tag) {
  struct sites *sites = visit->sites;
  here_add_python(&visit->here);
  const struct key key = {visit->here.depth < WALK_MAX_DEPTH ? leaf : 0, tag};
  lock_acquire(&sites->lock);
  visit->site = site_of(sites, &visit->here, key);
  atomic_store_explicit(&sites->has_events, true, memory_order_relaxed);
}

bool sites_enter(struct sites *sites, const void *caller, uint8_t tag, struct site_visit *visit) {
  if (!sites_walk(sites, caller, visit))
    return false;
  sites_find(visit, 0, tag);
  return true;
}

void sites_leave(struct site_visit *visit) {
  if (visit->site != NULL)
    mirror_site(visit->sites, visit->site);
  lock_release(&visit->sites->lock);
  self.profiler_depth--;
  here_end(&visit->here);
  sanitizer_look_again();
  errno = visit->saved_errno;
}

void sites_add(struct sites *sites, struct site *site, uint8_t tag, double count, double delay_ns) {
  sanitizer_look_away();
  lock_acquire(&sites->lock);
  if (site == NULL && (site = sites->overflow[tag]) == NULL)
    site = sites->overflow[tag] =
        site_add(sites, &(struct here){.depth = 0}, 0, (struct key){.tag = tag});
  atomic_store_explicit(&sites->has_events, true, memory_order_relaxed);
  if (site != NULL) {
    site->values[0] += count;
    site->values[1] += delay_ns;
    mirror_site(sites, site);
  }
  lock_release(&sites->lock);
  sanitizer_look_again();
  if (site == NULL && count >= 0)
    sites_add_lost(sites, tag, count, delay_ns);
}

void sites_add_lost(struct sites *sites, uint8_t tag, double count, double delay_ns) {
  atomic_fetch_add_explicit(&sites->lost[tag][0], (int64_t)(count + 0.5), memory_order_relaxed);
  atomic_fetch_add_explicit(&sites->lost[tag][1], (int64_t)delay_ns, memory_order_relaxed);
  mirror_lost(sites, tag, (double[COUNTED_VALUES]){count, delay_ns});
}

struct exported {
  const struct site *site;
  double values[COUNTED_VALUES];
};

/* Returns how many sites there were from `first` on. */
static size_t read_batch(struct sites *sites, size_t first, struct exported *batch) {
  const uint64_t mask = sites_lock(sites);
  size_t count = 0;
  for (; count < EXPORT_BATCH && first + count < sites->all.count; count++) {
    struct site *site = sites->all.items[first + count];
    batch[count].site = site;
    memcpy(batch[count].values, site->values, sizeof batch->values);
    if (sites->complete != NULL)
      sites->complete(site, batch[count].values);
  }
  sites_unlock(sites, mask);
  return count;
}

int sites_export(struct sites *sites, struct profile *profile, size_t tag_count, int needed_value) {
  static struct exported batch[EXPORT_BATCH] BULKY;
  struct stack_table table = {.profile = profile};
  int result = stack_table_begin(&table, names_own_modules());
  for (size_t first = 0, count = 1; result == 0 && count > 0; first += count) {
    count = read_batch(sites, first, batch);
    for (size_t i = 0; i < count && result == 0; i++) {
      const struct site *site = batch[i].site;
      if (site->tag < tag_count && (needed_value < 0 || batch[i].values[needed_value] >= 0.5))
        result = counted_add(&table, sites->kind, site->tag,
                             &(struct walked_stack){site->frames, site->depth, site->is_truncated},
                             PROFILE_FRAME_OVERFLOW, batch[i].values);
    }
  }
  stack_table_free(&table);
  return result;
}

int sites_read(struct sites *sites, size_t tag_count, struct profile **out, struct error *error) {
  struct profile *profile =
      counted_begin(sites->kind, atomic_load_explicit(&sites->period, memory_order_relaxed));
  int result = profile != NULL ? sites_export(sites, profile, tag_count, -1) : -ENOMEM;
  for (size_t tag = 0; tag < tag_count && result == 0; tag++) {
    double values[COUNTED_VALUES] = {0};
    for (size_t i = 0; i < SITES_WAIT_VALUES; i++)
      values[i] = (double)atomic_load_explicit(&sites->lost[tag][i], memory_order_relaxed);
    result = counted_add(&(struct stack_table){.profile = profile}, sites->kind, (uint8_t)tag,
                         &(struct walked_stack){NULL, 0, false}, PROFILE_FRAME_LOST, values);
  }
  if (result < 0) {
    profile_free(profile);
    return error_no_memory(error);
  }
  *out = profile;
  return 0;
}

void sites_reset(struct sites *sites, size_t count) {
  for (size_t i = 0; i < sites->all.count; i++) {
    memset(sites->all.items[i]->values, 0, count * sizeof(double));
    sites->all.items[i]->values[PEAK_SPACE] = 0;
  }
  for (size_t tag = 0; tag < COUNTED_TAGS; tag++)
    for (size_t i = 0; i < SITES_WAIT_VALUES; i++)
      atomic_store_explicit(&sites->lost[tag][i], 0, memory_order_relaxed);
  atomic_store_explicit(&sites->has_events, false, memory_order_relaxed);
}
