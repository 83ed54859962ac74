/* cpuprof: a sampling profiler for Linux.
 *
 * Unless its comment says otherwise, a function returns 0 or a negative errno value, and may be
 * called from any thread, but not from a signal handler. After a failure, cpuprof_last_error names
 * the cause. Any function that allocates may return -ENOMEM. The library never aborts, exits or
 * writes to stdout.
 *
 * Structs that the library hands out belong to their profile and may gain fields at the end. */
#ifndef CPUPROF_H
#define CPUPROF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CPUPROF_VERSION "0.2.0"

/* Samples per second of each thread's CPU time. */
#define CPUPROF_DEFAULT_FREQ 100
#define CPUPROF_MAX_FREQ 4000

/* The deepest stack that is kept whole. A deeper one keeps this many of its innermost frames. */
#define CPUPROF_MAX_DEPTH 1024

/* A finished profile. It never changes, so threads may read it at the same time. */
typedef struct cpuprof_profile cpuprof_profile;

/* The version of the library that is loaded, in the form of CPUPROF_VERSION. */
const char *cpuprof_version(void);

/* This thread's last failure: its cause, and what to do. Empty if there was none, and never NULL.
 * The text lasts until the thread's next failure. */
const char *cpuprof_last_error(void);

/* ---- Taking a profile ---- */

/* Starts sampling every thread of the process, those that start later too.
 *
 * `freq` 0 means CPUPROF_DEFAULT_FREQ. Above CPUPROF_MAX_FREQ it is capped, and the profile says
 * so. With `merge_threads` 0 each stack carries its thread's name; otherwise equal stacks merge
 * across threads. Data that a failed cpuprof_stop_to_file kept is discarded.
 *
 * -EINVAL  freq is below 0 or above 1,000,000
 * -EBUSY   already started
 * -EAGAIN  a limit on threads or timers was reached */
int cpuprof_start(int freq, int merge_threads);

/* Stops sampling and saves the profile as cpuprof_profile_save does. If that fails, sampling has
 * stopped and the data is kept for another call of this function or of cpuprof_stop.
 *
 * -ESRCH   not started */
int cpuprof_stop_to_file(const char *path);

/* Stops sampling. The caller owns *out; a NULL `out` discards the profile.
 *
 * -ESRCH   not started */
int cpuprof_stop(cpuprof_profile **out);

/* For the functions below that take flags: do not wait for DWARF, which can take seconds to read.
 * The profile then has the names of functions, but no files, lines or inlined calls.
 * cpuprof_profile_symbolize can add those later. */
#define CPUPROF_NO_DWARF 8U

/* cpuprof_stop, with `flags` 0 or CPUPROF_NO_DWARF.
 *
 * -EINVAL  an unknown flag; the profile runs on */
int cpuprof_stop_with(unsigned flags, cpuprof_profile **out);

/* Profiles the process for `ms` milliseconds of wall time while the caller waits. It is independent
 * of cpuprof_start, and is not a cancellation point. The caller owns *out. */
int cpuprof_profile_for(unsigned ms, int freq, int merge_threads, cpuprof_profile **out);

/* ---- Titled profiles ---- */

enum cpuprof_clock {
  CPUPROF_CLOCK_DEFAULT, /* what CPUPROFILE_CLOCK said at load, or else CPUPROF_CLOCK_AUTO */
  CPUPROF_CLOCK_AUTO,    /* timers, and perf too where it is allowed and the rate needs it */
  CPUPROF_CLOCK_TIMER,   /* CPU timers alone, which fire at most once in a kernel tick */
  CPUPROF_CLOCK_PERF,    /* timers and perf at any rate; timers alone where perf is refused */
  CPUPROF_CLOCK_WALL     /* every thread, running or waiting. It can make a wait end with EINTR */
};

/* Set `size` to sizeof(struct cpuprof_options), and leave zero what you do not need. */
struct cpuprof_options {
  size_t size;
  int freq;          /* as for cpuprof_start */
  int merge_threads; /* likewise */
  int clock;         /* enum cpuprof_clock */
  int reserved;
  int keep_time; /* not 0: keep the time and thread of each sample, and the spans */
  /* These two keep time too, and can run for ever in bounded memory. Each is a day at most. */
  uint32_t last_ms;        /* keep only what happened so recently: a flight recorder */
  uint32_t slower_than_ms; /* keep only the samples inside spans that last at least so long */
  int reserved_2;
};

#define CPUPROF_MAX_SESSIONS 64
#define CPUPROF_MAX_TITLE 1024

/* Starts a profile with a title of its own. Titled profiles run side by side, and beside that of
 * cpuprof_start, each at its own rate. If the title is running already, nothing changes and the
 * result is 0. A NULL title is the empty one, and NULL options are the defaults.
 *
 * -EINVAL  a bad option, or a title of more than CPUPROF_MAX_TITLE bytes
 * -E2BIG   the options are of a later version, and set a field that this one lacks
 * -ENOSPC  CPUPROF_MAX_SESSIONS are running
 * and the errors of cpuprof_start, but for -EBUSY */
int cpuprof_session_start(const char *title, const struct cpuprof_options *options);

/* Gives the profile so far, and lets it run on. The caller owns *out. Here and below, a NULL or
 * empty title means the running profile that was started last.
 *
 * -ESRCH   no such profile is running */
int cpuprof_session_snapshot(const char *title, cpuprof_profile **out);

/* Stops a titled profile. The caller owns *out; a NULL `out` discards the profile.
 *
 * -ESRCH   no such profile is running */
int cpuprof_session_stop(const char *title, cpuprof_profile **out);

/* The same two, with flags as for cpuprof_stop_with. */
int cpuprof_session_snapshot_with(const char *title, unsigned flags, cpuprof_profile **out);
int cpuprof_session_stop_with(const char *title, unsigned flags, cpuprof_profile **out);

/* ---- Labels ---- */

#define CPUPROF_MAX_LABELS 16        /* on one thread at a time */
#define CPUPROF_MAX_LABEL_BYTES 1000 /* of their keys and values together, with terminators */

/* Labels this thread's samples from now on, whether a profile is running or starts later. Both
 * strings are copied. A NULL or empty value removes the label. New threads start with none.
 *
 * One profile keeps 4,096 values for a key, and 64 keys. Further ones show as `[overflow]`.
 *
 * -EINVAL  the key is NULL, empty or "thread"
 * -ENOSPC  past one of the limits above; the key is then left without a value */
int cpuprof_label_set(const char *key, const char *value);

/* This thread's value for the key, or NULL. It lasts until the thread's next cpuprof_label_set. */
const char *cpuprof_label_get(const char *key);

/* ---- Spans ---- */

#define CPUPROF_MAX_SPAN_NAME 63  /* bytes; a longer name is cut */
#define CPUPROF_MAX_SPAN_DEPTH 32 /* deeper spans are left out, and the profile says so */

/* Marks the beginning of a request, or of a part of one, on this thread. Spans nest. The name is
 * copied, and should be that of a kind of request: a profile keeps 1,024, and then `[overflow]`.
 * Only profiles that keep time have spans. A span that is still open when its thread, its process
 * or the profile ends is kept as unfinished. In a forked child, open spans begin again.
 *
 * -EINVAL  the name is NULL or empty; no span has begun */
int cpuprof_span_begin(const char *name);

/* Ends this thread's innermost span.
 *
 * -ESRCH   it has none */
int cpuprof_span_end(void);

/* ---- Heap, blocking and thread profiles ---- */

enum cpuprof_kind {
  CPUPROF_HEAP,         /* needs libcpuprof-heap.so, and runs from the moment that is loaded */
  CPUPROF_BLOCK,        /* needs libcpuprof-block.so; likewise */
  CPUPROF_THREADCREATE, /* off until it is given a rate */
  CPUPROF_THREADS,      /* a dump of every thread's stack; it has no rate */
  CPUPROF_JEMALLOC,     /* jemalloc's own heap profile */
  CPUPROF_HOLDERS       /* who held locks; needs libcpuprof-block.so; off until given a rate */
};

/* Sets the mean distance between samples: bytes for a heap, nanoseconds for blocking and holders. 0
 * is off and 1 is every event; thread creation knows only those two. Samples so far are kept.
 *
 * -ENOTSUP the library that this kind needs is not loaded; the message names it
 * -EINVAL  the kind has no rate */
int cpuprof_set_rate(enum cpuprof_kind kind, uint64_t rate);

/* Gives what has been sampled since the process began, with samples scaled up to estimates of the
 * whole. The caller owns *out.
 *
 * -ENOTSUP as above */
int cpuprof_snapshot(enum cpuprof_kind kind, cpuprof_profile **out);

#define CPUPROF_ONLY_IN_USE 1U      /* a heap profile has only stacks in use, and no peak_space */
#define CPUPROF_ONLY_THIS_THREAD 2U /* a dump has only the calling thread */
#define CPUPROF_ONLY_CONTENTION 4U  /* a blocking profile has only mutexes and read-write locks */

/* cpuprof_snapshot, with any of the flags above and CPUPROF_NO_DWARF. */
int cpuprof_snapshot_with(enum cpuprof_kind kind, unsigned flags, cpuprof_profile **out);

/* ---- Stack dumps ---- */

#define CPUPROF_DEFAULT_DUMP_MS 5000

/* Gives one stack for each thread, with the labels `thread`, `thread_id`, `state` and its own. The
 * caller owns *out. The flags are CPUPROF_ONLY_THIS_THREAD and CPUPROF_NO_DWARF.
 *
 * The call takes `limit_ms` at most; 0 means CPUPROF_DEFAULT_DUMP_MS. A thread that has not been
 * reached in half of that is listed with the label `unreachable`, which says why. Files and lines
 * are added in the time that is left.
 *
 * -EINVAL    an unknown flag
 * -ETIMEDOUT the time was too short even to list the threads and name their functions */
int cpuprof_dump(unsigned flags, unsigned limit_ms, cpuprof_profile **out);

/* Writes a dump as text to a file, which appears whole or not at all, or to "/dev/stderr". */
int cpuprof_dump_to_file(unsigned flags, unsigned limit_ms, const char *path);

/* Writes a dump as text. If `needed` is not NULL, it gets the whole text's size with its
 * terminator. The next dump may differ, so leave room to spare.
 *
 * -ERANGE  `size` is too small; unless it is 0, `text` has the beginning and a terminator */
int cpuprof_dump_to_buffer(unsigned flags, unsigned limit_ms, char *text, size_t size,
                           size_t *needed);

/* Starts the profiler's thread for good, in forked children too. Starting it calls malloc and the
 * loader, so call this early if a dump must work while a thread is stuck inside one of those. */
int cpuprof_dump_prepare(void);

/* ---- Using a profile ---- */

/* What a profile is of, and how far it can be trusted. What it does not state is 0 or empty. */
struct cpuprof_info {
  const char *title;
  int64_t start_ns, end_ns; /* since the Unix epoch */
  const char *clock;        /* the one that was really used: "timer", "perf" or "wall" */
  int64_t freq_asked;
  int64_t freq_achieved; /* samples for each second that was counted */
  int64_t samples, lost_samples, truncated_samples;
  int64_t covered_ns;   /* the weight of the samples that have a stack */
  int64_t counted_ns;   /* the system's count for the program's threads; see `[unsampled]` */
  int64_t profiler_ns;  /* CPU time of the profiler's own work, which is in neither */
  size_t type_count;    /* of its sample types, such as "alloc_space" in "bytes" */
  size_t selected_type; /* the index of the one that weights are in */
  const char *const *types, *const *units;
};

/* Points *out at the profile's description. */
int cpuprof_profile_info(const cpuprof_profile *profile, const struct cpuprof_info **out);

/* Makes a copy whose stacks, table, tree and files give their weights in another of the sample
 * types that cpuprof_info lists, such as "alloc_space" of a heap profile. The caller owns *out.
 *
 * -ENOENT  the profile has no such type; the message lists those that it has */
int cpuprof_profile_select_type(const cpuprof_profile *profile, const char *type,
                                cpuprof_profile **out);

/* Writes the profile to a file, which appears whole or not at all. The extension picks the format:
 * `.folded`, `.svg` or `.html` (a flame graph), `.cpuprofile`, `.speedscope.json`, `.firefox.json`
 * (also with `.gz`), `.txt` (the table by function) or `.zst` (pprof in zstd); anything else is
 * gzip pprof. Fails with the system's error, such as -ENOENT, -EACCES or -ENOSPC. */
int cpuprof_profile_save(const cpuprof_profile *profile, const char *path);

/* Gives the bytes that cpuprof_profile_save would write. `format` is one of its extensions, with or
 * without the dot; NULL is gzip pprof. A zero byte, which *size does not count, follows them. The
 * caller frees *bytes with cpuprof_bytes_free.
 *
 * -EINVAL  an unknown format */
int cpuprof_profile_encode(const cpuprof_profile *profile, const char *format, void **bytes,
                           size_t *size);

/* NULL is allowed. */
void cpuprof_bytes_free(void *bytes);

/* Writes a heap profile as the text of gperftools' heap profiler, which has addresses but no names.
 *
 * -EINVAL  it is not a heap profile
 * and the errors of cpuprof_profile_save */
int cpuprof_profile_save_heap_text(const cpuprof_profile *profile, const char *path);

/* Reads a profile by its content: pprof, or any other format that the cpuprof command reads but for
 * the JSON ones, in gzip, in zstd or uncompressed. The caller owns *out.
 *
 * -EBADMSG it is damaged, or of another format
 * -EFBIG   it is over 512 MB, or unpacks to that
 * and the system's errors, such as -ENOENT */
int cpuprof_profile_load(const char *path, cpuprof_profile **out);

/* Frees the profile and everything obtained from it. NULL is allowed. */
void cpuprof_profile_free(cpuprof_profile *profile);

/* One distinct stack and the weight that fell on it. Labels keep stacks apart, so in a CPU profile
 * the same addresses may come once with the label `mode` as "user", and once as "kernel". */
struct cpuprof_stack {
  size_t depth;
  /* Root first. The last is the interrupted instruction; the others lie inside their call
   * instructions. A frame that stands for missing data, such as `[truncated]`, has address 0. */
  const uint64_t *addresses;
  const char *const *functions; /* the function that holds each address */
  int64_t samples;
  int64_t weight;          /* nanoseconds in a CPU profile */
  const char *thread_name; /* NULL when threads are merged */
  size_t label_count;      /* of the labels that have a text, `thread` and `state` among them */
  const char *const *label_keys;
  const char *const *label_values;
};

/* The number of distinct stacks; 0 for NULL. */
size_t cpuprof_profile_stack_count(const cpuprof_profile *profile);

/* Points *out at one stack.
 *
 * -ERANGE  index is not below cpuprof_profile_stack_count */
int cpuprof_profile_stack(const cpuprof_profile *profile, size_t index,
                          const struct cpuprof_stack **out);

/* A part of a stack's weight, with its time. Only a profile that keeps time has these. */
struct cpuprof_event {
  int64_t time_ns;   /* since the Unix epoch */
  int64_t spread_ns; /* 0, or for how long before that the thread was found in this one wait */
  int64_t samples, weight;
  size_t stack; /* an index for cpuprof_profile_stack */
  int thread_id;
};

struct cpuprof_span {
  const char *name;
  const char *thread_name;  /* NULL when threads are merged */
  int64_t begin_ns, end_ns; /* since the Unix epoch */
  int64_t count; /* above 1, it also stands for others of its name and of nearly its length */
  int thread_id;
  int is_unfinished;
};

/* These are 0 for NULL. */
size_t cpuprof_profile_event_count(const cpuprof_profile *profile);
size_t cpuprof_profile_span_count(const cpuprof_profile *profile);

/* Point *out at one event, in order of time, or at one span, in the order in which they began.
 *
 * -ERANGE  index is not below the count */
int cpuprof_profile_event(const cpuprof_profile *profile, size_t index,
                          const struct cpuprof_event **out);
int cpuprof_profile_span(const cpuprof_profile *profile, size_t index,
                         const struct cpuprof_span **out);

/* All functions of one name. An inlined one counts as itself, not as its caller. */
struct cpuprof_function {
  const char *name;
  int64_t self_weight;  /* of the stacks that end in it */
  int64_t total_weight; /* of the stacks that hold it, each counted once */
};

struct cpuprof_table {
  const char *type, *unit; /* of the weights, such as "cpu" and "nanoseconds" */
  int64_t total_weight;
  size_t function_count;
  const struct cpuprof_function *const *functions; /* by falling self_weight */
};

/* Points *out at the table by function, in which all threads and labels are merged. */
int cpuprof_profile_table(const cpuprof_profile *profile, const struct cpuprof_table **out);

/* One function, reached by one chain of calls. An inlined call has a node of its own. */
struct cpuprof_node {
  size_t id; /* counts from 1, the root's, with no gaps; higher than the parent's */
  /* Never NULL. Where unlike frames merged, the file, module and position are those of one. */
  const char *function, *file, *module;
  uint32_t line, column;             /* where the function begins; 0 when unknown */
  int64_t self_samples, self_weight; /* of the stacks that end here */
  int64_t total_weight;              /* self_weight plus the children's totals */
  const struct cpuprof_node *parent; /* NULL for the root */
  size_t child_count;
  const struct cpuprof_node *const *children; /* by falling total_weight */
};

enum cpuprof_tree_flags {
  /* The root's children are the innermost functions, and a node's children are its callers. */
  CPUPROF_TREE_INVERTED = 1,
  /* A function has a node for each line where it was, running or calling, which `line` and `column`
   * then give. Otherwise siblings of one name merge. */
  CPUPROF_TREE_BY_LINE = 2
};

/* Points *root at the call tree, which is top-down with `flags` 0. The root is named `[root]` and
 * stands for the whole profile: all threads and labels are merged.
 *
 * -EINVAL  an unknown flag
 * -E2BIG   the tree would have over 33,554,432 nodes */
int cpuprof_profile_tree(const cpuprof_profile *profile, unsigned flags,
                         const struct cpuprof_node **root);

/* ---- Symbols ---- */

/* Writes what the profile knows of an address in one of its stacks: `function at file:line`, or as
 * much of that as is known. Inlined code has a line of text for each call, innermost first, and the
 * last has no newline. If `needed` is not NULL, it gets the whole text's size with its terminator.
 *
 * -ENOENT  the address is not in the profile, or is 0
 * -ERANGE  `size` is too small; unless it is 0, `text` has the beginning and a terminator */
int cpuprof_profile_symbol(const cpuprof_profile *profile, uint64_t address, char *text,
                           size_t size, size_t *needed);

/* Makes a copy with the names, lines and inlined calls that this machine's files can add, as for a
 * profile taken where binaries are stripped. The caller owns *out. `debug_dirs` is NULL, or a
 * colon-separated list of folders to search before CPUPROFILE_DEBUG_DIRS and the usual places. A
 * module that is not found stays as it was. The thread's signals are blocked while DWARF is read.
 *
 * -ELIBACC   the private program that reads DWARF is missing
 * -EPERM     it may not run: a seccomp filter was added since load, or a pid namespace unshared
 * -ETIMEDOUT it took more than two minutes */
int cpuprof_profile_symbolize(const cpuprof_profile *profile, const char *debug_dirs,
                              cpuprof_profile **out);

#ifdef __cplusplus
}
#endif

#endif
