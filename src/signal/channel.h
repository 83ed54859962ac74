#ifndef CPUPROF_SIGNAL_CHANNEL_H
#define CPUPROF_SIGNAL_CHANNEL_H
/* The channel: shared memory by which a tree of processes sends its samples to one reader.
 *
 * Members write messages into a ring, and keep the counters of heap and blocking profiles in cells.
 * Any of them can die or stop in mid-write, or scribble here. So nothing in it is a pointer, every
 * message and cell has a checksum, and nobody waits for another without a limit. */

#include "signal/module.h"
#include "signal/record.h"
#include "signal/span_record.h"

enum { CHANNEL_FILES = 2048, CHANNEL_CELLS = 1 << 18, CELL_VALUES = 5 };
enum { CHANNEL_REQUESTS = 64, CHANNEL_PAUSED = 0x70617573 /* unlikely to be scribbled */ };

/* The reader writes `secret`, `round`, `repairs` and `pause` again on each pass. The ring follows,
 * and then the cells, if a counting kind is recorded. All is relaxed: the ring orders the messages.
 */
struct channel {
  _Alignas(64) _Atomic uint64_t secret; /* tells this memory from any other with the same id */
  _Atomic uint32_t round;               /* changes when a profile begins; 0 while none runs */
  _Atomic uint32_t repairs;             /* grows when messages may have been spoiled */
  _Atomic uint32_t wakes, passes;       /* futexes: of the reader, and of those who wait for it */
  _Atomic uint32_t pause;               /* CHANNEL_PAUSED before --delay and after --duration */
  _Atomic int64_t next_edge_ns;         /* when that will change, on CLOCK_MONOTONIC; or 0 */
  /* Futexes. A member puts a process here that is to be sampled from outside, and the reader takes
   * it out. `is_deaf` is set by a member that has waited in vain, and cleared by the reader. */
  _Atomic int32_t requests[CHANNEL_REQUESTS];
  _Atomic uint32_t is_deaf;
  _Atomic uint32_t next_cell;
  _Atomic int32_t unsent_sites;
  _Atomic int32_t tried_filters;         /* by the reader: see perf_event.h */
  _Atomic uint64_t files[CHANNEL_FILES]; /* the keys of files that the reader has opened */
};

/* The counters of one site. The writer fills the two versions in turn, so one is always whole. */
struct cell {
  _Atomic uint64_t owner; /* an image, or 0. A member takes it, and the reader frees it */
  struct cell_version {
    uint64_t checksum, number;
    uint64_t peak_number; /* see source/heap/heap_peak.h */
    double values[CELL_VALUES];
  } versions[2];
};

static inline struct ring *channel_ring(struct channel *channel) {
  return (struct ring *)(channel + 1);
}

static inline struct cell *channel_cells(struct channel *channel) {
  return (struct cell *)(void *)((uint8_t *)(channel + 1) + ring_size());
}

static inline uint64_t channel_file_key(const struct module *module) {
  return module->name_hash ^ module->fingerprint ^ (module->text_end - module->text_start) << 32;
}

/* Of whole words. */
static inline uint64_t channel_checksum(const void *bytes, size_t size, uint64_t seed) {
  typedef uint64_t word __attribute__((may_alias));
  for (size_t i = 0; i < size / sizeof(word); i++) {
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it cannot follow the alias
    seed = (seed ^ ((const word *)bytes)[i]) * 0x9e3779b97f4a7c15U + 1;
    seed ^= seed >> 32;
  }
  return seed;
}

static inline uint64_t cell_checksum(const struct cell_version *version, uint64_t image) {
  return channel_checksum((const uint64_t *)version + 1, sizeof *version - sizeof(uint64_t), image);
}

enum message_type {
  MESSAGE_STATUS,   /* struct status */
  MESSAGE_MODULE,   /* struct module and its path, before any message that needs it */
  MESSAGE_SAMPLE,   /* struct sent_sample */
  MESSAGE_SITE,     /* struct sent_site */
  MESSAGE_COMMENT,  /* text with its terminator, for the timed profile */
  MESSAGE_UNLOAD,   /* the id of a module that is gone, as a uint64_t */
  MESSAGE_SPAN,     /* struct span_record */
  MESSAGE_COMMAND,  /* the line of command_line.h, with its terminator */
  MESSAGE_FUNCTION, /* struct python_function, before any message that needs it */
  MESSAGE_FILE,     /* struct sent_file; only from source/outside/, and never in a ring */
};

/* Followed by its body. */
struct message {
  uint64_t checksum; /* of the rest, seeded with the secret */
  uint64_t image;    /* one program in one process: a fork or an exec begins another */
  uint32_t round;
  uint16_t size; /* with the body; a multiple of 8 */
  uint16_t type;
};

enum stage { STAGE_RUNNING, STAGE_EXEC, STAGE_EXIT };
enum way { WAY_MEMBER, WAY_PERF, WAY_PTRACE }; /* by which an image is sampled */
enum { STATUS_NAME_SIZE = 64 };

/* All that is known of an image so far, so that only the newest one counts. */
struct status {
  int64_t sent_ns, began_ns; /* on CLOCK_MONOTONIC */
  int64_t began_s;           /* since the epoch */
  int64_t epoch_ns;          /* see signal/stamp.h; another namespace of time has its own. Or 0 */
  /* The process's CPU clock, which runs on through exec: when we were loaded, when sampling began,
   * and now. In a forked child the first is 0, and the second is the time that we took. */
  int64_t loaded_cpu_ns, from_cpu_ns, cpu_ns;
  int64_t own_cpu_ns; /* of our threads */
  int64_t wall_ns;    /* of all threads, if the wall clock runs */
  int64_t lost_count, lost_ns;
  int32_t pid, inner_pid; /* the second, if above 0, is its id in its own namespace */
  uint32_t uid;
  uint32_t first_round; /* that was running when it began */
  uint16_t program;     /* the id of that module */
  uint8_t stage, way;
  char name[STATUS_NAME_SIZE];
};

/* The path that names an image. `started_as` is the one that was given to exec, so it may be a
 * link's or a script's. It says nothing if it leads through a descriptor or through /proc. */
static inline const char *status_path(const char *started_as, const char *program_path) {
  return started_as == NULL || started_as[0] == '\0' ||
                 __builtin_strncmp(started_as, "/proc/", sizeof "/proc") == 0 ||
                 __builtin_strncmp(started_as, "/dev/fd/", sizeof "/dev/fd") == 0
             ? program_path
             : started_as;
}

/* Followed by the file's path. The receiver closes the descriptor, unless it is negative. */
struct sent_file {
  int fd;
  char build_id[2 * BUILD_ID_MAX + 1];
};

struct sent_sample {
  int32_t count, period_ns; /* the period of the clock that took it */
  struct record record;
};

enum { SITE_WITHOUT_CELL = -1 };

/* Followed by `depth` frames. */
struct sent_site {
  double values[CELL_VALUES]; /* only without a cell, for events that have no stack */
  uint64_t period;
  int32_t cell;
  uint16_t depth;
  uint8_t kind, tag, is_truncated;
};

#endif
