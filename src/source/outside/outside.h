#ifndef CPUPROF_SOURCE_OUTSIDE_OUTSIDE_H
#define CPUPROF_SOURCE_OUTSIDE_OUTSIDE_H
/* Samples other processes and their descendants from outside, and puts nothing into them.
 *
 * It uses perf where that is allowed, and otherwise ptrace. What it finds goes to a collector as
 * the messages of a channel. One thread calls all but outside_deliver. That thread has SIGCHLD
 * blocked and not ignored, and passes each stop that waitid reports to tracer_release. */

#include "base/error.h"
#include "signal/channel.h"
#include "source/outside/permits.h"

struct outside_options {
  int freq;
  bool is_wall, wants_kernel_stacks;
  bool wants_python, prefers_python; /* the second: to perf, which cannot see its frames */
  bool leaves_members;               /* processes that have our library are left to that */
  size_t copy_bytes;                 /* of each stack under perf; 0 for the default */
  const char *debug_folders;         /* must outlast it */
};

/* It opens nothing until a process is attached. NULL without memory. */
struct outside *outside_create(const struct outside_options *options);
void outside_free(struct outside *outside);

const struct permits *outside_permits(struct outside *outside);

/* These two return 0, or a negative errno value with the cause and the remedy. */

/* For a process that the user has named. Its descendants follow at the next pass. */
int outside_attach(struct outside *outside, int pid, struct error *error);
/* For our own child, which is about to exec. Sampling begins with the exec. */
int outside_attach_child(struct outside *outside, int pid, struct error *error);

/* From now on, looks among our descendants that are younger than `born_after_ns`, on
 * CLOCK_BOOTTIME, for those that need sampling. `has_startup` says that the recording covers all
 * their lives, so that their time before they are found shows as that. */
void outside_watch_descendants(struct outside *outside, int64_t born_after_ns, bool has_startup);
/* For a process that a member says will not join. Nothing is taken on trust. */
void outside_consider(struct outside *outside, int pid);

/* Does what is due. Returns how long it can wait. */
int64_t outside_pass(struct outside *outside, int64_t now_ns);
/* Waits that long, or until a ring fills or one of two descriptors can be read. */
void outside_sleep(struct outside *outside, const int fds[2], int64_t timeout_ns);

/* Stops sampling, and sends all that is left. */
void outside_end(struct outside *outside);

/* For the collector's thread. */
void outside_deliver(struct outside *outside, void (*take)(const struct message *, void *context),
                     void *context);

#endif
