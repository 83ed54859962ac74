#include "sink/pyroscope/conform.h"

#include "base/utf8.h"
#include "sink/pyroscope/server_limits.h"

#include <errno.h>
#include <string.h>

struct conformer {
  struct profile *profile;
  const struct target *target;
  struct error *notice;
  struct buffer text;
  bool has_failed; /* memory ran out */
};

/* Interns conformer->text, cut to whole characters within `max_bytes`, and empties it. */
static string_id text_take(struct conformer *conformer, size_t max_bytes) {
  const char *text = buffer_terminate(&conformer->text);
  conformer->text.size = 0;
  size_t length = text != NULL ? strlen(text) : 0;
  if (length > max_bytes) {
    error_set(conformer->notice, 0,
              "labels are pushed shortened: the server takes names of %d bytes and values of %d",
              SERVER_MAX_NAME_BYTES, SERVER_MAX_VALUE_BYTES);
    for (length = max_bytes; ((unsigned char)text[length] & 0xc0) == 0x80;)
      length--;
  }
  const int id = text != NULL ? profile_add_text(conformer->profile, text, length) : -ENOMEM;
  conformer->has_failed |= id < 0;
  return id < 0 ? 0 : (string_id)id;
}

static string_id name_clean(struct conformer *conformer, string_id name) {
  target_clean_name(profile_string(conformer->profile, name), &conformer->text);
  return text_take(conformer, SERVER_MAX_NAME_BYTES);
}

/* The period's type is a part of the name under which the server files a profile. It knows blocking
 * profiles only with the period type contentions/count. Our values are scaled up already, so the
 * period is 1. */
static void types_conform(struct conformer *conformer) {
  struct profile *profile = conformer->profile;
  if (profile_find_type(profile, "contentions", NULL) >= 0 ||
      profile_find_type(profile, "delay", NULL) >= 0)
    conformer->has_failed |= profile_set_period(profile, "contentions", "count", 1) < 0;
  if (profile->period_type.type != 0)
    profile->period_type.type = name_clean(conformer, profile->period_type.type);
  for (uint32_t i = 0; i < profile->type_count; i++)
    profile->types[i].type = name_clean(conformer, profile->types[i].type);
}

static struct label label_clean(struct conformer *conformer, struct label label) {
  const struct profile *profile = conformer->profile;
  char name[SERVER_MAX_NAME_BYTES + 1];
  stpcpy(name, profile_string(profile, name_clean(conformer, label.key)));
  target_avoid_name(conformer->target, name);
  buffer_puts(&conformer->text, name);
  const string_id key = text_take(conformer, SERVER_MAX_NAME_BYTES);
  utf8_append(&conformer->text, profile_string(profile, label.text));
  return (struct label){.key = key, .text = text_take(conformer, SERVER_MAX_VALUE_BYTES)};
}

static bool name_is_ours(const char *name) {
  static const char *const ours[] = {PROFILE_LABEL_THREAD, PROFILE_LABEL_STATE, "kind",
                                     PROFILE_LABEL_PROCESS, PROFILE_LABEL_PID};
  for (size_t i = 0; i < sizeof ours / sizeof *ours; i++)
    if (strcmp(name, ours[i]) == 0)
      return true;
  return false;
}

/* Our own labels come first and the rest by name, so that each window keeps the same ones. */
static int label_compare(const void *a, const void *b, void *profile) {
  const char *a_name = profile_string(profile, ((const struct label *)a)->key);
  const char *b_name = profile_string(profile, ((const struct label *)b)->key);
  return (name_is_ours(b_name) - name_is_ours(a_name)) ?: strcmp(a_name, b_name);
}

static bool labels_have(const struct profile *profile, const struct label *labels, size_t count,
                        const char *name) {
  for (size_t i = 0; i < count; i++)
    if (target_names_match(profile_string(profile, labels[i].key), name))
      return true;
  return false;
}

/* The server makes a series of each set of text labels, and ignores numeric ones. A command line
 * may hold secrets. */
static void label_set_conform(struct conformer *conformer, struct label_set *set) {
  struct profile *profile = conformer->profile;
  struct label *labels = profile->labels.items + set->first;
  uint32_t count = 0;
  for (uint32_t i = 0; i < set->count; i++)
    if (labels[i].text != 0 &&
        strcmp(profile_string(profile, labels[i].key), PROFILE_LABEL_COMMAND) != 0)
      labels[count++] = label_clean(conformer, labels[i]);
  array_sort(labels, count, sizeof *labels, label_compare, profile);
  const size_t room = target_label_room(conformer->target);
  set->count = 0;
  for (uint32_t i = 0; i < count; i++) {
    const char *name = profile_string(profile, labels[i].key);
    if (labels_have(profile, labels, set->count, name)) {
      error_set(conformer->notice, 0,
                "a second label named '%s' is not pushed: the server takes each name once", name);
    } else if (set->count < room) {
      labels[set->count++] = labels[i];
    } else {
      error_set(conformer->notice, 0,
                "labels from '%s' on are not pushed: the server's limit of %d leaves room for %zu "
                "on a sample",
                name, SERVER_MAX_LABELS, room);
      break;
    }
  }
}

bool conform_cut_stack(struct profile *profile, size_t sample, uint32_t depth) {
  const int root = profile_add_named_location(profile, PROFILE_FRAME_TRUNCATED);
  if (root < 0)
    return false;
  profile->samples.items[sample].depth = depth;
  profile->frames.items[profile->samples.items[sample].first_frame + depth - 1] = (uint32_t)root;
  return true;
}

bool conform_profile(struct profile *profile, const struct target *target, struct error *notice) {
  struct conformer conformer = {.profile = profile, .target = target, .notice = notice};
  types_conform(&conformer);
  /* The server has no binaries, so it is to keep the names that it is sent, placeholders too. */
  for (size_t i = 0; i < profile->mappings.count && profile->functions.count > 0; i++)
    profile->mappings.items[i].has_functions = true;
  for (size_t i = 1; i < profile->label_sets.count && !conformer.has_failed; i++)
    label_set_conform(&conformer, &profile->label_sets.items[i]);
  for (size_t i = 0; i < profile->samples.count && !conformer.has_failed; i++)
    if (profile->samples.items[i].depth > SERVER_MAX_FRAMES)
      conformer.has_failed = !conform_cut_stack(profile, i, SERVER_MAX_FRAMES);
  buffer_free(&conformer.text);
  return !conformer.has_failed;
}
