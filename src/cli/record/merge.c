/* Each file is read twice, to weigh it and to merge it, so that only one is in memory at a time. */
#include "cli/record/merge.h"

#include "base/memory.h"
#include "cli/command.h"
#include "format/load.h"
#include "profile/merge.h"
#include "report/frame.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NULL, with a warning, if it cannot be read. */
static struct profile *load(DIR *folder, const char *file) {
  struct profile *profile = NULL;
  struct error error;
  const int fd = openat(dirfd(folder), file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  const int result = fd >= 0 ? load_descriptor(file, fd, NULL, &profile, &error)
                             : error_system(&error, errno, "cannot open %s", file);
  if (fd >= 0)
    close(fd);
  if (result == 0)
    return profile;
  command_warn("a process is left out: %s", error.text);
  return NULL;
}

static int64_t total_of(const struct profile *profile, uint32_t type) {
  int64_t total = 0;
  for (size_t i = 0; i < profile->samples.count; i++)
    add_saturating(&total, profile_values(profile, i)[type]);
  return total;
}

/* Its index, or -1. */
static int type_find(const struct profile *profile, const char *name) {
  for (uint32_t i = 0; name != NULL && i < profile->type_count; i++)
    if (strcmp(profile_string(profile, profile->types[i].type), name) == 0)
      return (int)i;
  return -1;
}

static uint32_t type_shown(const struct harvest *harvest, const struct profile *profile) {
  const int type = type_find(profile, harvest->type);
  return type >= 0 ? (uint32_t)type : profile->default_type;
}

int64_t harvest_total(const struct harvest *harvest, const char *type) {
  const int index = type_find(harvest->profile, type);
  return index >= 0 ? total_of(harvest->profile, (uint32_t)index) : 0;
}

static const char *program_of(const struct profile *profile) {
  if (profile->mappings.count == 0)
    return FRAME_UNKNOWN;
  return basename(profile_string(profile, profile->mappings.items[0].path));
}

static int compare_processes(const void *left, const void *right, void *context) {
  const struct process *a = left;
  const struct process *b = right;
  (void)context;
  return a->weight != b->weight ? (a->weight < b->weight ? 1 : -1) : strcmp(a->file, b->file);
}

static bool list_processes(struct harvest *harvest, DIR *folder, const char *kind) {
  const size_t length = strlen(kind);
  for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
    struct process process = {.pid = 0};
    if (strncmp(entry->d_name, kind, length) != 0 || entry->d_name[length] != '-' ||
        memccpy(process.file, entry->d_name, '\0', sizeof process.file) == NULL)
      continue;
    struct profile *profile = load(folder, process.file);
    if (profile == NULL)
      continue;
    (void)snprintf(process.name, sizeof process.name, "%s", program_of(profile));
    process.pid = strtol(process.file + length + 1, NULL, 10);
    process.weight = total_of(profile, type_shown(harvest, profile));
    profile_free(profile);
    if (!ARRAY_PUSH(&harvest->processes, process))
      return false;
  }
  array_sort(harvest->processes.items, harvest->processes.count, sizeof(struct process),
             compare_processes, NULL);
  return true;
}

static void add_quality(struct quality *sum, const struct profile *profile) {
  struct quality part = quality_read(profile);
  if (part.clock[0] == '\0') { /* a checkpoint, which has only its samples */
    part.samples = total_of(profile, 0);
    part.covered_ns = part.counted_ns = total_of(profile, profile->default_type);
  } else if (sum->clock[0] == '\0') {
    memcpy(sum->clock, part.clock, sizeof sum->clock);
    sum->asked_hz = part.asked_hz;
  }
  add_saturating(&sum->samples, part.samples);
  add_saturating(&sum->lost, part.lost);
  add_saturating(&sum->truncated, part.truncated);
  add_saturating(&sum->covered_ns, part.covered_ns);
  add_saturating(&sum->counted_ns, part.counted_ns);
  add_saturating(&sum->profiler_ns, part.profiler_ns);
}

/* This spoils the index of comments, so the profile is only to be read afterwards. */
static void drop_quality(struct profile *profile) {
  size_t kept = 0;
  for (size_t i = 0; i < profile->comments.count; i++)
    if (!quality_is_comment(profile_string(profile, profile->comments.items[i])))
      profile->comments.items[kept++] = profile->comments.items[i];
  profile->comments.count = kept;
}

static int merge_process(struct harvest *harvest, DIR *folder, const struct process *process,
                         struct error *error) {
  struct profile *part = load(folder, process->file);
  if (part == NULL)
    return 0;
  char pid[24];
  (void)snprintf(pid, sizeof pid, "%ld", process->pid);
  const struct merge_label labels[] = {{"process", process->name, 0}, {"pid", pid, 0}};
  const struct merge_options options = {.labels = labels, .label_count = COUNT_OF(labels)};
  add_quality(&harvest->quality, part);
  drop_quality(part);
  if (harvest->profile == NULL)
    harvest->profile = profile_create();
  const int result = harvest->profile != NULL
                         ? profile_merge(harvest->profile, part, &options, error)
                         : error_no_memory(error);
  profile_free(part);
  return result;
}

int harvest_gather(struct harvest *harvest, const char *folder, const char *kind,
                   struct error *error) {
  DIR *listing = opendir(folder);
  if (listing == NULL)
    return error_system(error, errno, "cannot read the processes' profiles in %s", folder);
  int result = list_processes(harvest, listing, kind) ? 0 : error_no_memory(error);
  for (size_t i = 0; result >= 0 && i < harvest->processes.count; i++)
    result = merge_process(harvest, listing, &harvest->processes.items[i], error);
  closedir(listing);
  if (harvest->profile != NULL)
    harvest->profile->default_type = type_shown(harvest, harvest->profile);

  struct quality *quality = &harvest->quality;
  if (quality->counted_ns > 0)
    quality->achieved_hz =
        (int64_t)((double)quality->samples * 1e9 / (double)quality->counted_ns + 0.5);
  if (result >= 0 && quality->clock[0] != '\0' && quality_write(harvest->profile, quality) < 0)
    result = error_no_memory(error);
  return result;
}

void harvest_free(struct harvest *harvest) {
  profile_free(harvest->profile);
  memory_free(harvest->processes.items);
  *harvest = (struct harvest){0};
}
