#include "source/sites.h"

#include "base/clock.h"
#include "base/sanitizer.h"
#include "collect/stack_table.h"
#include "process/profiler.h"
#include "process/self.h"

#include <errno.h>
#include <string.h>

/* The export takes the lock for this many sites at a time, so that the host never waits long. */
enum { EXPORT_BATCH = 256 };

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

static bool site_matches(const struct site *site, const struct here *here, uint8_t tag) {
  if (site->depth != here->depth || site->tag != tag || site->is_truncated != here->is_truncated)
    return false;
  for (size_t i = 0; i < here->depth; i++)
    if (site->frames[i] != here->frames[i].frame)
      return false;
  return true;
}

static struct site *site_add(struct sites *sites, const struct here *here, size_t depth,
                             uint8_t tag) {
  struct site *site = ARRAY_RESERVE(&sites->all, 1)
                          ? arena_alloc(&sites->arena, sizeof *site + depth * sizeof(uint64_t))
                          : NULL;
  if (site == NULL)
    return NULL;
  *site = (struct site){.depth = (uint16_t)depth, .tag = tag, .is_truncated = here->is_truncated};
  for (size_t i = 0; i < depth; i++)
    site->frames[i] = here->frames[i].frame;
  sites->frame_count += depth;
  return sites->all.items[sites->all.count++] = site;
}

static struct site *site_of(struct sites *sites, const struct here *here, uint8_t tag) {
  uint64_t hash = tag;
  for (size_t i = 0; i < here->depth; i++)
    hash = (hash << 5 | hash >> 59) * 5 + here->frames[i].frame;
  hash = hash_word(hash);
  for (uint32_t attempt = 0, item; hash_index_next(&sites->index, hash, &attempt, &item);)
    if (site_matches(sites->all.items[item], here, tag))
      return sites->all.items[item];

  if (sites->overflow[tag] == NULL)
    sites->overflow[tag] = site_add(sites, here, 0, tag);
  const bool has_room = sites->all.count < STACK_TABLE_MAX_STACKS - SITE_TAGS &&
                        sites->frame_count < STACK_TABLE_MAX_FRAMES - 2 * STACK_TABLE_MAX_STACKS;
  struct site *site = has_room ? site_add(sites, here, here->depth, tag) : NULL;
  if (site == NULL)
    return sites->overflow[tag];
  /* If this fails the stack gets a second site next time, and the export sums them. */
  hash_index_add(&sites->index, hash, (uint32_t)sites->all.count - 1);
  return site;
}

bool sites_enter(struct sites *sites, const void *caller, uint8_t tag, struct site_visit *visit) {
  if (self_is_profiler() || !profiler_is_held_here())
    return false;
  visit->sites = sites;
  visit->saved_errno = errno;
  self.profiler_depth++;
  sanitizer_look_away();
  here_begin(&visit->here, caller);
  lock_acquire(&sites->lock);
  visit->site = site_of(sites, &visit->here, tag);
  atomic_store_explicit(&sites->has_events, true, memory_order_relaxed);
  return true;
}

void sites_leave(struct site_visit *visit) {
  lock_release(&visit->sites->lock);
  self.profiler_depth--;
  here_end(&visit->here);
  sanitizer_look_again();
  errno = visit->saved_errno;
}

struct profile *sites_begin_profile(const char *const *names, uint64_t period) {
  struct profile *profile = profile_create();
  bool is_made =
      profile != NULL && profile_set_period(profile, names[0], names[1],
                                            period < INT64_MAX ? (int64_t)period : INT64_MAX) >= 0;
  for (names += 2; is_made && names[0] != NULL; names += 2)
    is_made = profile_add_type(profile, names[0], names[1]) >= 0;
  if (!is_made) {
    profile_free(profile);
    return NULL;
  }
  profile->time_ns = clock_read_ns(CLOCK_REALTIME);
  return profile;
}

static int64_t rounded(double value) {
  if (value >= 0x1p63)
    return INT64_MAX;
  return value > 0 ? (int64_t)(value + 0.5) : 0;
}

struct exported {
  const struct site *site;
  int64_t values[SITE_VALUES];
};

static int export_site(struct stack_table *table, const struct exported *item, uint32_t label_set) {
  if (label_set == SITE_TAG_LEFT_OUT)
    return 0;
  if (item->site->depth > 0)
    return stack_table_add(
        table,
        &(struct walked_stack){item->site->frames, item->site->depth, item->site->is_truncated},
        label_set, item->values);
  const int location = profile_add_named_location(table->profile, PROFILE_FRAME_OVERFLOW);
  return location < 0 ? location
                      : profile_add_sample(table->profile, &(uint32_t){(uint32_t)location}, 1,
                                           label_set, item->values);
}

/* Returns how many sites from `first` on it has looked at; *count of them are wanted. */
static size_t read_batch(struct sites *sites, size_t first, int needed_value,
                         struct exported *batch, size_t *count) {
  const uint64_t mask = sites_lock(sites);
  size_t seen = 0;
  for (*count = 0; seen < EXPORT_BATCH && first + seen < sites->all.count; seen++) {
    struct exported *item = &batch[*count];
    bool has_value = false;
    item->site = sites->all.items[first + seen];
    for (size_t i = 0; i < SITE_VALUES; i++)
      has_value |= (item->values[i] = rounded(item->site->values[i])) != 0;
    *count += has_value && (needed_value < 0 || item->values[needed_value] != 0);
  }
  sites_unlock(sites, mask);
  return seen;
}

int sites_export(struct sites *sites, struct profile *profile, const uint32_t *tag_labels,
                 int needed_value) {
  static struct exported batch[EXPORT_BATCH];
  struct stack_table table = {.profile = profile};
  int result = stack_table_begin(&table);
  for (size_t first = 0, seen = 1, count; result >= 0 && seen > 0; first += seen) {
    seen = read_batch(sites, first, needed_value, batch, &count);
    for (size_t i = 0; i < count && result >= 0; i++)
      result =
          export_site(&table, &batch[i], tag_labels != NULL ? tag_labels[batch[i].site->tag] : 0);
  }
  stack_table_free(&table);
  return result < 0 ? result : 0;
}

void sites_reset(struct sites *sites, size_t count) {
  for (size_t i = 0; i < sites->all.count; i++)
    memset(sites->all.items[i]->values, 0, count * sizeof(double));
  atomic_store_explicit(&sites->has_events, false, memory_order_relaxed);
}
