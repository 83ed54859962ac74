#ifndef CPUPROF_COLLECT_TREE_IMAGE_H
#define CPUPROF_COLLECT_TREE_IMAGE_H
/* What a tree knows of one program in one process, and how that goes into the harvests. This is
 * private to collect/tree/. */

#include "base/arena.h"
#include "collect/jit.h"
#include "collect/lockstep.h"
#include "collect/tree/tree.h"

struct image {
  uint64_t id;
  struct status status;    /* its pid is 0 until one has come */
  int64_t heard_ns;        /* when its last message came */
  int64_t startup_from_ns; /* the process's CPU clock at the exec that began it */
  bool has_reason;         /* it has said why some time was not sampled */
  bool is_replaced;        /* by the next image of its process */
  struct arena texts;
  const char *command_line; /* or NULL */
  ARRAY(const struct module *) modules;
  ARRAY(const struct module *) held; /* those whose files it keeps open */
  ARRAY(const struct sent_site *) sites;
  ARRAY(const struct python_function *) functions; /* by id; NULL for those not heard of */
  struct jit jit;
  struct session *session;    /* the samples that are not yet in the harvest, or NULL */
  struct process process;     /* its weight in the timed harvest so far */
  int64_t covered_ns, own_ns; /* of the samples that are */
};

/* The uncovered time of brief images, by name. Chance leaves each with too much or too little, and
 * only their sum means anything. */
struct brief_pool {
  struct process process;
  int64_t uncovered_ns;
  size_t unlisted; /* images that have no other time */
};

struct process_tree {
  struct process_tree_options options;
  struct symbolizer *symbolizer;
  struct harvest harvests[KIND_COUNT]; /* those that are not wanted have no profile */
  struct harvest *timed;               /* the one of CPU or wall time, or NULL */
  ARRAY(struct image *) images;
  struct hash_index by_id;
  struct lockstep lockstep;
  ARRAY(struct brief_pool) pools;
  struct hash_index pools_by_name;
  int64_t now_ns, next_sweep_ns;
  int64_t epoch_ns;        /* see signal/stamp.h */
  size_t no_room_until;    /* the size of all timelines at which to try again to coarsen them */
  int64_t newest_image_ns; /* when the last new one was heard of */
  uint64_t dropped;        /* messages and cells that were of no use */
  struct tree_counts counts;
  bool has_heard, has_used_perf, has_used_ptrace;
};

/* False if the message is dropped. */
bool image_take(struct process_tree *tree, struct image *image, const struct message *message);

/* Call this after each pass: the samples that have just come are taken in the next one, by the perf
 * maps as they are now. Returns how long that pass can wait. */
int64_t images_follow_jit(struct process_tree *tree, int64_t now_ns);

/* The process's CPU clock at the last moment that we know of. */
int64_t image_last_cpu_ns(const struct image *image);

/* Moves its samples so far into the harvest. More may follow. */
void image_flush(struct process_tree *tree, struct image *image);
/* Moves the rest too, and frees it. */
void image_retire(struct process_tree *tree, struct image *image);
void image_free(struct image *image);

#endif
