/* Notices a thread that loops in step with the kernel's tick, at which all timer samples fall.
 *
 * The samples alone cannot show that. So now and then one sample is studied: its thread's stack is
 * read at random moments, without a signal, in search of the sample's return addresses. One that is
 * there much less often than the samples say has been favoured by the tick. Stale addresses on the
 * stack and time that the thread sleeps can hide that, but cannot feign it.
 *
 * A wake-up costs more than a look. So a study begins with a survey, whose looks come when the
 * caller is awake anyway. Only if that raises a doubt does a trial follow, at moments of its own.
 */
#ifndef CPUPROF_COLLECT_LOCKSTEP_H
#define CPUPROF_COLLECT_LOCKSTEP_H

#include "collect/taken_sample.h"

#define LOCKSTEP_COMMENT                                                                           \
  "samples seem locked to the kernel's tick: the program loops in step with it, so the shares "    \
  "may "                                                                                           \
  "be far off. The perf clock avoids that"

enum { LOCKSTEP_CALLS = 12 };

/* Zero is a start. */
struct lockstep {
  bool is_locked; /* by the latest study */
  int64_t rest_until_ns, rest_ns;
  int64_t sampled_ns; /* of all threads, since the last study */
  struct study {
    int tid; /* 0 between studies */
    bool is_trial;
    uintptr_t sp;
    int64_t from_ns, next_look_ns;
    int looks;                    /* negative while earlier samples may still come in */
    int late_looks, shared_looks; /* the second were made on the thread's own processor */
    int64_t samples;
    size_t call_count;
    struct call {
      uintptr_t return_address;
      int64_t sampled_ns;
      int sightings;
    } calls[LOCKSTEP_CALLS];
  } study;
};

/* For every CPU sample. */
void lockstep_note(struct lockstep *lockstep, const struct taken_sample *sample);

/* Call it when the samples so far have been noted. Returns how long it can wait for the next call.
 */
int64_t lockstep_pass(struct lockstep *lockstep, int64_t now_ns);

/* A little less than `pause_ns`, at random. Regular wake-ups would be in step with the loop too. */
static inline int64_t lockstep_jitter(int64_t pause_ns, int64_t now_ns) {
  return pause_ns - (int64_t)(hash_word((uint64_t)now_ns) % (uint64_t)(pause_ns / 8));
}

#endif
