#ifndef CPUPROF_SOURCE_OUTSIDE_TARGETS_H
#define CPUPROF_SOURCE_OUTSIDE_TARGETS_H
/* The processes that are sampled from outside, and their threads. Both ways of sampling keep this
 * table, and it tells the collector what a member of a channel would tell of itself. */

#include "source/outside/outbox.h"
#include "source/outside/space.h"
#include "unwind/copy/walk.h"

struct id_entry {
  uint64_t id;
  void *item;
};

/* Pointers by a process's or thread's id, in order. Zero is empty. */
typedef ARRAY(struct id_entry) id_table;

/* A stack that waits for its weight. */
typedef ARRAY(uint64_t) kept_frames;

struct target_thread {
  int tid;
  char name[THREAD_NAME_SIZE];
  int64_t settled_ns; /* its CPU clock, as far as samples account for it */

  /* With perf. */
  uint64_t *event_ids;       /* for each ring, the event whose samples count; or NULL */
  int64_t settled_system_ns; /* see kernel_time.h */
  struct peek *peek;         /* one block, or NULL: see peek.h */

  /* With ptrace. */
  struct proc_schedule schedule; /* at the last look */
  int64_t changed_ns, looked_ns; /* on CLOCK_MONOTONIC */
  bool was_running;
  int inner_tid; /* its id in its own namespace, or 0 until that is needed */
  struct python_hint python_hint;
  kept_frames wait; /* where it has been for `waited_ns` */
  bool wait_is_truncated;
  int64_t waited_ns;
  int64_t wait_began_ns, wait_seen_ns; /* when it was first and last seen there, for that time */
  struct known_fp {
    uint64_t key, fp;
  } known_fps[8];
};

/* A member's image has its pid, which is never 0, in this many lowest bits. */
enum { TARGET_IMAGE_SHIFT = 22 };

struct target {
  int pid;
  bool is_named; /* by the user, as opposed to being a descendant */
  bool is_left;  /* its samples are not ours to take: it is a member, or has yet to exec */
  id_table threads;
  struct space space;

  uint64_t image;
  struct status status;
  bool is_announced;
  uint16_t module_count;
  uint64_t program_start;       /* an address in its main program, or 0 */
  struct python_runtime python; /* zeros unless it runs Python */
  const char *python_comment;   /* why its frames cannot be had, or NULL */
  int64_t covered_ns;           /* by the image's samples */
  int64_t unsettled_ns;         /* what they lacked after the last kernel_time_settle */

  int64_t attached_cpu_ns;       /* its CPU clock when it entered the table */
  int64_t read_ns;               /* when that clock was last read, on CLOCK_MONOTONIC */
  uint64_t layout, memory_bytes; /* as in struct proc_stat, when the maps were last read */
  int64_t mapped_ns;             /* and when that was */
  bool has_new_threads, has_complained;
  size_t copy_bytes; /* of its stacks, with ptrace */
};

/* Zero is empty but for the first six. */
struct targets {
  bool has_kernel_stacks, may_read_memory, wants_python;
  bool leaves_members; /* a process that maps our library is left to that */
  int64_t period_ns;
  struct mapped_files files;

  id_table processes;
  struct outbox outbox;
  struct copy_walk walk;
  struct python_chain *chain; /* or NULL */
  bool has_chain;             /* it is of the thread that was last stopped or found still */
  uint64_t image_count;
  int64_t lost_ns; /* the most that lost samples can weigh, less what processes are charged with */
  int64_t cut_count; /* of stacks that were longer than their copies */
};

struct target *targets_find(const struct targets *targets, int pid);
/* These two return NULL without memory. The first reads nothing but the process's clock, so
 * target_read_maps must follow. With `has_startup`, its time so far shows as that. */
struct target *targets_add(struct targets *targets, int pid, enum way way, bool has_startup);
struct target *targets_add_child(struct targets *targets, const struct target *parent, int pid);
/* Sends the last status, and frees it. */
void targets_remove(struct targets *targets, struct target *target);
void targets_free(struct targets *targets);

struct target_thread *target_find_thread(const struct target *target, int tid);
/* Returns the thread that has this id already, if any. NULL without memory. */
struct target_thread *target_add_thread(struct target *target, int tid);
void target_remove_thread(struct target *target, int tid);

/* Ends the image, and begins one with no code. */
void target_note_exec(struct targets *targets, struct target *target);
void target_note_mapping(struct targets *targets, struct target *target, int tid,
                         const struct proc_mapping *mapping);
/* Learns its code, and its name if it has none, from /proc. False if that cannot be read. */
bool target_read_maps(struct targets *targets, struct target *target, int tid);
/* False if the process is gone. */
bool target_read_clock(struct target *target, int64_t now_ns);

/* Or the program that it runs to read lines, which is no work of the host's either. */
bool mapping_is_our_library(const struct proc_mapping *mapping);

#endif
