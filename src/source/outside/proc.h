#ifndef CPUPROF_SOURCE_OUTSIDE_PROC_H
#define CPUPROF_SOURCE_OUTSIDE_PROC_H
/* What can be read of another process without stopping it. A thread's id serves as well as its
 * process's, and is the only way in once the first thread has ended. */

#include "base/array.h"
#include "base/proc_text.h"
#include "signal/thread_slot.h"

enum { PROC_PATH_SIZE = 64 };

/* Returns `path`, which holds /proc/TID/NAME. */
const char *proc_path(char path[PROC_PATH_SIZE], int tid, const char *name);

struct proc_stat {
  char name[THREAD_NAME_SIZE];
  char state; /* the letter of proc(5) */
  bool is_kernel_thread, is_ending;
  int parent, thread_count;
  int64_t faults, user_ns, system_ns;
  int64_t began_ns; /* on CLOCK_BOOTTIME, to a hundredth of a second */
  uint64_t memory_bytes;
  uint64_t layout; /* changes at exec */
};

/* These three are about one thread, and false if it is gone. */
bool proc_read_stat(int tid, struct proc_stat *stat);

struct proc_schedule {
  int64_t cpu_ns; /* of a running thread, as of the last tick */
  int64_t turns;  /* how often it has been given a processor */
};
bool proc_read_schedule(int tid, struct proc_schedule *schedule);
/* Also false if it is running. */
bool proc_read_wait(int tid, struct task_wait *wait);

/* A number from the file "status", such as that of "Tgid". Of several, the last. -1 if none. */
long proc_read_status(int tid, const char *key);

/* The CPU time of a whole process, or -1. */
int64_t proc_read_cpu_ns(int pid);

/* Copies memory up to the first page that cannot be read, and returns the size. */
size_t proc_read_memory(int tid, uintptr_t address, void *bytes, size_t size);

typedef ARRAY(uint64_t) proc_ids;

/* Replaces `ids` with those of a process's threads, or for 0 of all processes, in order. */
bool proc_list(int pid, proc_ids *ids);

struct proc_mapping {
  uint64_t start, limit, offset;
  uint64_t device, inode; /* 0 without a file */
  const char *path;       /* as the kernel gives it */
};

/* Visits each mapping of code. False if the list cannot be read, or has none. */
bool proc_visit_code(int tid, void (*visit)(const struct proc_mapping *mapping, void *context),
                     void *context);

/* Cuts off what the kernel adds to the path of a deleted file, and says whether there was that. */
bool proc_cut_deleted(char *path);

#endif
