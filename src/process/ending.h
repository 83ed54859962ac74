/* Runs what the environment asks for, from load to the end of the process, however that comes. */
#ifndef CPUPROF_PROCESS_ENDING_H
#define CPUPROF_PROCESS_ENDING_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* One thing that a variable can ask for. Unless noted, its functions run on the collector. */
struct lifetime_task {
  bool (*configure)(void); /* at load; false if it is not asked for */
  void (*begin)(void);     /* after that, and again in each forked child */
  int64_t (*pass)(int64_t now_ns);
  void (*save)(bool is_final);
  bool (*has_nothing_to_save)(void); /* on any thread, in any context */
  void (*forget_descriptors)(void);
  void (*inherit)(void); /* in a forked child, before `begin` */
};

/* Begins the tasks, unless that has been done. Not for a signal handler. */
int lifetime_begin(struct error *error);

/* The rest are safe in a signal handler and after vfork, give up after a time, and keep errno. */

/* The process is about to end. */
void lifetime_end(void);

/* The process may be about to vanish, as by exec. No file is written until lifetime_resume. */
void lifetime_pause(void);
void lifetime_resume(void);

/* A signal is ending the process. Its other threads run on until the save is done, so be brief. */
bool lifetime_is_dying(void);

#endif
