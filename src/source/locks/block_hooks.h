/* What libcpuprof-block.so, which times waits, shares with libcpuprof, which counts them. */
#ifndef CPUPROF_SOURCE_LOCKS_BLOCK_HOOKS_H
#define CPUPROF_SOURCE_LOCKS_BLOCK_HOOKS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Raise the version at any change to this file. */
#define BLOCK_HOOKS_SYMBOL "cpuprof_block_hooks"
#define BLOCK_HOOKS_VERSION "CPUPROF_BLOCK_1"

enum wait_kind {
  WAIT_MUTEX,
  WAIT_RWLOCK,
  WAIT_CONDITION,
  WAIT_SEMAPHORE,
  WAIT_BARRIER,
  WAIT_JOIN,
  WAIT_KINDS
};

struct block_hooks {
  /* 0 is off. Stored (release) after `record` is set, and loaded (acquire) before it is called. */
  _Atomic uint64_t rate_ns;

  /* A wait that began at this time of CLOCK_MONOTONIC has just ended. Keeps errno. */
  void (*record)(enum wait_kind kind, int64_t start_ns, const void *caller);

  /* Whether calls of the host reach the wrappers. It asks the loader. */
  bool (*are_reached)(void);
};

#endif
