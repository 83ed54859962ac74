/* The profiles that the API has started. A forked child begins with none. */
#ifndef CPUPROF_API_CONTROL_H
#define CPUPROF_API_CONTROL_H

#include "base/lock.h"
#include "collect/session.h"
#include "cpuprof.h"

struct titled_session {
  char *title; /* owned */
  struct session *session;
};

/* Each part has its own lock, so that neither delays the other. */
extern struct control {
  struct {
    struct lock lock;
    struct session *running;
    struct profile *unsaved; /* stopped, but its file could not be written */
  } untitled;
  struct {
    struct lock lock;
    size_t count;
    struct titled_session running[CPUPROF_MAX_SESSIONS]; /* oldest first */
  } titled;
} control;

/* Registers the fork handler, once. */
void control_init(void);

/* Takes one of the locks above. */
void control_lock(struct lock *lock);

/* Checks the options and does what a start needs of the loader, then takes the lock unless that
 * failed. The loader's lock must come first: a constructor that holds it may be calling us. */
int control_lock_to_start(struct lock *lock, const struct session_options *options,
                          struct error *error);

#endif
