/* What libcpuprof-block.so, which sees waits and releases, shares with libcpuprof, which blames the
 * one on the other. */
#ifndef CPUPROF_SOURCE_LOCKS_HOLDER_HOOKS_H
#define CPUPROF_SOURCE_LOCKS_HOLDER_HOOKS_H

#include "source/locks/block_hooks.h"

#include <stddef.h>

/* Raise the version at any change to this file. */
#define HOLDER_HOOKS_SYMBOL "cpuprof_holder_hooks"
#define HOLDER_HOOKS_VERSION "CPUPROF_BLOCK_2"

enum { HOLDER_BUCKET_BITS = 8, HOLDER_BUCKETS = 1 << HOLDER_BUCKET_BITS };

/* One thread's wait for a mutex or a read-write lock. */
struct lock_wait {
  const void *lock;
  int64_t start_ns; /* on CLOCK_MONOTONIC */
  enum wait_kind kind;
  bool is_reader;
  bool is_process_shared;
  bool is_listed;   /* set by `begin`: the lock's holder can see it */
  bool is_followed; /* `begin` was called, so `end` must be */
};

/* A call that locks or unlocks: its return address, and its caller's registers. */
struct lock_call {
  const void *lock, *caller;
  uintptr_t sp, fp; /* an unlock has no fp */
};

enum wait_outcome { WAIT_WON, WAIT_GIVEN_UP, WAIT_REFUSED };

/* The functions keep errno, and are no cancellation points. */
struct holder_hooks {
  /* 0 is off. Stored (release) after the functions are set, and loaded (acquire) before `begin`. */
  _Atomic uint64_t rate_ns;

  void (*begin)(struct lock_wait *wait);
  void (*end)(const struct lock_wait *wait, enum wait_outcome outcome);
  /* The thread is about to unlock. `frees` is false for a reader that is not the last. `hold` is
   * the call that took the lock, or NULL. */
  void (*release)(const struct lock_call *unlock, const struct lock_call *hold, bool frees);

  /* By holder_bucket, how many locks are waited for. Stored (release) and loaded (acquire). */
  _Alignas(64) _Atomic uint8_t awaited[HOLDER_BUCKETS];
};

static inline size_t holder_bucket(const void *lock) {
  return (uintptr_t)lock * 0x9e3779b97f4a7c15U >> (64 - HOLDER_BUCKET_BITS);
}

#endif
