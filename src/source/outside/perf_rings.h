#ifndef CPUPROF_SOURCE_OUTSIDE_PERF_RINGS_H
#define CPUPROF_SOURCE_OUTSIDE_PERF_RINGS_H
/* The perf events that sample other processes, and the rings that they write to.
 *
 * An event passes to new threads and children only if it is bound to one processor. So each thread
 * that exists already gets one for each, and all events of a processor share its ring. */

#include "base/array.h"

#include <linux/perf_event.h>
#include <poll.h>

/* A sample has these, in this order. Other records end with the first four numbers. */
#define PERF_SAMPLE_FIELDS                                                                         \
  (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CALLCHAIN |                   \
   PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

struct perf_identity {
  uint32_t pid, tid;
  uint64_t time_ns, event_id;
};

#ifdef __x86_64__
#define PERF_REGISTERS_MASK 0xff01ffULL
#else
#define PERF_REGISTERS_MASK 0x1ffffffffULL
#endif

enum { PERF_MOST_COPY_BYTES = 60 << 10 };

struct perf_options {
  int64_t period_ns;
  size_t copy_bytes; /* 0 to suit the rings */
  bool samples_kernel, has_kernel_stacks;
};

struct perf_ring {
  int cpu, fd;
  struct perf_event_mmap_page *page;
  uint64_t due, head; /* see perf_rings_drain */
  int64_t next_ns;    /* the time of its oldest record */
};

/* Zero has no rings. */
struct perf_rings {
  struct perf_options options;
  ARRAY(struct perf_ring) rings;
  size_t ring_bytes;
  ARRAY(struct pollfd) events;
  /* For how long the rings may have been full, added up. The kernel counts what it drops, but tells
   * only when it next writes to that ring, which may be never. */
  int64_t full_ns;
  int64_t drained_ns;                   /* when they were last emptied, on CLOCK_MONOTONIC */
  int64_t closed_ns;                    /* the CPU time that the events closed so far had counted */
  _Alignas(8) uint8_t scratch[1 << 16]; /* for a record that wraps around */
};

/* These return 0 or a negative errno value. */
int perf_rings_open(struct perf_rings *perf, const struct perf_options *options);
int perf_rings_add_thread(struct perf_rings *perf, int tid);

/* How many more threads the limit on descriptors allows. */
size_t perf_rings_room(const struct perf_rings *perf);

/* Passes on the records that were written before now, in order of time. */
void perf_rings_drain(struct perf_rings *perf,
                      void (*take)(const struct perf_event_header *record, size_t ring,
                                   void *context),
                      void *context);

/* Closes the events whose thread has ended, along with all that inherited from it. */
void perf_rings_sweep(struct perf_rings *perf);
/* Closes all events. The rings keep their records. */
void perf_rings_stop(struct perf_rings *perf);
void perf_rings_free(struct perf_rings *perf);

#endif
