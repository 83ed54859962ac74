/* The events in the life of the host to which the profiler must respond. lifecycle.c has the one
 * table of what each part does at each event, and in which order. */
#ifndef CPUPROF_PROCESS_LIFECYCLE_H
#define CPUPROF_PROCESS_LIFECYCLE_H

#include <stdint.h>

enum lifecycle_event {
  ON_LOAD = 1 << 0,
  ON_HOLD = 1 << 1, /* the calling thread has taken a hold on the profiler */

  /* A fork, in order of time. Other libraries' fork handlers run between the first two, and again
   * before the last two. */
  ON_FORK_NEARS = 1 << 2,
  ON_FORK_LOCK = 1 << 3,
  ON_FORK_UNLOCK = 1 << 4,
  ON_CHILD_RESET = 1 << 5,
  ON_PARENT_GOES_ON = 1 << 6,
  ON_CHILD_BEGINS = 1 << 7,

  /* Around a call that needs the host's threads to be the only ones. */
  ON_SUSPEND = 1 << 8,
  ON_RESUME = 1 << 9,
  /* After ON_RESUME, and after ON_CHILD_BEGINS if the child has been able to start a collector. */
  ON_START_THREADS = 1 << 10,

  /* These four may come in a signal handler or after vfork. */
  ON_EXEC = 1 << 11, /* or daemon: the image may vanish, or the call may fail */
  ON_EXEC_FAILED = 1 << 12,
  ON_EXIT = 1 << 13,
  ON_DEADLY_SIGNAL = 1 << 14,

  /* On the collector. */
  ON_COLLECTOR_CALL = 1 << 15, /* before each call that another thread has posted */
  ON_COLLECTOR_END = 1 << 16,  /* its descriptors are about to go with it */
  ON_RING_FILLING = 1 << 17,   /* or in its place, in the SIGPROF handler */
};

/* Runs ON_LOAD and registers the fork handlers, once. It starts no thread or timer. An entry calls
 * it first, because another library's constructor may come before ours. */
void lifecycle_init(void);

/* Registers the fork handlers that take our locks, once. The earlier the better: they then run
 * after all others before a fork, and another's may wait for a thread that needs one of ours. */
void lifecycle_register_fork_locks(void);

/* Runs the steps of an event, and keeps errno. */
void lifecycle_run(enum lifecycle_event event);

/* One round of the collector's work. Returns how long it may sleep, or -1 if it must end. */
int64_t lifecycle_pass(int64_t now_ns);

#endif
