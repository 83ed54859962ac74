/* Hides the frames that a pprof file asks to have hidden, as pprof does: the outermost function
 * that matches drop_frames and not keep_frames goes, with all that it called. Matches at the root
 * of a stack stay, so no stack is left empty.
 *
 * The patterns come from the file, and a few bytes can cost regcomp any time and memory. So a child
 * process does the matching, within limits. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/starts_with.h"
#include "cli/errand.h"
#include "cli/input.h"
#include "profile/merge.h"

#include <ctype.h>
#include <errno.h>
#include <regex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { MATCH_LIMIT_S = 10, MATCH_LIMIT_MB = 2048 };

struct verdicts {
  bool is_complete;
  bool is_dropped[]; /* by function */
};

struct matching {
  const struct profile *profile;
  struct load_pruning patterns;
  struct verdicts *verdicts;
};

/* Appends the character after a backslash of Go's syntax. False if POSIX has nothing like it. */
static bool put_escape(struct buffer *out, char c, bool is_in_class) {
  const int lower = tolower((unsigned char)c);
  const char *members = lower == 'd'   ? "0-9"
                        : lower == 'w' ? "[:alnum:]_"
                        : lower == 's' ? "[:space:]"
                                       : NULL;
  if (members != NULL && !is_in_class)
    buffer_printf(out, "[%s%s]", c == lower ? "" : "^", members);
  else if (members != NULL && c == lower)
    buffer_puts(out, members);
  else if (is_in_class && ispunct((unsigned char)c))
    buffer_printf(out, "[.%c.]", c);
  else if (!is_in_class && (ispunct((unsigned char)c) || c == ' ' || lower == 'b'))
    buffer_printf(out, "%s%c", strchr("<>`'", c) != NULL ? "" : "\\", c);
  else
    return false;
  return true;
}

/* Compiles a pattern in Go's syntax, which must match a whole name. */
static bool compile(regex_t *expression, const char *pattern) {
  const bool ignores_case = starts_with(pattern, "(?i)");
  struct buffer text = {0};
  bool is_in_class = false, ok = true;
  buffer_puts(&text, "^(");
  for (const char *at = pattern + (ignores_case ? strlen("(?i)") : 0); ok && *at != '\0'; at++) {
    const char *named_end = is_in_class && at[0] == '[' && at[1] == ':' ? strstr(at, ":]") : NULL;
    if (*at == '\\') {
      ok = put_escape(&text, *++at, is_in_class);
      if (!ok)
        break;
    } else if (named_end != NULL) {
      buffer_append(&text, at, (size_t)(named_end + 2 - at));
      at = named_end + 1;
    } else {
      buffer_putc(&text, *at);
      is_in_class = is_in_class ? *at != ']' : *at == '[';
      /* Neither what a group captures nor whether a repeat is lazy changes which names match. */
      if (!is_in_class && starts_with(at, "(?:"))
        at += 2;
      else if (!is_in_class && strchr("*+?}", *at) != NULL && at[1] == '?')
        at++;
    }
  }
  buffer_puts(&text, ")$");
  ok = ok && buffer_terminate(&text) != NULL &&
       regcomp(expression, (const char *)text.data,
               REG_EXTENDED | REG_NOSUB | (ignores_case ? REG_ICASE : 0)) == 0;
  buffer_free(&text);
  return ok;
}

/* The length of a function's name without its parameters. */
static size_t length_to_match(const char *name) {
  static const char *const kept[] = {"(anonymous namespace)", "operator()"};
  const char *at = name;
  while (*at != '\0') {
    size_t step = *at != '(';
    for (size_t i = 0; i < COUNT_OF(kept); i++)
      if (strncmp(at, kept[i], strlen(kept[i])) == 0)
        step = strlen(kept[i]);
    if (step == 0)
      break;
    at += step;
  }
  return (size_t)(at - name);
}

/* The child's end frees what this allocates. */
static void match_functions(void *context) {
  const struct matching *matching = context;
  const struct profile *profile = matching->profile;
  const rlim_t most = (rlim_t)MATCH_LIMIT_MB << 20;
  setrlimit(RLIMIT_DATA, &(struct rlimit){most, most});
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  const bool has_keep = matching->patterns.keep_frames != 0;
  regex_t drop, keep;
  if (!compile(&drop, profile_string(profile, matching->patterns.drop_frames)) ||
      (has_keep && !compile(&keep, profile_string(profile, matching->patterns.keep_frames))))
    return;
  struct buffer text = {0};
  for (size_t i = 0; i < profile->functions.count; i++) {
    const char *name = profile_function_name(profile, &profile->functions.items[i]);
    name += name[0] == '.'; /* as functions are named on 64-bit PowerPC */
    text.size = 0;
    buffer_append(&text, name, length_to_match(name));
    const char *simple = buffer_terminate(&text);
    if (simple == NULL)
      return;
    matching->verdicts->is_dropped[i] = name[0] != '\0' &&
                                        regexec(&drop, simple, 0, NULL, 0) == 0 &&
                                        (!has_keep || regexec(&keep, simple, 0, NULL, 0) != 0);
  }
  matching->verdicts->is_complete = true;
}

/* How many of a location's lines go, counted from the innermost. */
static uint32_t lines_dropped(const struct profile *profile, uint32_t index,
                              const bool *is_dropped) {
  const struct location *location = &profile->locations.items[index];
  uint32_t count = location->line_count;
  while (count > 0 && !is_dropped[profile_line(profile, location, count - 1)->function])
    count--;
  return count;
}

/* The location without its first `dropped` lines, or a negative errno value. */
static int location_shorten(struct profile *profile, uint32_t index, uint32_t dropped) {
  const struct location location = profile->locations.items[index];
  const uint32_t count = location.line_count - dropped;
  struct line *lines = memory_alloc(count * sizeof *lines);
  if (lines == NULL)
    return -ENOMEM;
  memcpy(lines, profile_line(profile, &location, dropped), count * sizeof *lines);
  const int result =
      profile_add_distinct_location(profile, location.mapping, location.address, lines, count);
  memory_free(lines);
  return result;
}

/* What becomes of a location, if it is the outermost one that has a dropped function. */
struct cut {
  bool is_cut, goes_whole;
  uint32_t shortened;
};

/* Dropped frames at the root stay. From the next one on, all goes. */
static size_t stack_prune(const struct profile *profile, size_t sample, uint32_t *frames,
                          size_t depth, void *context) {
  const struct cut *cuts = context;
  size_t next = depth;
  (void)profile, (void)sample;
  while (next > 0 && cuts[frames[next - 1]].is_cut)
    next--;
  while (next > 0 && !cuts[frames[next - 1]].is_cut)
    next--;
  if (next == 0)
    return depth;
  const struct cut cut = cuts[frames[next - 1]];
  if (!cut.goes_whole)
    frames[--next] = cut.shortened;
  memmove(frames, frames + next, (depth - next) * sizeof *frames);
  return depth - next;
}

static int samples_prune(struct profile **profile, const bool *is_dropped) {
  const size_t count = (*profile)->locations.count;
  struct cut *cuts = memory_alloc(count * sizeof *cuts);
  int result = cuts != NULL ? 0 : -ENOMEM;
  for (uint32_t i = 0; result >= 0 && i < count; i++) {
    const uint32_t dropped = lines_dropped(*profile, i, is_dropped);
    cuts[i] = (struct cut){dropped > 0, dropped == (*profile)->locations.items[i].line_count, 0};
    if (cuts[i].is_cut && !cuts[i].goes_whole)
      result = location_shorten(*profile, i, dropped);
    cuts[i].shortened = (uint32_t)result;
  }
  if (result >= 0)
    result = profile_restack(profile, stack_prune, cuts);
  memory_free(cuts);
  return result >= 0 ? STATUS_OK : command_no_memory();
}

int prune_apply(struct load_pruning patterns, struct profile **profile) {
  if (patterns.drop_frames == 0)
    return STATUS_OK;
  const size_t size = sizeof(struct verdicts) + (*profile)->functions.count;
  struct matching matching = {*profile, patterns, errand_share(size)};
  if (matching.verdicts == NULL)
    return command_no_memory();
  progress_end();
  const int result = errand_run(
      &(struct errand){.work = match_functions,
                       .context = &matching,
                       .deadline_ns = clock_read_ns(CLOCK_MONOTONIC) + MATCH_LIMIT_S * NS_PER_S});
  int status = STATUS_OK;
  if (matching.verdicts->is_complete)
    status = samples_prune(profile, matching.verdicts->is_dropped);
  else
    command_warn("all frames are shown, as the profile's drop_frames or keep_frames %s",
                 result == 0 ? "is not a pattern that can be read"
                             : "could not be matched in the "
                               "time and memory allowed");
  munmap(matching.verdicts, size);
  return status;
}
