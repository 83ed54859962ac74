#include "symbol/rust_name.h"

#include "base/utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Steps through the grammar of v0 names, only to tell where identifiers begin. Each function takes
 * one production, and returns false if it is not there. Back references are not followed. */
struct scan {
  char *name, *at, *end;
  punycode_list *hidden;
};

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool take(struct scan *scan, char c) {
  const bool is_there = *scan->at == c;
  scan->at += is_there;
  return is_there;
}

static char take_any(struct scan *scan) {
  const char c = *scan->at;
  scan->at += c != '\0';
  return c;
}

static bool take_number(struct scan *scan) {
  scan->at += strcspn(scan->at, "_");
  return take(scan, '_');
}

static bool take_tagged_number(struct scan *scan, char tag) {
  return !take(scan, tag) || take_number(scan);
}

/* Writes a plain identifier of `total` bytes. A leading underscore counts as a separator, not as a
 * letter, which makes up for a length that has a digit fewer. */
static void identifier_overwrite(char *start, size_t total) {
  char digits[24];
  const size_t most = (size_t)snprintf(digits, sizeof digits, "%zu", total - 1);
  const size_t used = (size_t)snprintf(digits, sizeof digits, "%zu", total - most);
  memset(start, 'x', total);
  memset(start, '_', most);
  memcpy(start, digits, used);
}

static bool take_identifier(struct scan *scan) {
  char *start = scan->at;
  const bool is_punycode = take(scan, 'u');
  if (!is_digit(*scan->at))
    return false;
  const size_t size = take(scan, '0') ? 0 : strtoul(scan->at, &scan->at, 10);
  take(scan, '_');
  if (size > (size_t)(scan->end - scan->at))
    return false;
  scan->at += size;
  if (!is_punycode)
    return true;
  if (!ARRAY_PUSH(scan->hidden, (struct punycode){(uint64_t)(scan->at - scan->name), size}))
    return false;
  identifier_overwrite(start, (size_t)(scan->at - start));
  return true;
}

static bool take_constant(struct scan *scan) {
  return take(scan, 'p') || (take_any(scan) != '\0' && take_number(scan));
}

static bool take_type(struct scan *scan, int depth);

/* Generic arguments, or the types of a tuple or of a function's parameters. */
static bool take_list(struct scan *scan, int depth) {
  bool ok = true;
  while (ok && !take(scan, 'E'))
    ok = take(scan, 'L')   ? take_number(scan)
         : take(scan, 'K') ? take_constant(scan)
                           : take_type(scan, depth);
  return ok;
}

static bool take_function_type(struct scan *scan, int depth) {
  if (!take_tagged_number(scan, 'G'))
    return false;
  take(scan, 'U');
  return (!take(scan, 'K') || take(scan, 'C') || take_identifier(scan)) && take_list(scan, depth) &&
         take_type(scan, depth);
}

static bool take_trait_object(struct scan *scan, int depth) {
  bool ok = take_tagged_number(scan, 'G');
  while (ok && !take(scan, 'E'))
    ok = (!take(scan, 'p') || take_identifier(scan)) && take_type(scan, depth);
  return ok && take_tagged_number(scan, 'L');
}

/* A path is one kind of type. */
static bool take_type(struct scan *scan, int depth) {
  if (++depth > RUST_NAME_DEPTH_MAX)
    return false;
  const char tag = take_any(scan);
  switch (tag) {
  case 'C':
    return take_tagged_number(scan, 's') && take_identifier(scan);
  case 'N':
    return take_any(scan) != '\0' && take_type(scan, depth) && take_tagged_number(scan, 's') &&
           take_identifier(scan);
  case 'M':
  case 'X':
  case 'Y':
    return (tag == 'Y' || take_tagged_number(scan, 's')) && take_type(scan, depth) &&
           take_type(scan, depth) && (tag != 'X' || take_type(scan, depth));
  case 'I':
    return take_type(scan, depth) && take_list(scan, depth);
  case 'B':
    return take_number(scan);
  case 'A':
    return take_type(scan, depth) && take_constant(scan);
  case 'R':
  case 'Q':
    return take_tagged_number(scan, 'L') && take_type(scan, depth);
  case 'S':
  case 'P':
  case 'O':
    return take_type(scan, depth);
  case 'T':
    return take_list(scan, depth);
  case 'F':
    return take_function_type(scan, depth);
  case 'D':
    return take_trait_object(scan, depth);
  default:
    return tag >= 'a' && tag <= 'z';
  }
}

void rust_name_hide_punycode(char *name, punycode_list *hidden) {
  struct scan scan = {name, name + strlen("_R"), name + strlen(name), hidden};
  /* The function's path may be followed by that of the crate which instantiated it. */
  if (take_type(&scan, 0))
    take_type(&scan, 0);
}

static bool is_printable(uint64_t code) {
  return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) && !utf8_is_control((uint32_t)code);
}

static void letter_append(struct buffer *out, uint32_t code) {
  static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
  const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  buffer_putc(out, (char)(leads[more] | code >> 6 * more));
  for (int i = more - 1; i >= 0; i--)
    buffer_putc(out, (char)(0x80 | (code >> 6 * i & 0x3f)));
}

/* The parameters and steps of Punycode are those of RFC 3492. */
enum { BASE = 36, T_MIN = 1, T_MAX = 26, SKEW = 38, DAMP = 700, FIRST_BIAS = 72 };

static int64_t bias_adapt(int64_t delta, int64_t count, bool is_first) {
  delta /= is_first ? DAMP : 2;
  delta += delta / count;
  int64_t bias = 0;
  for (; delta > (BASE - T_MIN) * T_MAX / 2; bias += BASE)
    delta /= BASE - T_MIN;
  return bias + (BASE - T_MIN + 1) * delta / (delta + SKEW);
}

/* Negative if the number is damaged. */
static int64_t delta_read(const char **at, const char *end, int64_t bias) {
  int64_t delta = 0, weight = 1;
  for (int64_t k = BASE; *at < end && weight <= UINT32_MAX; k += BASE) {
    const char c = *(*at)++;
    if (!is_digit(c) && (c < 'a' || c > 'z'))
      break;
    const int64_t digit = is_digit(c) ? c - '0' + 26 : c - 'a';
    const int64_t threshold = MIN(MAX(k - bias, T_MIN), T_MAX);
    delta += digit * weight;
    if (digit < threshold)
      return delta;
    weight *= BASE - threshold;
  }
  return -1;
}

/* Returns the count of letters, or 0. Rust ends the ASCII part with an underscore. */
static size_t punycode_read(const char *text, size_t size, uint32_t *letters) {
  const char *last = memrchr(text, '_', size), *at = last != NULL ? last + 1 : text;
  size_t count = last != NULL ? (size_t)(last - text) : 0;
  if (count >= RUST_NAME_LETTERS_MAX)
    return 0;
  for (size_t i = 0; i < count; i++)
    letters[i] = (uint8_t)text[i];
  int64_t bias = FIRST_BIAS;
  for (uint64_t code = 0x80, place = 0; at < text + size; place++) {
    const int64_t delta = delta_read(&at, text + size, bias);
    if (delta < 0 || count == RUST_NAME_LETTERS_MAX)
      return 0;
    count++;
    bias = bias_adapt(delta, (int64_t)count, place == 0);
    code += (place + (uint64_t)delta) / count;
    place = (place + (uint64_t)delta) % count;
    if (!is_printable(code))
      return 0;
    memmove(letters + place + 1, letters + place, (count - 1 - place) * sizeof *letters);
    letters[place] = (uint32_t)code;
  }
  return count;
}

void rust_name_decode_punycode(const char *text, size_t size, struct buffer *out) {
  uint32_t letters[RUST_NAME_LETTERS_MAX];
  const size_t count = punycode_read(text, size, letters);
  for (size_t i = 0; i < count; i++)
    letter_append(out, letters[i]);
  if (count == 0)
    buffer_append(out, text, size);
}

/* Returns the size of the escape that it has undone, or 0 if none begins at `text`. */
static size_t escape_undo(const char *text, size_t size, struct buffer *out) {
  static const char *const escapes[][2] = {{"..", "::"},  {"$C$", ","},  {"$SP$", "@"},
                                           {"$BP$", "*"}, {"$RF$", "&"}, {"$LT$", "<"},
                                           {"$GT$", ">"}, {"$LP$", "("}, {"$RP$", ")"}};
  for (size_t i = 0; i < COUNT_OF(escapes); i++) {
    const size_t length = strlen(escapes[i][0]);
    if (length <= size && memcmp(text, escapes[i][0], length) == 0) {
      buffer_puts(out, escapes[i][1]);
      return length;
    }
  }
  const char *close = size > 3 && memcmp(text, "$u", 2) == 0
                          ? memchr(text + 2, '$', MIN(size - 2, sizeof "10ffff"))
                          : NULL;
  char *end = NULL;
  const uint64_t code = close != NULL ? strtoul(text + 2, &end, 16) : 0;
  if (end != close || !is_printable(code))
    return 0;
  letter_append(out, (uint32_t)code);
  return (size_t)(close - text) + 1;
}

void rust_name_unescape(const char *text, size_t size, struct buffer *out) {
  for (size_t at = 0; at < size;) {
    const size_t undone = escape_undo(text + at, size - at, out);
    if (undone == 0)
      buffer_putc(out, text[at]);
    at += undone ?: 1;
  }
}
