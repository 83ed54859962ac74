/* What the collector does: it moves samples from the ring into the sessions, and keeps the clocks
 * at the rate of the fastest. These run on the collector, or in a call that it runs. */
#ifndef CPUPROF_SOURCE_SAMPLING_H
#define CPUPROF_SOURCE_SAMPLING_H

#include "collect/session.h"
#include "process/collector.h"

/* Work that the layers above do on the collector. Any member may be NULL. */
struct engine_observer {
  struct engine_observer *next;
  /* After each pass. Returns how long it can wait for the next. */
  int64_t (*pass)(int64_t now_ns);
  /* A thread has answered a signal from SOURCE_DUMP. */
  void (*take_answer)(const struct taken_sample *sample);
  /* The collector is about to end, and takes its descriptors along. */
  void (*release_descriptors)(void);
  /* The host's last thread has ended without calling exit. */
  void (*host_ended)(void);
  /* In a forked child, where no session runs and no descriptor of the collector exists. */
  void (*after_fork)(void);
};

extern const struct collector_work engine_work;

/* `observer` is static. Adding it again changes nothing. */
void engine_observe(struct engine_observer *observer);

int engine_start_session(const struct session_options *options, struct session **out,
                         struct error *error);

/* The session takes no more samples, and stays the caller's to free. */
void engine_stop_session(struct session *session);

/* Puts a fresh session in the place of a running one, which is ended and stays the caller's to
 * free. The clocks run on, so each sample falls in one of the two. With `may_carry`, time that
 * samples are about to cover is left to the new one. NULL, with nothing changed, without memory. */
struct session *engine_renew_session(struct session *session, bool may_carry);

bool engine_has_sessions(void);

/* Whether a deferred sample is waiting that needs some module to stay loaded. Any thread may ask.
 */
bool engine_has_urgent_samples(void);

/* In a forked child. The parent's sessions are left to their owners. */
void engine_reset_after_fork(void);
void engine_notify_after_fork(void);

#endif
