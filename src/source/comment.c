#include "source/comment.h"

#include "signal/member.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_BYTES = 256, REMEMBERED = 32 };

/* The same comment comes again at every poll, and is sent once. */
static bool send_if_new(const char *text) {
  static uint64_t sent[REMEMBERED];
  const uint64_t hash = hash_bytes(text, strlen(text), member.image + member_round());
  if (sent[hash % REMEMBERED] == hash)
    return false;
  sent[hash % REMEMBERED] = hash;
  member_send_comment(text);
  return true;
}

bool comment_on(struct session *session, const char *format, ...) {
  char text[MOST_BYTES];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  if (session->profile == NULL)
    return send_if_new(text);
  const size_t count = session->profile->comments.count;
  profile_add_comment(session->profile, "%s", text);
  return session->profile->comments.count > count;
}
