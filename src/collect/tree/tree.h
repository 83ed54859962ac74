#ifndef CPUPROF_COLLECT_TREE_TREE_H
#define CPUPROF_COLLECT_TREE_TREE_H
/* Makes one profile of each kind from the messages of a tree of processes. It uses only the private
 * heap, so the collector may run it as well as the command. One thread at a time may use any. */

#include "collect/session.h"
#include "collect/tree/harvest.h"
#include "profile/kind.h"
#include "signal/channel.h"
#include "symbol/symbolizer.h"

/* Past this many images at once, the messages of further ones are dropped. */
enum { TREE_MAX_IMAGES = 1 << 17 };

struct process_tree_options {
  unsigned kinds; /* a bit for each: CPU or wall, and any of KINDS_IN_CELLS */
  struct session_options sampling;
  struct cell *cells;   /* needed for those */
  uint32_t first_round; /* messages of earlier rounds are passed over */
  bool holds_files;     /* the caller's descriptors are its own, and stay */
  bool is_all_outside;  /* members send no time: it is sampled from outside */
  bool keeps_command_lines;
  const char *debug_folders;
};

/* NULL without memory. */
struct process_tree *process_tree_create(const struct process_tree_options *options);
void process_tree_free(struct process_tree *tree);

/* For inbox_pass, with the tree as its context. */
void process_tree_take(const struct message *message, void *tree);

/* Of all kinds, so far. An exec makes two processes of one. */
struct tree_counts {
  int64_t samples, processes;
};
struct tree_counts process_tree_counts(const struct process_tree *tree);

/* Call it between passes. Now and then it sums up the processes that have ended. Returns how long
 * the next pass can wait. */
int64_t process_tree_sweep(struct process_tree *tree, int64_t now_ns);

/* Call it between passes too: see collect/lockstep.h. Returns how long it can wait. */
int64_t process_tree_watch_ticks(struct process_tree *tree, int64_t now_ns);

/* Sums up all the others, after which no message may follow. `damaged` counts the messages that the
 * inbox has refused, and `unsent_sites` is the channel's. False if no process has been heard from.
 */
bool process_tree_end(struct process_tree *tree, uint64_t damaged, int32_t unsent_sites);

/* These two belong to the tree. The harvest is ready for harvest_complete after process_tree_end.
 */
struct harvest *process_tree_harvest(struct process_tree *tree, enum kind kind);
struct symbolizer *process_tree_symbolizer(struct process_tree *tree);

#endif
