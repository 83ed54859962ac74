/* A record is one sample as it is stored in the ring. This file defines and writes one. */
#ifndef CPUPROF_SIGNAL_RECORD_H
#define CPUPROF_SIGNAL_RECORD_H

#include "signal/ring.h"
#include "signal/thread_slot.h"

/* RECORD_ANSWER is a thread's reply to a stack dump, and has no weight. RECORD_SPAN has only its
 * kind, and is followed by a struct span_record. */
enum record_kind { RECORD_CPU, RECORD_RUNNING, RECORD_WAITING, RECORD_ANSWER, RECORD_SPAN };

enum record_flag {
  RECORD_IS_TRUNCATED = 1,
  RECORD_HAS_PASSED_FILTER = 2,
  RECORD_IS_OWN = 4,   /* the thread was working for the profiler */
  RECORD_HAS_PERF = 8, /* the thread has a perf clock */
  RECORD_IN_KERNEL = 16
};

enum { RECORD_NEAR_BYTES = 4096 };

/* Followed by the text of its labels, and then by `depth` frames, leaf first. */
struct record {
  int64_t weight_ns;
  int64_t time_ns, spread_ns; /* as in struct event, by signal/stamp.h; 0 if no time is kept */
  char thread_name[THREAD_NAME_SIZE];
  int tid;
  uint16_t depth, labels_size, thread_index;
  uint8_t kind, pool;
  uint8_t flags;
  uint8_t near_depth; /* how many frames lie within RECORD_NEAR_BYTES above `sp` */
  uintptr_t sp;
};

static inline size_t record_head_size(size_t labels_size) {
  return sizeof(struct record) + ((labels_size + 7) & ~(size_t)7);
}

/* What handlers share with the collector. The flags are relaxed: they order nothing. */
struct recorder {
  _Atomic bool wants_names, has_recorded;
  _Atomic bool wants_times, wants_spans; /* the second leaves out what only the channel wants */
  _Atomic bool offers_perf, perf_is_wanted;
  _Atomic bool skips_cpu;               /* only the channel wants CPU samples */
  _Atomic uint64_t fork_frame;          /* where libc calls our fork handler */
  _Atomic bool has_notices;             /* see notice.h */
  _Atomic uint32_t wakes;               /* the futex on which the collector sleeps */
  _Atomic size_t modules_seen;          /* module_count() when the collector last looked */
  _Atomic int64_t period_ns;            /* of the CPU clocks; 0 while they are stopped */
  _Atomic int64_t lost_wall_ns;         /* the ring's own counts are of CPU time */
  _Atomic(bool (*)(void)) filter;       /* or NULL; asked about each sample, in the handler */
  _Atomic(void (*)(void)) drain;        /* NULL unless handlers must empty the ring */
  _Atomic bool is_filling, is_draining; /* the second is a lock */
  _Atomic(struct ring *) ring;          /* or NULL; stored with release, and loaded with acquire */
};

extern struct recorder recorder;

/* Walks the calling thread's stack from `context` into the ring, the channel or both. `flags` is 0
 * or RECORD_IN_KERNEL. */
void record_sample(struct thread_slot *slot, const ucontext_t *context, int64_t weight_ns,
                   enum record_kind kind, unsigned flags);

/* Has the collector make a pass. What the caller wrote before is visible to that pass. */
void record_wake_collector(void);

/* After a walk: wakes the collector if the walk has met a library that can be unloaded, so that the
 * collector opens its file while that is still there. */
void record_note_modules(void);

#endif
