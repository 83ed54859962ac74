#include "source/host/labels.h"

#include "process/self.h"
#include "source/host/belongings.h"
#include "source/host/threads.h"

#include <errno.h>
#include <string.h>

/* Where a label lies in the current text. */
struct place {
  uint16_t start, key_size, size;
};

struct labels {
  struct belonging belonging;
  struct place places[LABELS_MAX];
  struct label_block block;
};

static void show_to_handler(const struct label_block *block) {
  struct thread *thread = thread_of_caller() ?: thread_find(machine_tid());
  if (thread != NULL)
    atomic_store_explicit(&thread->slot.labels, block, memory_order_release);
}

static void on_begin(struct belonging *block) {
  self.labels = (struct labels *)block;
  show_to_handler(&self.labels->block);
}

static void on_end(struct belonging *block) {
  (void)block;
  show_to_handler(NULL);
  self.labels = NULL;
}

static struct belongings all_labels = {
    .size = sizeof(struct labels), .begin = on_begin, .end = on_end};

const struct label_block *labels_of(int tid) {
  for (const struct belonging *block = all_labels.first; block != NULL; block = block->next)
    if (block->tid == tid)
      return &((const struct labels *)block)->block;
  return NULL;
}

void labels_after_fork(void) { belongings_keep_only(&all_labels, (struct belonging *)self.labels); }

static uint32_t find(const struct labels *labels, const char *key) {
  const struct label_text *text = label_block_text(&labels->block);
  for (uint32_t index = 0; index < text->count; index++) {
    const char *known = text->bytes + labels->places[index].start;
    if (known[0] == key[0] && strcmp(known, key) == 0)
      return index;
  }
  return text->count;
}

const char *labels_get(const char *key) {
  const struct labels *labels = self.labels;
  if (labels == NULL)
    return NULL;
  const struct label_text *text = label_block_text(&labels->block);
  const uint32_t index = find(labels, key);
  const struct place *place = &labels->places[index];
  return index < text->count ? text->bytes + place->start + place->key_size : NULL;
}

/* Copies every label but one. */
static void copy_without(struct labels *labels, uint32_t index, const struct label_text *from,
                         struct label_text *to) {
  const struct place gone =
      index < from->count ? labels->places[index] : (struct place){(uint16_t)from->size, 0, 0};
  const size_t rest = (size_t)gone.start + gone.size;
  if (gone.start > 0)
    memcpy(to->bytes, from->bytes, gone.start);
  if (rest < from->size)
    memcpy(to->bytes + gone.start, from->bytes + rest, from->size - rest);
  to->size = from->size - gone.size;
  to->count = from->count - (index < from->count);
  for (uint32_t i = index; i < to->count; i++) {
    labels->places[i] = labels->places[i + 1];
    labels->places[i].start -= gone.size;
  }
}

/* Copies every label, one of them with a new value. False, with nothing done, if that is too long.
 */
static bool copy_changed(struct labels *labels, uint32_t index, const char *value,
                         const struct label_text *from, struct label_text *to) {
  struct place *place = &labels->places[index];
  const size_t head = (size_t)place->start + place->key_size;
  const size_t rest = (size_t)place->start + place->size;
  const size_t value_size = strlen(value) + 1;
  const size_t size = head + value_size + (from->size - rest);
  if (size > LABELS_MAX_BYTES)
    return false;
  memcpy(to->bytes, from->bytes, head);
  memcpy(to->bytes + head, value, value_size);
  if (rest < from->size)
    memcpy(to->bytes + head + value_size, from->bytes + rest, from->size - rest);
  to->size = (uint32_t)size;
  to->count = from->count;
  place->size = (uint16_t)(place->key_size + value_size);
  for (uint32_t i = index + 1; i < to->count; i++)
    labels->places[i].start = (uint16_t)(labels->places[i].start + size - from->size);
  return true;
}

static bool append(struct labels *labels, const char *key, const char *value,
                   struct label_text *text) {
  const size_t key_size = strlen(key) + 1;
  const size_t size = key_size + strlen(value) + 1;
  if (text->count == LABELS_MAX || size > LABELS_MAX_BYTES - text->size)
    return false;
  memcpy(text->bytes + text->size, key, key_size);
  memcpy(text->bytes + text->size + key_size, value, size - key_size);
  labels->places[text->count++] =
      (struct place){(uint16_t)text->size, (uint16_t)key_size, (uint16_t)size};
  text->size += (uint32_t)size;
  return true;
}

int labels_set(const char *key, const char *value) {
  if (UNLIKELY(self.labels == NULL) && value != NULL)
    belongings_add(&all_labels);
  struct labels *labels = self.labels;
  if (UNLIKELY(labels == NULL))
    return value == NULL ? 0 : -ENOMEM;
  const uint32_t next = atomic_load_explicit(&labels->block.current, memory_order_relaxed) ^ 1;
  const struct label_text *from = label_block_text(&labels->block);
  struct label_text *to = &labels->block.halves[next];
  const uint32_t index = find(labels, key);
  bool fits = value != NULL && index < from->count && copy_changed(labels, index, value, from, to);
  if (!fits) {
    copy_without(labels, index, from, to);
    fits = value == NULL || append(labels, key, value, to);
  }
  atomic_store_explicit(&labels->block.current, next, memory_order_release);
  return fits ? 0 : -ENOSPC;
}
