#include "source/outside/proc.h"

#include "base/clock.h"
#include "base/deleted.h"
#include "base/file.h"
#include "base/hash.h"
#include "symbol/text_scan.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

const char *proc_path(char path[PROC_PATH_SIZE], int tid, const char *name) {
  (void)snprintf(path, PROC_PATH_SIZE, "/proc/%d/%s", tid, name);
  return path;
}

/* The files in /proc/TID itself add up the whole process. */
static bool read_thread_file(int tid, const char *name, char *text, size_t capacity) {
  char path[PROC_PATH_SIZE];
  (void)snprintf(path, sizeof path, "/proc/%d/task/%d/%s", tid, tid, name);
  return file_read_small(AT_FDCWD, path, text, capacity) > 0;
}

static int64_t stat_number(const char *text, int field) {
  return (int64_t)strtoull(stat_field(text, field), NULL, 10);
}

bool proc_read_stat(int tid, struct proc_stat *stat) {
  enum { STATE = 3, PARENT, FLAGS = 9, MINOR_FAULTS, USER_TIME = 14, SYSTEM_TIME, THREADS = 20 };
  enum { START_TIME = 22, MEMORY, CODE_START = 26, STACK_START = 28 };
  enum { FLAG_EXITING = 0x4, FLAG_KERNEL_THREAD = 0x200000 };
  char text[1024];
  const char *name = read_thread_file(tid, "stat", text, sizeof text) ? strchr(text, '(') : NULL;
  const char *name_end = name != NULL ? strrchr(name, ')') : NULL;
  if (name_end == NULL)
    return false;
  const int64_t tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);
  const int64_t flags = stat_number(text, FLAGS);
  *stat = (struct proc_stat){.state = *stat_field(text, STATE),
                             .is_kernel_thread = (flags & FLAG_KERNEL_THREAD) != 0,
                             .is_ending = (flags & FLAG_EXITING) != 0,
                             .parent = (int)stat_number(text, PARENT),
                             .thread_count = (int)stat_number(text, THREADS),
                             .faults = stat_number(text, MINOR_FAULTS),
                             .user_ns = stat_number(text, USER_TIME) * tick_ns,
                             .system_ns = stat_number(text, SYSTEM_TIME) * tick_ns,
                             .began_ns = stat_number(text, START_TIME) * tick_ns,
                             .memory_bytes = (uint64_t)stat_number(text, MEMORY),
                             .layout = hash_word((uint64_t)stat_number(text, CODE_START)) ^
                                       (uint64_t)stat_number(text, STACK_START)};
  memcpy(stat->name, name + 1, MIN((size_t)(name_end - name - 1), sizeof stat->name - 1));
  return true;
}

bool proc_read_schedule(int tid, struct proc_schedule *schedule) {
  char text[96];
  struct proc_stat stat;
  if (read_thread_file(tid, "schedstat", text, sizeof text)) {
    *schedule = (struct proc_schedule){strtoll(text, NULL, 10),
                                       strtoll(strrchr(text, ' ') ?: text, NULL, 10)};
    if (schedule->turns != 0)
      return true;
  }
  /* A kernel may be built without that file, or leave it at zero. */
  if (!proc_read_stat(tid, &stat))
    return false;
  *schedule = (struct proc_schedule){.cpu_ns = stat.user_ns + stat.system_ns};
  return true;
}

bool proc_read_wait(int tid, struct task_wait *wait) {
  char text[256];
  return read_thread_file(tid, "syscall", text, sizeof text) && task_wait_parse(text, wait);
}

struct status_query {
  const char *key;
  long number;
};

static int take_status_line(const char *line, uint64_t offset, void *context) {
  (void)offset;
  struct status_query *query = context;
  const size_t length = strlen(query->key);
  if (strncmp(line, query->key, length) != 0 || strncmp(line + length, ":\t", 2) != 0)
    return 0;
  query->number = strtol(strrchr(line, '\t'), NULL, 10);
  return 1;
}

static void scan_file(int tid, const char *name, int (*visit)(const char *, uint64_t, void *),
                      void *context) {
  char path[PROC_PATH_SIZE];
  uint64_t offset = 0;
  const int fd = open(proc_path(path, tid, name), O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return;
  text_scan(fd, &offset, UINT64_MAX, visit, context);
  close(fd);
}

long proc_read_status(int tid, const char *key) {
  struct status_query query = {key, -1};
  scan_file(tid, "status", take_status_line, &query);
  return query.number;
}

int64_t proc_read_cpu_ns(int pid) {
  clockid_t clock;
  return clock_getcpuclockid(pid, &clock) == 0 ? clock_read_ns(clock) : -1;
}

size_t proc_read_memory(int tid, uintptr_t address, void *bytes, size_t size) {
  const ssize_t copied = process_vm_readv(tid, &(struct iovec){bytes, size}, 1,
                                          &(struct iovec){(void *)address, size}, 1, 0);
  return copied > 0 ? (size_t)copied : 0;
}

bool proc_list(int pid, proc_ids *ids) {
  char path[PROC_PATH_SIZE];
  DIR *folder = opendir(pid != 0 ? proc_path(path, pid, "task") : "/proc");
  bool is_whole = folder != NULL;
  ids->count = 0;
  for (const struct dirent *entry; is_whole && (entry = readdir(folder)) != NULL;) {
    const uint64_t id = strtoull(entry->d_name, NULL, 10);
    is_whole = id == 0 || ARRAY_PUSH(ids, id);
  }
  if (folder != NULL)
    closedir(folder);
  array_sort_by_key(ids->items, ids->count, sizeof *ids->items);
  return is_whole;
}

struct code_visit {
  void (*visit)(const struct proc_mapping *mapping, void *context);
  void *context;
  bool has_any;
};

/* A line is: START-LIMIT rwxp OFFSET MAJOR:MINOR INODE PATH */
static int take_maps_line(const char *line, uint64_t offset, void *context) {
  (void)offset;
  struct code_visit *code = context;
  char *at;
  struct proc_mapping mapping = {.start = strtoull(line, &at, 16)};
  mapping.limit = strtoull(at + 1, &at, 16);
  if (at[3] != 'x')
    return 0;
  mapping.offset = strtoull(at + 5, &at, 16);
  const unsigned major_number = (unsigned)strtoul(at, &at, 16);
  mapping.device = makedev(major_number, (unsigned)strtoul(at + 1, &at, 16));
  mapping.inode = strtoull(at, &at, 10);
  mapping.path = at + strspn(at, " ");
  code->visit(&mapping, code->context);
  code->has_any = true;
  return 0;
}

bool proc_visit_code(int tid, void (*visit)(const struct proc_mapping *mapping, void *context),
                     void *context) {
  struct code_visit code = {visit, context, false};
  scan_file(tid, "maps", take_maps_line, &code);
  return code.has_any;
}

bool proc_cut_deleted(char *path) {
  const size_t length = strlen(path), kept = deleted_cut(path, length);
  path[kept] = '\0';
  return kept < length;
}
