#include "report/short_names.h"

#include "base/memory.h"
#include "base/starts_with.h"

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
  return *at == '<' && at[-1] == ':' && !starts_with(at, "<impl ") && !starts_with(at, "<init>") &&
         !starts_with(at, "<clinit>");
}

/* A list stays if its brackets are at most `small_bytes` apart. */
static void elide(const char *name, unsigned levels, size_t small_bytes, struct buffer *out) {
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
        (size_t)(end - at) > small_bytes) {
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

void short_name_write(const char *name, unsigned levels, struct buffer *out) {
  elide(name, levels, sizeof SHORT_NAME_GAP, out);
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

/* A text for each full name. Here, as in `fulls`, a profile serves as a table of strings. */
struct choices {
  struct profile *texts;
  string_id *chosen; /* by full name */
  uint32_t *users;   /* by text: how many full names have it */
};

/* An outline is a short name without even its small lists. scale(int) and scale(double) share one,
 * so both keep their parameters, though scale(int) and scale(...) would be different names. */
struct shortening {
  struct profile *fulls;
  struct choices shorts, outlines;
  struct buffer text;
  bool has_failed;
};

static bool choices_create(struct choices *choices, size_t count) {
  choices->texts = profile_create();
  choices->chosen = memory_alloc(count * sizeof *choices->chosen);
  return choices->texts != NULL && choices->chosen != NULL;
}

static void choices_free(struct choices *choices) {
  profile_free(choices->texts);
  memory_free(choices->chosen);
  memory_free(choices->users);
}

static bool is_shared(const struct choices *choices, string_id full) {
  return choices->users[choices->chosen[full]] > 1;
}

static void choose(struct shortening *shortening, struct choices *choices, string_id full) {
  const struct buffer *text = &shortening->text;
  const int id =
      text->failed ? -ENOMEM : profile_add_text(choices->texts, (char *)text->data, text->size);
  shortening->has_failed |= id < 0;
  choices->chosen[full] = id < 0 ? 0 : (string_id)id;
}

static void count_users(struct shortening *shortening, struct choices *choices) {
  memory_free(choices->users);
  choices->users = memory_alloc(choices->texts->strings.count * sizeof *choices->users);
  shortening->has_failed |= choices->users == NULL;
  for (size_t i = 1; i < shortening->fulls->strings.count && choices->users != NULL; i++)
    choices->users[choices->chosen[i]]++;
}

static void open_levels(struct shortening *shortening, string_id full, unsigned levels) {
  struct buffer *text = &shortening->text;
  short_name_write(profile_string(shortening->fulls, full), levels, text);
  if (levels > 0 && text->size > ROOMY_BYTES)
    return;
  choose(shortening, &shortening->shorts, full);
  text->size = 0;
  elide(profile_string(shortening->fulls, full), levels, 0, text);
  choose(shortening, &shortening->outlines, full);
}

static void make_unique(struct shortening *shortening, string_id full, bool by_tag) {
  const char *name = profile_string(shortening->fulls, full);
  if (by_tag) {
    char tag[SHORT_NAME_TAG_SIZE];
    short_name_tag(name, tag);
    short_name_write(name, 0, &shortening->text);
    buffer_puts(&shortening->text, tag);
  } else {
    buffer_puts(&shortening->text, name);
  }
  choose(shortening, &shortening->shorts, full);
}

/* The rounds after the levels give a tag, and then the full name, to whatever is still shared. */
static void shorten_shared(struct shortening *shortening, unsigned round) {
  for (string_id i = 1; i < shortening->fulls->strings.count && !shortening->has_failed; i++) {
    const bool clashes = round == 0 || is_shared(&shortening->shorts, i);
    shortening->text.size = 0;
    if (round <= SHORT_NAME_MOST_LEVELS && (clashes || is_shared(&shortening->outlines, i)))
      open_levels(shortening, i, round);
    else if (clashes)
      make_unique(shortening, i, round == SHORT_NAME_MOST_LEVELS + 1);
  }
  count_users(shortening, &shortening->shorts);
  count_users(shortening, &shortening->outlines);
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
    const int name = profile_add_string(
        profile, profile_string(shortening->shorts.texts, shortening->shorts.chosen[full]));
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
  struct shortening shortening = {.fulls = profile_create()};
  shortening.has_failed = shortening.fulls == NULL || list_names(profile, shortening.fulls) < 0 ||
                          list_names(other, shortening.fulls) < 0 ||
                          !choices_create(&shortening.shorts, shortening.fulls->strings.count) ||
                          !choices_create(&shortening.outlines, shortening.fulls->strings.count);
  for (unsigned round = 0; round <= SHORT_NAME_MOST_LEVELS + 2 && !shortening.has_failed; round++)
    shorten_shared(&shortening, round);
  const int result = shortening.has_failed ? -ENOMEM
                                           : rename_functions(profile, &shortening)
                                                 ?: rename_functions(other, &shortening);
  profile_free(shortening.fulls);
  choices_free(&shortening.shorts);
  choices_free(&shortening.outlines);
  buffer_free(&shortening.text);
  return result;
}
