#include "sink/pyroscope/refusal.h"

#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

/* This many bytes in a row of a credential are hidden, so that one that was cut short is too. */
enum { SECRET_RUN = 6 };

/* /ingest answers 422 for every error behind it, and the message holds the chain of causes. Its
 * checks of a profile all give invalid_argument. Their messages quote labels, which may hold any
 * word, so these phrases are looked for first. */
static const char *const final_phrases[] = {"invalid_argument",
                                            "InvalidArgument",
                                            "parsing IngestInput",
                                            "profile with labels",
                                            "profile series",
                                            "invalid labels",
                                            NULL};

static const char *const passing_phrases[] = {
    "pushing IngestInput", "unavailable",  "resource_exhausted", "ResourceExhausted",
    "rate limit",          "series limit", "deadline",           "timeout",
    "timed out",           "canceled",     "connection re",      "ingester",
    "live replicas",       "empty ring",   "unhealthy",          NULL};

static bool has_phrase(const char *text, const char *const *phrases) {
  for (; *phrases != NULL; phrases++)
    if (strcasestr(text, *phrases) != NULL)
      return true;
  return false;
}

/* Decodes the JSON escape after a backslash, and steps over it. Go escapes no letters, so '?' can
 * stand for all that is not ASCII. */
static char escape_decode(const char **at) {
  const char letter = *(*at)++;
  if (letter != 'u')
    return *(strchr("bfnrt", letter) != NULL ? " " : &letter);
  char digits[5] = "";
  if (strspn(*at, "0123456789abcdefABCDEF") < 4)
    return '?';
  memcpy(digits, *at, 4);
  *at += 4;
  const long code = strtol(digits, NULL, 16);
  return (char)(code > 0 && code < 0x80 ? code : '?');
}

/* If the body is a JSON object with a message, replaces it with that. The body may be cut short. */
static void message_extract(char *body) {
  const char *at = body[strspn(body, BLANKS)] == '{' ? strstr(body, "\"message\"") : NULL;
  if (at == NULL)
    return;
  at += strlen("\"message\"");
  at += strspn(at, BLANKS ":");
  if (*at++ != '"')
    return;
  while (*at != '\0' && *at != '"') {
    char byte = *at++;
    if (byte == '\\' && *at != '\0')
      byte = escape_decode(&at);
    *body++ = byte;
  }
  *body = '\0';
}

static void secret_hide(char *text, const char *secret) {
  const size_t secret_length = secret != NULL ? strlen(secret) : 0, length = strlen(text);
  const size_t run = secret_length < SECRET_RUN ? secret_length : SECRET_RUN;
  /* A byte is overwritten only after the last comparison that includes it. */
  for (size_t i = 0, hidden_until = 0; i < length && run > 0; i++) {
    if (i + run <= length && memmem(secret, secret_length, text + i, run) != NULL)
      hidden_until = i + run;
    if (i < hidden_until)
      text[i] = '*';
  }
}

/* Hides USER:PASSWORD in base64, as the request carried it. Without memory it hides all. */
static void basic_hide(char *text, const struct target *target) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  struct buffer plain = {0}, encoded = {0};
  buffer_printf(&plain, "%s:%s", target->user, target->password);
  const size_t bits = 8 * plain.size;
  buffer_putc(&plain, '\0');
  for (size_t bit = 0; bit < bits && !plain.failed; bit += 6) {
    const unsigned pair = (unsigned)plain.data[bit / 8] << 8 | plain.data[bit / 8 + 1];
    buffer_putc(&encoded, digits[pair >> (10 - bit % 8) & 63]);
  }
  const char *secret = buffer_terminate(&encoded);
  if (secret == NULL || plain.failed)
    text[0] = '\0';
  secret_hide(text, secret);
  buffer_free(&plain);
  buffer_free(&encoded);
}

static void credentials_hide(char *text, const struct target *target) {
  secret_hide(text, target->token);
  if (target->user != NULL) {
    basic_hide(text, target);
    secret_hide(text, target->password[0] != '\0' ? target->password : target->user);
  }
}

/* Whether a character could drive a terminal, break the line or turn the text around. */
static bool is_unsafe(uint32_t code) {
  return utf8_is_control(code) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

/* Leaves one space between words, and '?' for each unsafe character or stray byte. */
static void line_make(char *text) {
  char *to = text;
  for (const char *from = text + strspn(text, BLANKS); *from != '\0';) {
    const size_t blanks = strspn(from, BLANKS);
    uint32_t code = 0;
    const size_t length = utf8_decode(from, &code);
    if (blanks > 0) {
      from += blanks;
      if (*from != '\0')
        *to++ = ' ';
    } else if (length == 0 || is_unsafe(code)) {
      from += length ?: 1;
      *to++ = '?';
    } else {
      to = (char *)memmove(to, from, length) + length;
      from += length;
    }
  }
  *to = '\0';
}

static size_t character_start(const char *text, size_t at) {
  while (((unsigned char)text[at] & 0xc0) == 0x80)
    at++;
  return at;
}

/* A long message loses its middle, as the server puts the cause after the list of labels. */
static void reason_keep(struct refusal *refusal, const char *line) {
  enum { END_BYTES = REFUSAL_REASON_MAX / 2 - 8 };
  const size_t length = strlen(line);
  if (length < sizeof refusal->reason) {
    memcpy(refusal->reason, line, length + 1);
    return;
  }
  char *end = mempcpy(refusal->reason, line, character_start(line, END_BYTES));
  stpcpy(stpcpy(end, " ... "), line + character_start(line, length - END_BYTES));
}

void refusal_read(struct refusal *refusal, char *body, size_t size, const struct target *target) {
  for (size_t i = 0; i < size; i++)
    if (body[i] == '\0')
      body[i] = '?';
  body[size] = '\0';
  const bool hints_at_passing = has_phrase(body, passing_phrases);
  const bool is_page = body[strspn(body, BLANKS)] == '<'; /* HTML only repeats the status */
  message_extract(body);
  refusal->is_passing = hints_at_passing && !has_phrase(body, final_phrases);
  credentials_hide(body, target);
  line_make(body);
  reason_keep(refusal, is_page ? "" : body);
}
