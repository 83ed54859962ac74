#include "collect/tree/harvest.h"

#include "base/memory.h"
#include "profile/merge.h"
#include "profile/timeline.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* The same mapping with its texts in another profile. False without memory. */
static bool carry(struct mapping *mapping, const struct profile *from, struct profile *into) {
  const int path = profile_add_string(into, profile_string(from, mapping->path));
  const int build_id = profile_add_string(into, profile_string(from, mapping->build_id));
  mapping->path = path < 0 ? 0 : (string_id)path;
  mapping->build_id = build_id < 0 ? 0 : (string_id)build_id;
  return path >= 0 && build_id >= 0;
}

struct process_labels {
  struct merge_label items[3];
  size_t count;
  char pid[16];
};

static void list_labels(const struct process *process, struct process_labels *labels) {
  (void)snprintf(labels->pid, sizeof labels->pid, "%d", process->pid);
  labels->count = 0;
  labels->items[labels->count++] = (struct merge_label){PROFILE_LABEL_PROCESS, process->name};
  if (process->pid != 0)
    labels->items[labels->count++] = (struct merge_label){PROFILE_LABEL_PID, labels->pid};
  if (process->command_line != NULL && process->command_line[0] != '\0')
    labels->items[labels->count++] =
        (struct merge_label){PROFILE_LABEL_COMMAND, process->command_line};
}

void harvest_add(struct harvest *harvest, struct process *process, const struct profile *part) {
  struct process_labels labels;
  list_labels(process, &labels);
  const struct merge_options options = {.labels = labels.items, .label_count = labels.count};
  harvest_check(harvest, profile_merge(harvest->profile, part, &options, NULL));
  add_saturating(&process->weight, profile_total(part, harvest->type));
  if (process->weight > harvest->most_weight && part->mappings.count > 0) {
    harvest->most_weight = process->weight;
    harvest->program = part->mappings.items[0];
    harvest_check(harvest, carry(&harvest->program, part, harvest->profile) ? 0 : -ENOMEM);
  }
}

static int add_label_set(struct profile *profile, const struct process *process) {
  struct process_labels texts;
  struct label labels[COUNT_OF(texts.items)];
  list_labels(process, &texts);
  for (size_t i = 0; i < texts.count; i++) {
    const int key = profile_add_string(profile, texts.items[i].key);
    const int text = profile_add_string(profile, texts.items[i].text);
    if (key < 0 || text < 0)
      return -ENOMEM;
    labels[i] = (struct label){.key = (string_id)key, .text = (string_id)text};
  }
  return profile_add_label_set(profile, labels, texts.count);
}

int harvest_add_frame(struct harvest *harvest, struct process *process, const char *frame,
                      int64_t count, int64_t weight_ns) {
  if (weight_ns <= 0)
    return -ENOENT;
  struct profile *profile = harvest->profile;
  const int location = profile_add_named_location(profile, frame);
  const int label_set = location >= 0 ? add_label_set(profile, process) : location;
  const int sample = label_set < 0
                         ? label_set
                         : profile_add_sample(profile, &(uint32_t){(uint32_t)location}, 1,
                                              (uint32_t)label_set, (int64_t[]){count, weight_ns});
  harvest_check(harvest, sample);
  add_saturating(&process->weight, weight_ns);
  return sample;
}

void harvest_list(struct harvest *harvest, const struct process *process, size_t count) {
  struct process entry = *process;
  entry.count = count;
  if (entry.weight > 0)
    harvest_check(harvest, ARRAY_PUSH(&harvest->processes, entry) ? 0 : -ENOMEM);
}

static int compare_processes(const void *left, const void *right, void *context) {
  (void)context;
  const struct process *a = left, *b = right;
  return COMPARE(b->weight, a->weight) ?: COMPARE(a->pid, b->pid);
}

static int compare_names(const void *left, const void *right, void *context) {
  (void)context;
  return strcmp(((const struct process *)left)->name, ((const struct process *)right)->name);
}

static void join_names(struct harvest *harvest) {
  struct process *items = harvest->processes.items;
  size_t kept = 0;
  array_sort(items, harvest->processes.count, sizeof *items, compare_names, NULL);
  for (size_t i = 0; i < harvest->processes.count; i++) {
    if (kept == 0 || strcmp(items[kept - 1].name, items[i].name) != 0) {
      items[kept++] = items[i];
    } else {
      add_saturating(&items[kept - 1].weight, items[i].weight);
      items[kept - 1].count += items[i].count;
    }
  }
  harvest->processes.count = kept;
}

/* A profile's tables cannot be reordered, so it is merged into one that has only this mapping. */
static bool put_program_first(struct harvest *harvest) {
  struct profile *old = harvest->profile;
  struct mapping program = harvest->program;
  if (harvest->most_weight == 0 || old->mappings.items[0].path == program.path)
    return true;
  struct profile *profile = profile_create();
  if (profile == NULL || !carry(&program, old, profile) ||
      profile_add_mapping(profile, &program) < 0 || profile_merge(profile, old, NULL, NULL) < 0) {
    profile_free(profile);
    return false;
  }
  profile_free(old);
  harvest->profile = profile;
  return true;
}

int harvest_complete(struct harvest *harvest, struct error *error) {
  join_names(harvest);
  array_sort(harvest->processes.items, harvest->processes.count, sizeof(struct process),
             compare_processes, NULL);
  timeline_drop_repeated_spans(harvest->profile);
  if (harvest->failure < 0)
    profile_add_comment(harvest->profile, "samples or names are left out: %s",
                        harvest->failure == -ENOMEM ? "memory ran out"
                        : harvest->failure == -E2BIG
                            ? "the profile reached its largest size"
                            : "a process sent records that contradict each other");
  if (!put_program_first(harvest) || (harvest->quality.clock[0] != '\0' &&
                                      quality_replace(harvest->profile, &harvest->quality) < 0))
    return error_no_memory(error);
  harvest->profile->default_type = harvest->type;
  return 0;
}

void harvest_free(struct harvest *harvest) {
  profile_free(harvest->profile);
  memory_free(harvest->processes.items);
  *harvest = (struct harvest){.profile = NULL};
}

int64_t harvest_total(const struct harvest *harvest, const char *type) {
  const int index = profile_find_type(harvest->profile, type, NULL);
  return index >= 0 ? profile_total(harvest->profile, (uint32_t)index) : 0;
}
