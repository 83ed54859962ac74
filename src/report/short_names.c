#include "report/short_names.h"

#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { ROOMY_BYTES = 120, MOST_NESTING = 64 };

static bool is_word(char c) { return isalnum((unsigned char)c) || c == '_' || (c & 0x80) != 0; }

/* The length of "operator<<" or the like at `at`, or 0. In `operator<<int>` the second bracket
 * opens the arguments, but demanglers put a space there. */
static size_t operator_length(const char *name, const char *at) {
  static const char *const signs[] = {"<=>", "<<=", ">>=", "->*", "()", "<<",
                                      ">>",  "<=",  ">=",  "->",  "<",  ">"};
  const size_t word = strlen("operator");
  if (*at != 'o' || strncmp(at, "operator", word) != 0 || (at > name && is_word(at[-1])))
    return 0;
  for (size_t i = 0; i < COUNT_OF(signs); i++)
    if (strncmp(at + word, signs[i], strlen(signs[i])) == 0)
      return word + strlen(signs[i]);
  return word + strspn(at + word, "+-*/%^&|~!=,[]");
}

/* The bracket that closes the one at `open`, or NULL. Inside parentheses, `<` and `>` may be signs.
 */
static const char *closing_of(const char *name, const char *open) {
  size_t angles = 0, parentheses = 0;
  for (const char *at = open; *at != '\0'; at++) {
    const size_t skipped = operator_length(name, at);
    if (skipped > 0)
      at += skipped - 1;
    else if (*at == '(' || *at == ')')
      parentheses += *at == '(' ? 1 : -(size_t)(parentheses > 0);
    else if (parentheses == 0 && (*at == '<' || (*at == '>' && at[-1] != '-')))
      angles += *at == '<' ? 1 : -(size_t)(angles > 0);
    if (angles == 0 && parentheses == 0)
      return at;
  }
  return NULL;
}

/* Other brackets are part of the name: `(anonymous namespace)`, Rust's `<T as Trait>` and
 * `::<impl str>`, Go's `.(*T)`, Python's `<module>` and Java's `::<init>`. */
static bool opens_arguments(const char *name, const char *at, bool is_after_operator) {
  if (at == name || (*at != '<' && *at != '('))
    return false;
  if (is_after_operator || is_word(at[-1]) || at[-1] == '>' || at[-1] == ']')
    return true;
  return *at == '<' && at[-1] == ':' && strncmp(at, "<impl ", strlen("<impl ")) != 0 &&
         strncmp(at, "<init>", strlen("<init>")) != 0 &&
         strncmp(at, "<clinit>", strlen("<clinit>")) != 0;
}

void short_name_write(const char *name, unsigned levels, struct buffer *out) {
  const char *ends[MOST_NESTING]; /* of the lists that are open */
  size_t depth = 0;
  bool is_after_operator = false;
  for (const char *at = name; *at != '\0';) {
    size_t length = operator_length(name, at);
    const bool is_operator = length > 0;
    length += is_operator && at[length] == ' ' && at[length + 1] == '<';
    depth -= depth > 0 && at == ends[depth - 1];
    const bool opens = opens_arguments(name, at, is_after_operator);
    const char *end = opens ? closing_of(name, at) : NULL;
    if (opens && end == NULL) { /* as in a name that was cut */
      buffer_puts(out, at);
      return;
    }
    if (end != NULL && (depth >= levels || depth == MOST_NESTING) &&
        (size_t)(end - at) > sizeof SHORT_NAME_GAP) {
      buffer_printf(out, "%c" SHORT_NAME_GAP "%c", *at, *end);
      at = end + 1;
    } else {
      if (end != NULL && depth < MOST_NESTING)
        ends[depth++] = end;
      buffer_append(out, at, length ?: 1);
      at += length ?: 1;
    }
    is_after_operator = is_operator;
  }
}

void short_name_tag(const char *name, char tag[SHORT_NAME_TAG_SIZE]) {
  uint32_t hash = 2166136261U; /* FNV-1a, so that a tag is the same in every run */
  for (const char *at = name; *at != '\0'; at++)
    hash = (hash ^ (uint8_t)*at) * 16777619U;
  (void)snprintf(tag, SHORT_NAME_TAG_SIZE, " #%04x", (uint16_t)(hash >> 16 ^ hash));
}

bool short_names_are_needed(const struct profile *profile) {
  for (size_t i = 0; i < profile->functions.count; i++)
    if (strpbrk(profile_function_name(profile, &profile->functions.items[i]), "<(") != NULL)
      return true;
  return false;
}

/* Two profiles serve as tables of strings. */
struct shortening {
  struct profile *fulls, *shorts;
  string_id *chosen;     /* by full name */
  ARRAY(uint32_t) users; /* by short name: how many full names have it */
  struct buffer text;
  bool has_failed;
};

static void choose(struct shortening *shortening, string_id full) {
  const int id = shortening->text.failed
                     ? -ENOMEM
                     : profile_add_text(shortening->shorts, (char *)shortening->text.data,
                                        shortening->text.size);
  shortening->has_failed |= id < 0;
  shortening->chosen[full] = id < 0 ? 0 : (string_id)id;
}

static void count_users(struct shortening *shortening) {
  shortening->users.count = 0;
  while (shortening->users.count < shortening->shorts->strings.count && !shortening->has_failed)
    shortening->has_failed = !ARRAY_PUSH(&shortening->users, 0);
  for (size_t i = 1; i < shortening->fulls->strings.count && !shortening->has_failed; i++)
    shortening->users.items[shortening->chosen[i]]++;
}

/* The rounds after the levels give a tag, and then the full name, to whatever is still shared. */
static void shorten_shared(struct shortening *shortening, unsigned round) {
  struct buffer *text = &shortening->text;
  for (string_id i = 1; i < shortening->fulls->strings.count && !shortening->has_failed; i++) {
    const char *full = profile_string(shortening->fulls, i);
    if (round > 0 && shortening->users.items[shortening->chosen[i]] < 2)
      continue;
    text->size = 0;
    short_name_write(full, round <= SHORT_NAME_MOST_LEVELS ? round : 0, text);
    if (round == SHORT_NAME_MOST_LEVELS + 1) {
      char tag[SHORT_NAME_TAG_SIZE];
      short_name_tag(full, tag);
      buffer_puts(text, tag);
    } else if (round > SHORT_NAME_MOST_LEVELS) {
      text->size = 0;
      buffer_puts(text, full);
    }
    if (round == 0 || round > SHORT_NAME_MOST_LEVELS || text->size <= ROOMY_BYTES)
      choose(shortening, i);
  }
  count_users(shortening);
}

static int list_names(const struct profile *profile, struct profile *fulls) {
  int result = 0;
  for (size_t i = 0; profile != NULL && i < profile->functions.count && result >= 0; i++)
    result =
        profile_add_string(fulls, profile_function_name(profile, &profile->functions.items[i]));
  return result < 0 ? result : 0;
}

static int rename_functions(struct profile *profile, const struct shortening *shortening) {
  for (size_t i = 0; profile != NULL && i < profile->functions.count; i++) {
    struct function *function = &profile->functions.items[i];
    const string_id old = function->name ?: function->system_name;
    const int full = profile_find_string(shortening->fulls, profile_string(profile, old));
    const int name =
        profile_add_string(profile, profile_string(shortening->shorts, shortening->chosen[full]));
    if (name < 0)
      return name;
    if ((string_id)name != old && function->full_name == 0)
      function->full_name = old;
    function->name = (string_id)name;
  }
  return 0;
}

int short_names_apply(struct profile *profile, struct profile *other) {
  if (!short_names_are_needed(profile) && (other == NULL || !short_names_are_needed(other)))
    return 0;
  struct shortening shortening = {.fulls = profile_create(), .shorts = profile_create()};
  shortening.has_failed =
      shortening.fulls == NULL || shortening.shorts == NULL ||
      list_names(profile, shortening.fulls) < 0 || list_names(other, shortening.fulls) < 0 ||
      (shortening.chosen = memory_alloc(shortening.fulls->strings.count * sizeof(string_id))) ==
          NULL;
  for (unsigned round = 0; round <= SHORT_NAME_MOST_LEVELS + 2 && !shortening.has_failed; round++)
    shorten_shared(&shortening, round);
  const int result = shortening.has_failed ? -ENOMEM
                                           : rename_functions(profile, &shortening)
                                                 ?: rename_functions(other, &shortening);
  profile_free(shortening.fulls);
  profile_free(shortening.shorts);
  memory_free(shortening.chosen);
  memory_free(shortening.users.items);
  buffer_free(&shortening.text);
  return result;
}
