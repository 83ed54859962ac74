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

/* Loads one process's file. Returns NULL, with a warning, if it cannot be read. */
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

static uint32_t type_shown(const struct harvest *harvest, const struct profile *profile) {
  const int type =
      harvest->type != NULL ? profile_find_type(profile, harvest->type, NULL) : -ENOENT;
  return type >= 0 ? (uint32_t)type : profile->default_type;
}

int64_t harvest_total(const struct harvest *harvest, const char *type) {
  const int index = profile_find_type(harvest->profile, type, NULL);
  return index >= 0 ? profile_total(harvest->profile, (uint32_t)index) : 0;
}

static const char *program_of(const struct profile *profile) {
  if (profile->mappings.count == 0)
    return FRAME_UNKNOWN;
  return basename(profile_string(profile, profile->mappings.items[0].path));
}

static int compare_processes(const void *left, const void *right, void *context) {
  (void)context;
  const struct process *a = left, *b = right;
  return COMPARE(b->weight, a->weight) ?: strcmp(a->file, b->file);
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
    process.weight = profile_total(profile, type_shown(harvest, profile));
    profile_free(profile);
    if (!ARRAY_PUSH(&harvest->processes, process))
      return false;
  }
  array_sort(harvest->processes.items, harvest->processes.count, sizeof(struct process),
             compare_processes, NULL);
  return true;
}

/* A process that was killed left a checkpoint, which states no quality. Its samples stand in. */
static struct quality quality_of(const struct profile *profile) {
  struct quality quality = quality_read(profile);
  if (quality.clock[0] == '\0') {
    quality.samples = profile_total(profile, 0);
    quality.covered_ns = quality.counted_ns = profile_total(profile, profile->default_type);
  }
  return quality;
}

static int merge_process(struct harvest *harvest, DIR *folder, const struct process *process,
                         struct error *error) {
  struct profile *part = load(folder, process->file);
  if (part == NULL)
    return 0;
  char pid[24];
  (void)snprintf(pid, sizeof pid, "%ld", process->pid);
  const struct merge_label labels[] = {{"process", process->name}, {"pid", pid}};
  const struct merge_options options = {.labels = labels, .label_count = COUNT_OF(labels)};
  const struct quality quality = quality_of(part);
  quality_add(&harvest->quality, &quality);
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
  if (result >= 0 && harvest->quality.clock[0] != '\0' &&
      quality_replace(harvest->profile, &harvest->quality) < 0)
    result = error_no_memory(error);
  return result;
}

void harvest_free(struct harvest *harvest) {
  profile_free(harvest->profile);
  memory_free(harvest->processes.items);
  *harvest = (struct harvest){0};
}
