#include "symbol/lines_answer.h"

#include "base/memory.h"
#include "symbol/demangle.h"
#include "symbol/symbolizer.h"

#include <errno.h>
#include <string.h>

enum { CHAIN_MAX = 1024, TEXT_MAX_BYTES = 64 << 10 };

struct span {
  const char *text;
  size_t size;
};

struct call_site {
  struct span name, file;
  uint64_t line, column, start_line;
};

struct answer {
  struct span rest;
  uint64_t address;
  ARRAY(struct call_site) chain; /* of the current reply, innermost first */
  ARRAY(struct line) lines;
  struct buffer name, shown;
};

static bool take_text(struct span *rest, char ending, struct span *out) {
  size_t size = 0;
  while (size < rest->size && rest->text[size] != ending && (uint8_t)rest->text[size] >= ' ')
    size++;
  if (size == rest->size || rest->text[size] != ending || size > TEXT_MAX_BYTES)
    return false;
  *out = (struct span){rest->text, size};
  *rest = (struct span){rest->text + size + 1, rest->size - size - 1};
  return true;
}

static bool take_number(struct span *rest, char ending, unsigned base, uint64_t *out) {
  static const char digits[] = "0123456789abcdef";
  struct span word;
  if (!take_text(rest, ending, &word) || word.size == 0)
    return false;
  *out = 0;
  const bool has_prefix = base == 16 && word.size > 2 && memcmp(word.text, "0x", 2) == 0;
  for (size_t i = has_prefix ? 2 : 0; i < word.size; i++) {
    const char *digit = memchr(digits, word.text[i], base);
    if (digit == NULL || __builtin_mul_overflow(*out, base, out) ||
        __builtin_add_overflow(*out, digit - digits, out))
      return false;
  }
  return true;
}

/* Returns 1, or 0 if no whole reply follows, or -ENOMEM. */
static int take_reply(struct answer *answer) {
  struct span *rest = &answer->rest;
  uint64_t count;
  if (!take_number(rest, ' ', 16, &answer->address) || !take_number(rest, '\n', 10, &count) ||
      count > CHAIN_MAX)
    return 0;
  answer->chain.count = 0;
  if (!ARRAY_RESERVE(&answer->chain, count) || !ARRAY_RESERVE(&answer->lines, count))
    return -ENOMEM;
  while (answer->chain.count < count) {
    struct call_site *site = &answer->chain.items[answer->chain.count++];
    if (!take_text(rest, '\t', &site->name) || !take_text(rest, '\t', &site->file) ||
        !take_number(rest, '\t', 10, &site->line) || !take_number(rest, '\t', 10, &site->column) ||
        !take_number(rest, '\n', 10, &site->start_line))
      return 0;
  }
  return 1;
}

static uint32_t position_of(uint64_t number) { return number <= UINT32_MAX ? (uint32_t)number : 0; }

/* Adds the function of one frame. `known` is the function that ELF gave for this place in the
 * chain, or NULL. Its name is kept, since callers use that name, and so do addresses without DWARF.
 */
static int function_add(struct answer *answer, const struct call_site *site,
                        const struct function *known, struct profile *profile) {
  const int file = profile_add_text(profile, site->file.text, site->file.size);
  if (file < 0)
    return file;
  const uint32_t start_line = position_of(site->start_line);
  if (known != NULL &&
      (site->name.size == 0 || !symbolizer_is_placeholder(profile_string(profile, known->name))))
    return profile_add_function(profile, &(struct function){known->name, known->system_name,
                                                            (string_id)file, start_line, 0});
  answer->name.size = 0;
  if (site->name.size > 0)
    buffer_append(&answer->name, site->name.text, site->name.size);
  else
    buffer_puts(&answer->name, "[inlined]");
  const char *name = buffer_terminate(&answer->name);
  if (name == NULL)
    return -ENOMEM;
  return demangle_add_function(profile, name, profile_string(profile, (string_id)file), start_line,
                               &answer->shown);
}

/* A function may be inlined into itself, and has its ELF name there too. */
static bool site_is_same_function(const struct call_site *site, const struct call_site *other) {
  return site == other || (site->name.size > 0 && site->name.size == other->name.size &&
                           site->start_line == other->start_line &&
                           memcmp(site->name.text, other->name.text, site->name.size) == 0);
}

static int location_apply(struct answer *answer, uint32_t index, struct profile *profile) {
  const struct location location = profile->locations.items[index];
  const size_t count = answer->chain.count;
  if (count == 0 || location.line_count == 0)
    return 0;
  const struct function outermost = *profile_function(profile, &location, location.line_count - 1);
  for (size_t i = 0; i < count; i++) {
    const struct call_site *site = &answer->chain.items[i];
    const bool is_holder = site_is_same_function(site, &answer->chain.items[count - 1]);
    const int function = function_add(answer, site, is_holder ? &outermost : NULL, profile);
    if (function < 0)
      return function;
    answer->lines.items[i] =
        (struct line){(uint32_t)function, position_of(site->line), position_of(site->column)};
  }
  const int result = profile_set_lines(profile, index, answer->lines.items, count);
  if (result == 0) {
    struct mapping *mapping = &profile->mappings.items[location.mapping];
    mapping->has_filenames = mapping->has_line_numbers = mapping->has_inline_frames = true;
  }
  return result;
}

int lines_answer_apply(const char *text, size_t size, const struct lines_question *questions,
                       size_t question_count, struct profile *profile) {
  struct answer answer = {.rest = {text, size}};
  int result = 0;
  while (result >= 0 && (result = take_reply(&answer)) > 0) {
    for (size_t i = array_count_below(questions, question_count, sizeof *questions, answer.address);
         result >= 0 && i < question_count && questions[i].address == answer.address; i++)
      result = location_apply(&answer, questions[i].location, profile);
  }
  memory_free(answer.chain.items);
  memory_free(answer.lines.items);
  buffer_free(&answer.name);
  buffer_free(&answer.shown);
  return result < 0 ? -ENOMEM : 0;
}
