#include "cli/filter.h"

#include "base/memory.h"
#include "cli/time_filter.h"
#include "profile/merge.h"
#include "profile/timeline.h"
#include "report/frame.h"
#include "report/render.h"
#include "report/short_names.h"
#include "report/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void pattern_compile(struct pattern *pattern, const char *text) {
  const size_t length = strlen(text);
  const bool is_bracketed = text[0] == '[' && strcspn(text, "]") == length - 1;
  pattern->text = text;
  pattern->may_be_short = strstr(text, SHORT_NAME_GAP) != NULL;
  pattern->is_expression = strpbrk(text, "^$.[|(*+?{\\") != NULL && !is_bracketed &&
                           strstr(text, "()") == NULL && strstr(text, "++") == NULL &&
                           regcomp(&pattern->expression, text, REG_EXTENDED | REG_NOSUB) == 0;
}

/* Whether the text is a part of a short name that this function may have. */
static bool matches_short_name(const char *text, const char *name) {
  struct buffer shortened = {0};
  char tag[SHORT_NAME_TAG_SIZE];
  bool matches = false;
  short_name_tag(name, tag);
  for (unsigned levels = 0; levels <= SHORT_NAME_MOST_LEVELS && !matches; levels++) {
    shortened.size = 0;
    short_name_write(name, levels, &shortened);
    buffer_puts(&shortened, tag);
    matches = strstr(buffer_terminate(&shortened) ?: "", text) != NULL;
  }
  buffer_free(&shortened);
  return matches;
}

bool pattern_matches(const struct pattern *pattern, const char *name) {
  return strstr(name, pattern->text) != NULL ||
         (pattern->may_be_short && matches_short_name(pattern->text, name)) ||
         (pattern->is_expression && regexec(&pattern->expression, name, 0, NULL, 0) == 0);
}

void pattern_free(struct pattern *pattern) {
  if (pattern->is_expression)
    regfree(&pattern->expression);
}

static bool match_locations(const struct profile *profile, const struct pattern *pattern,
                            bool *matched) {
  struct buffer text = {0};
  for (size_t i = 0; i < profile->locations.count; i++) {
    const struct location *location = &profile->locations.items[i];
    for (uint32_t line = 0; !matched[i] && (line == 0 || line < location->line_count); line++) {
      const char *name = frame_name(profile, location, line, &text);
      matched[i] = name != NULL && pattern_matches(pattern, name);
    }
  }
  const bool ok = !text.failed;
  buffer_free(&text);
  return ok;
}

/* Drops from `wanted` the stacks that match none of the option's patterns if `keeps_matches`, and
 * otherwise those that match any. */
static bool filter_stacks(const struct arguments *arguments, const char *option, bool keeps_matches,
                          const struct profile *profile, bool *wanted) {
  if (option_value(arguments, option) == NULL)
    return true;
  bool *matched = memory_alloc(profile->locations.count + 1);
  bool ok = matched != NULL;
  size_t cursor = 0;
  for (const char *text; ok && (text = option_next(arguments, option, &cursor)) != NULL;) {
    struct pattern pattern;
    pattern_compile(&pattern, text);
    ok = match_locations(profile, &pattern, matched);
    pattern_free(&pattern);
  }
  for (size_t i = 0; ok && i < profile->samples.count; i++) {
    bool matches = false;
    for (uint32_t frame = 0; !matches && frame < profile->samples.items[i].depth; frame++)
      matches = matched[profile_frames(profile, i)[frame]];
    wanted[i] &= matches == keeps_matches;
  }
  memory_free(matched);
  return ok;
}

/* Drops from `wanted`, which is by label set, the threads that match no --thread. */
static bool filter_threads(const struct arguments *arguments, const struct profile *profile,
                           bool *wanted) {
  if (option_value(arguments, "thread") == NULL)
    return true;
  bool *matched = memory_alloc(profile->label_sets.count);
  if (matched == NULL)
    return false;
  size_t cursor = 0;
  for (const char *text; (text = option_next(arguments, "thread", &cursor)) != NULL;) {
    struct pattern pattern;
    pattern_compile(&pattern, text);
    for (uint32_t i = 0; i < profile->label_sets.count; i++) {
      const char *name = profile_label_text(profile, i, PROFILE_LABEL_THREAD);
      matched[i] |= name != NULL && pattern_matches(&pattern, name);
    }
    pattern_free(&pattern);
  }
  for (size_t i = 0; i < profile->label_sets.count; i++)
    wanted[i] &= matched[i];
  memory_free(matched);
  return true;
}

/* `demand` is KEY=VALUE, or KEY for any value. */
static bool label_meets(const struct profile *profile, const struct label *label,
                        const char *demand) {
  const char *key = profile_string(profile, label->key);
  const size_t length = strlen(key);
  if (strncmp(demand, key, length) != 0 || demand[length] != '=')
    return strcmp(demand, key) == 0;
  if (label->text != 0)
    return strcmp(demand + length + 1, profile_string(profile, label->text)) == 0;
  char number[24];
  (void)snprintf(number, sizeof number, "%" PRId64, label->number);
  return strcmp(demand + length + 1, number) == 0;
}

/* Whether a set of labels meets any --label with the same key as `demand`. Such options are
 * alternatives. */
static bool set_meets_key(const struct arguments *arguments, const struct profile *profile,
                          struct label_set set, const char *demand) {
  const size_t length = strcspn(demand, "=");
  size_t cursor = 0;
  for (const char *other; (other = option_next(arguments, "label", &cursor)) != NULL;) {
    if (strcspn(other, "=") != length || strncmp(other, demand, length) != 0)
      continue;
    for (uint32_t i = 0; i < set.count; i++)
      if (label_meets(profile, &profile->labels.items[set.first + i], other))
        return true;
  }
  return false;
}

/* Spans have only these labels, and are left alone by a filter on any other. */
static bool is_about_thread(const char *demand) {
  static const char *const keys[] = {PROFILE_LABEL_THREAD "=", PROFILE_LABEL_PROCESS "=",
                                     PROFILE_LABEL_PID "="};
  for (size_t i = 0; i < COUNT_OF(keys); i++)
    if (strncmp(demand, keys[i], strlen(keys[i])) == 0)
      return true;
  return false;
}

/* `wanted` is by label set. */
static void filter_labels(const struct arguments *arguments, bool of_threads,
                          const struct profile *profile, bool *wanted) {
  size_t cursor = 0;
  for (const char *demand; (demand = option_next(arguments, "label", &cursor)) != NULL;)
    if (is_about_thread(demand) == of_threads && !time_filter_takes_label(profile, demand))
      for (size_t i = 0; i < profile->label_sets.count; i++)
        wanted[i] &= set_meets_key(arguments, profile, profile->label_sets.items[i], demand);
}

static bool has_wanted_labels(const struct timed_span *span, const void *wanted) {
  return ((const bool *)wanted)[span->label_set];
}

/* Sets `wanted`, by sample, and drops the spans of other threads. */
static bool filter_sets(const struct arguments *arguments, struct profile *profile, bool *wanted) {
  bool *sets = memory_alloc(profile->label_sets.count);
  if (sets == NULL)
    return false;
  memset(sets, true, profile->label_sets.count);
  const bool ok = filter_threads(arguments, profile, sets);
  filter_labels(arguments, true, profile, sets);
  timeline_keep_spans(profile, has_wanted_labels, sets);
  filter_labels(arguments, false, profile, sets);
  for (size_t i = 0; i < profile->samples.count; i++)
    wanted[i] = sets[profile->samples.items[i].label_set];
  memory_free(sets);
  return ok;
}

static bool note_share(struct render_style before, struct profile *kept) {
  struct buffer text = {0};
  text_percent(&text, render_style_of(kept, false).total, before.total, 0);
  buffer_puts(&text, " of ");
  text_quantity(&text, before.total, before.unit, 0);
  const char *share = buffer_terminate(&text);
  const bool ok = share != NULL && profile_add_comment(kept, "filters: kept %s", share) >= 0;
  buffer_free(&text);
  return ok;
}

int filter_apply(const struct arguments *arguments, struct profile **profile) {
  if (option_value(arguments, "focus") == NULL && option_value(arguments, "ignore") == NULL &&
      option_value(arguments, "thread") == NULL && option_value(arguments, "label") == NULL &&
      !time_filter_is_given(arguments))
    return STATUS_OK;
  progress_show("Filtering");
  struct profile *whole = *profile;
  const struct render_style before = render_style_of(whole, false);
  bool has_cut;
  const int status = time_filter_apply(arguments, whole, &has_cut);
  if (status != STATUS_OK)
    return status;
  struct profile *kept = profile_create();
  bool *wanted = memory_alloc(whole->samples.count + 1);
  bool ok = kept != NULL && wanted != NULL && filter_sets(arguments, whole, wanted);
  for (size_t i = 0; ok && has_cut && i < whole->samples.count; i++)
    wanted[i] &= profile_has_value(whole, i);
  ok = ok && filter_stacks(arguments, "focus", true, whole, wanted) &&
       filter_stacks(arguments, "ignore", false, whole, wanted) &&
       profile_merge(kept, whole, &(struct merge_options){.wanted = wanted}, NULL) == 0 &&
       note_share(before, kept);
  if (ok && kept->samples.count == 0 && whole->samples.count > 0)
    command_warn("no sample passes the filters");
  *profile = ok ? kept : whole;
  profile_free(ok ? whole : kept);
  memory_free(wanted);
  return ok ? STATUS_OK : command_no_memory();
}
