#include "sink/push/push_queue.h"

#include "base/lock.h"

#include <string.h>

static struct push_queue {
  struct lock lock;
  struct entry {
    struct profile *profile;
    size_t bytes;
  } entries[PUSH_QUEUE_MAX_WINDOWS];
  size_t first, count, bytes;
} queue;

#define ARRAY_BYTES(array) ((array).count * sizeof *(array).items)

/* Estimates a profile's memory as twice its tables, to allow for their indexes and spare room. */
static size_t profile_estimate_bytes(const struct profile *profile) {
  size_t bytes = ARRAY_BYTES(profile->functions) + ARRAY_BYTES(profile->lines) +
                 ARRAY_BYTES(profile->locations) + ARRAY_BYTES(profile->labels) +
                 ARRAY_BYTES(profile->frames) + ARRAY_BYTES(profile->samples) +
                 ARRAY_BYTES(profile->values);
  for (size_t i = 0; i < profile->strings.count; i++)
    bytes += sizeof(char *) + strlen(profile->strings.items[i]);
  return 2 * bytes;
}

static struct profile *oldest_remove(void) {
  if (queue.count == 0)
    return NULL;
  const struct entry entry = queue.entries[queue.first];
  queue.first = (queue.first + 1) % PUSH_QUEUE_MAX_WINDOWS;
  queue.count--;
  queue.bytes -= entry.bytes;
  return entry.profile;
}

unsigned push_queue_add(struct profile *profile) {
  const struct entry entry = {profile, profile_estimate_bytes(profile)};
  unsigned dropped = 0;
  lock_acquire(&queue.lock);
  for (; queue.count == PUSH_QUEUE_MAX_WINDOWS ||
         (queue.count > 0 && queue.bytes + entry.bytes > PUSH_QUEUE_MAX_BYTES);
       dropped++) {
    struct profile *oldest = oldest_remove();
    lock_release(&queue.lock);
    profile_free(oldest);
    lock_acquire(&queue.lock);
  }
  queue.entries[(queue.first + queue.count++) % PUSH_QUEUE_MAX_WINDOWS] = entry;
  queue.bytes += entry.bytes;
  lock_release(&queue.lock);
  return dropped;
}

struct profile *push_queue_take(void) {
  lock_acquire(&queue.lock);
  struct profile *profile = oldest_remove();
  lock_release(&queue.lock);
  return profile;
}

void push_queue_forget(void) { queue = (struct push_queue){0}; }
