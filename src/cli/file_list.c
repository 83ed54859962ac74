#include "cli/file_list.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/starts_with.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

static int64_t start_ms(const struct window_name *name) { return name->start_ns / NS_PER_MS; }
static int64_t end_ms(const struct window_name *name) { return start_ms(name) + name->length_ms; }

static bool is_in_range(const struct window_choice *choice, const struct window_name *name) {
  const struct time_range bounds = range_bounds(&choice->range);
  return end_ms(name) >= bounds.begin_ns / NS_PER_MS && name->start_ns < bounds.end_ns;
}

/* The kind of window that has this sample type, or KIND_COUNT if none has. */
static enum kind kind_of_type(const char *type, const bool has_kind[KIND_COUNT]) {
  static const struct {
    const char *prefix;
    enum kind kind;
  } types[] = {{"cpu", KIND_CPU},     {"wall", KIND_WALL},
               {"alloc_", KIND_HEAP}, {"inuse_", KIND_HEAP},
               {"peak_", KIND_HEAP},  {"contentions", KIND_BLOCK},
               {"delay", KIND_BLOCK}, {"threadcreate", KIND_THREADCREATE}};
  if (type == NULL || starts_with(type, "samples"))
    return has_kind[KIND_WALL] && !has_kind[KIND_CPU] ? KIND_WALL : KIND_CPU;
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (strncmp(type, types[i].prefix, strlen(types[i].prefix)) == 0)
      return types[i].kind;
  return KIND_COUNT;
}

static int compare_paths(const void *a, const void *b, void *unused) {
  (void)unused;
  return strcmp(((const struct input_file *)a)->path, ((const struct input_file *)b)->path);
}

static int list_folder(const char *path, struct file_list *list, bool has_kind[KIND_COUNT]) {
  DIR *folder = opendir(path);
  if (folder == NULL)
    return command_fail("cannot read the folder %s: %s", path, strerror(errno));
  int status = STATUS_OK;
  for (const struct dirent *entry; status == STATUS_OK && (entry = readdir(folder)) != NULL;) {
    struct input_file file = {.is_window = true, .is_listed = true};
    if (!window_name_parse(entry->d_name, &file.name))
      continue;
    has_kind[file.name.kind] = true;
    file.path = arena_printf(&list->paths, "%s/%s", path, entry->d_name);
    if (file.path == NULL || !ARRAY_PUSH(&list->files, file))
      status = command_no_memory();
  }
  closedir(folder);
  return status;
}

static int add_folder(const char *path, const struct window_choice *choice,
                      struct file_list *list) {
  bool has_kind[KIND_COUNT] = {false};
  const size_t first = list->files.count;
  const int status = list_folder(path, list, has_kind);
  const size_t end = list->files.count;
  if (status != STATUS_OK)
    return status;
  if (end == first)
    return command_fail("%s is a directory with no windows from CPUPROFILE_DIR: name files", path);
  const enum kind kind = kind_of_type(choice->type, has_kind);
  if (kind == KIND_COUNT)
    return command_fail("windows have no sample type '%s'; try cpu, wall, alloc_space, "
                        "inuse_space, peak_space, delay or threadcreate",
                        choice->type);
  if (!has_kind[kind])
    return command_fail("%s has no %s windows", path, kind_names[kind].name);
  struct input_file *files = list->files.items;
  list->files.count = first;
  for (size_t i = first; i < end; i++)
    if (files[i].name.kind == kind)
      files[list->files.count++] = files[i];
  array_sort(files + first, list->files.count - first, sizeof *files, compare_paths, NULL);
  return STATUS_OK;
}

static int add_operand(const char *path, const struct window_choice *choice,
                       struct file_list *list) {
  struct stat status;
  if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
    return add_folder(path, choice, list);
  struct input_file file = {.path = path};
  file.is_window = window_name_parse(basename(path), &file.name);
  return ARRAY_PUSH(&list->files, file) ? STATUS_OK : command_no_memory();
}

static uint64_t process_of(const struct window_name *name) {
  return (uint64_t)name->pid << 32 | name->token;
}

static int compare_in_process(const void *a, const void *b, void *unused) {
  (void)unused;
  const struct window_name *x = &(*(struct input_file *const *)a)->name;
  const struct window_name *y = &(*(struct input_file *const *)b)->name;
  return COMPARE(process_of(x), process_of(y)) ?: COMPARE(x->start_ns, y->start_ns);
}

/* Whether the process whose latest window is `name` was alive during the newest window of all. One
 * that wrote its last window was alive if the two overlap. Any other was alive unless its next
 * window is overdue, as when it was killed. */
static bool was_alive(const struct window_name *name, const struct window_name *newest) {
  if (name == newest)
    return true;
  return name->is_last ? end_ms(name) > start_ms(newest)
                       : end_ms(name) + name->length_ms * 3 / 2 >= end_ms(newest);
}

/* Sets is_past on each heap window but the latest of each live process. Memory in use adds up over
 * processes, but not over time. */
static int find_past_heaps(struct file_list *list) {
  struct input_file **heaps =
      (struct input_file **)memory_alloc(list->files.count * sizeof(struct input_file *));
  if (heaps == NULL)
    return command_no_memory();
  const struct window_name *newest = NULL;
  size_t count = 0;
  for (size_t i = 0; i < list->files.count; i++) {
    struct input_file *file = &list->files.items[i];
    if (!file->is_window || file->name.kind != KIND_HEAP)
      continue;
    heaps[count++] = file;
    if (newest == NULL || end_ms(&file->name) >= end_ms(newest))
      newest = &file->name;
  }
  array_sort((void *)heaps, count, sizeof(struct input_file *), compare_in_process, NULL);
  for (size_t i = 0; i < count; i++)
    heaps[i]->is_past =
        (i + 1 < count && process_of(&heaps[i + 1]->name) == process_of(&heaps[i]->name)) ||
        !was_alive(&heaps[i]->name, newest);
  memory_free((void *)heaps);
  return STATUS_OK;
}

int window_choice_read(const struct arguments *arguments, bool is_old,
                       struct window_choice *choice) {
  choice->type = option_value(arguments, "type");
  return range_read(arguments, is_old, &choice->range);
}

bool window_choice_includes(const struct window_choice *choice, const struct window_name *name) {
  bool has_kind[KIND_COUNT] = {false};
  has_kind[name->kind] = true;
  return is_in_range(choice, name) &&
         (choice->type == NULL || kind_of_type(choice->type, has_kind) == name->kind);
}

static void keep_windows_in_range(struct window_choice *choice, struct file_list *list) {
  int64_t origin_ns = INT64_MAX;
  for (const struct input_file *file = list->files.items;
       file < list->files.items + list->files.count; file++)
    origin_ns = MIN(origin_ns, file->is_window ? file->name.start_ns : 0);
  if (range_needs_origin(&choice->range) && (choice->range.origin_ns = origin_ns) == 0)
    return;
  size_t kept = 0;
  for (size_t i = 0; i < list->files.count; i++)
    if (!list->files.items[i].is_window || is_in_range(choice, &list->files.items[i].name))
      list->files.items[kept++] = list->files.items[i];
  list->files.count = kept;
}

int file_list_make(struct window_choice *choice, char *const *operands, size_t count,
                   struct file_list *out) {
  int status = STATUS_OK;
  for (size_t i = 0; i < count && status == STATUS_OK; i++)
    status = add_operand(operands[i], choice, out);
  if (status == STATUS_OK && out->files.count > 0)
    keep_windows_in_range(choice, out);
  if (status == STATUS_OK && out->files.count == 0)
    return command_fail("no window falls in that time; the files' names begin with theirs, in UTC");
  return status == STATUS_OK ? find_past_heaps(out) : status;
}

void file_list_free(struct file_list *list) {
  memory_free(list->files.items);
  arena_free(&list->paths);
}
