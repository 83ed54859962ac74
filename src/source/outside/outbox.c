#include "source/outside/outbox.h"

#include "base/error.h"

#include <stdio.h>
#include <string.h>

/* Past this, samples are refused. Other messages are few, and later samples need them. */
enum { MOST_WAITING_BYTES = 32 << 20 };

void *outbox_add(struct outbox *outbox, uint64_t image, enum message_type type, size_t size) {
  size = (sizeof(struct message) + size + 7) & ~(size_t)7;
  if (size > UINT16_MAX || (type == MESSAGE_SAMPLE && outbox->written.size > MOST_WAITING_BYTES))
    return NULL;
  outbox->written.failed = false;
  struct message *message = (void *)buffer_reserve(&outbox->written, size);
  if (message == NULL)
    return NULL;
  outbox->written.size += size;
  memset(message, 0, size);
  *message =
      (struct message){.image = image, .round = 1, .size = (uint16_t)size, .type = (uint16_t)type};
  return message + 1;
}

void outbox_comment(struct outbox *outbox, const char *format, ...) {
  char *text = outbox_add(outbox, 0, MESSAGE_COMMENT, ERROR_TEXT_MAX);
  va_list values;
  va_start(values, format);
  if (text != NULL)
    (void)vsnprintf(text, ERROR_TEXT_MAX, format, values);
  va_end(values);
}

void outbox_post(struct outbox *outbox, bool is_last) {
  pthread_mutex_lock(&outbox->lock);
  if (outbox->written.size > 0 && (outbox->posted.size == 0 || is_last)) {
    outbox->posted.failed = false;
    buffer_append(&outbox->posted, outbox->written.data, outbox->written.size);
    if (!outbox->posted.failed)
      outbox->written.size = 0;
  }
  pthread_mutex_unlock(&outbox->lock);
}

void outbox_deliver(struct outbox *outbox, void (*take)(const struct message *, void *context),
                    void *context) {
  pthread_mutex_lock(&outbox->lock);
  struct buffer batch = outbox->posted;
  outbox->posted = (struct buffer){0};
  pthread_mutex_unlock(&outbox->lock);
  for (size_t at = 0; at < batch.size;) {
    const struct message *message = (const void *)(batch.data + at);
    take(message, context);
    at += message->size;
  }
  buffer_free(&batch);
}

void outbox_free(struct outbox *outbox) {
  buffer_free(&outbox->written);
  buffer_free(&outbox->posted);
}
