#ifndef CPUPROF_COLLECT_TREE_HARVEST_H
#define CPUPROF_COLLECT_TREE_HARVEST_H
/* The one profile of a kind that many processes add up to. Each sample has the labels "process",
 * "pid" and perhaps "command_line", and the busiest process gives the main program. */

#include "base/error.h"
#include "collect/stack_table.h"
#include "profile/quality.h"

enum { PROCESS_NAME_SIZE = 64 };

/* One program in one process. After an exec, the same pid has a second entry. */
struct process {
  char name[PROCESS_NAME_SIZE];
  const char *command_line; /* or NULL; only needed until harvest_list */
  int pid;                  /* 0 for several processes of this name */
  int64_t weight;
  size_t count; /* after harvest_list: of the processes that it stands for */
};

/* Initialize with zeros, an empty `profile` of the kind, and the sample type to weigh by. */
struct harvest {
  struct profile *profile;
  uint32_t type;
  ARRAY(struct process)
  processes;              /* with any weight; in the end one for each name, by falling weight */
  struct quality quality; /* summed */
  int64_t most_weight;
  struct mapping program; /* of the process with that weight; its texts are the profile's */
  int failure;            /* 0, or the negative errno value for which something is missing */
};

/* Takes the result of a step that adds to the harvest. */
static inline void harvest_check(struct harvest *harvest, int result) {
  if (result < 0)
    harvest->failure = result;
}

/* Adds the stacks of a process, or of a part of its run, and adds their weight to the process's. */
void harvest_add(struct harvest *harvest, struct process *process, const struct profile *part);
/* The same for time that has no stack, as one named frame. Returns the sample's index, or a
 * negative number if there is none. */
int harvest_add_frame(struct harvest *harvest, struct process *process, const char *frame,
                      int64_t count, int64_t weight_ns);
/* Call it once for each process or pool of them, when all of it has been added. `count` is of the
 * processes that no other entry stands for. */
void harvest_list(struct harvest *harvest, const struct process *process, size_t count);

/* Sorts the processes, puts the main program first and states the quality. */
int harvest_complete(struct harvest *harvest, struct error *error);
void harvest_free(struct harvest *harvest);

/* The sum of the values of this type; 0 if there is no such type. */
int64_t harvest_total(const struct harvest *harvest, const char *type);

#endif
