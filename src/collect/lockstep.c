#include "collect/lockstep.h"

#include "base/bulky.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/proc_text.h"
#include "base/valgrind.h"
#include "signal/record.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>

/* A study needs this much sampled time. The rests between studies grow to a minute. */
#define WORTHY_NS (300 * NS_PER_MS)
#define LONGEST_REST_NS (60 * NS_PER_S)
#define MEAN_PAUSE_NS (20 * NS_PER_MS)
#define SURVEY_PAUSE_NS (50 * NS_PER_MS) /* at least */
/* A later look has waited for a processor, which the studied thread gives up only at some places.
 */
#define ON_TIME_NS (400 * NS_PER_US)

enum { WARM_UP_LOOKS = 2, LOOKS_PER_VERDICT = 16, MOST_LOOKS = 256 };

/* Samples count if their stack pointers are this close to the studied one. */
enum { SP_TOLERANCE = 1024 };

/* On aarch64 a leaf's own return address need not be on the stack. */
enum { FIRST_CALL = 1 + MACHINE_HAS_LR };

static uintptr_t return_address_of(const struct taken_sample *sample, size_t level) {
  return frame_address(sample->stack.frames[level]) + 1;
}

static void begin(struct study *study, const struct taken_sample *sample) {
  *study = (struct study){.tid = sample->tid, .sp = sample->sp, .looks = -WARM_UP_LOOKS};
  for (size_t i = FIRST_CALL; i < sample->near_depth && study->call_count < LOCKSTEP_CALLS; i++)
    study->calls[study->call_count++].return_address = return_address_of(sample, i);
}

static void count(struct study *study, const struct taken_sample *sample) {
  study->samples++;
  if (sample->sp - study->sp + SP_TOLERANCE > 2 * (uintptr_t)SP_TOLERANCE)
    return;
  for (struct call *call = study->calls; call < study->calls + study->call_count; call++) {
    size_t level = FIRST_CALL;
    while (level < sample->near_depth && return_address_of(sample, level) != call->return_address)
      level++;
    call->sampled_ns += level < sample->near_depth ? sample->weight_ns : 0;
  }
}

void lockstep_note(struct lockstep *lockstep, const struct taken_sample *sample) {
  struct study *study = &lockstep->study;
  if (sample->has_perf || sample->is_wall || sample->near_depth <= FIRST_CALL)
    return;
  lockstep->sampled_ns = MIN(lockstep->sampled_ns + sample->weight_ns, WORTHY_NS);
  if (study->tid == 0 && lockstep->rest_until_ns == 0 && lockstep->sampled_ns == WORTHY_NS)
    begin(study, sample);
  else if (study->tid == sample->tid && study->looks >= 0)
    count(study, sample);
}

static bool shares_our_processor(int tid) {
  enum { PROCESSOR_FIELD = 39 };
  char path[64], text[1024];
  (void)snprintf(path, sizeof path, "/proc/%d/task/%d/stat", tid, tid);
  return file_read_small(AT_FDCWD, path, text, sizeof text) <= 0 ||
         strtol(stat_field(text, PROCESSOR_FIELD), NULL, 10) == sched_getcpu();
}

/* The copy holds every slot of every sample that counts. False if the thread is out of reach. */
static bool look(struct study *study) {
  static uintptr_t copy[(2 * SP_TOLERANCE + RECORD_NEAR_BYTES) / sizeof(uintptr_t)] BULKY;
  const struct iovec local = {copy, sizeof copy};
  const struct iovec remote = {(void *)((study->sp - SP_TOLERANCE) & ~(uintptr_t)7), sizeof copy};
  valgrind_look_away();
  const long size =
      machine_syscall6(SYS_process_vm_readv, study->tid, (long)&local, 1, (long)&remote, 1, 0);
  valgrind_look_again();
  for (struct call *call = study->calls; call < study->calls + study->call_count; call++) {
    bool is_there = false;
    for (long i = 0; i < size / (long)sizeof *copy; i++)
      is_there |= machine_strip_signature(copy[i]) == call->return_address;
    call->sightings += is_there;
  }
  study->looks++;
  return size > 0;
}

enum verdict { FAIR, UNSURE, LOCKED };

/* Compares two proportions: the share of the time that samples give the call, and that of the looks
 * which found it. A call that was never found may be in another pid namespace. */
static enum verdict judge(const struct study *study, const struct call *call, int64_t now_ns) {
  const double least_gap = 0.08, sure_deviations = 4.5;
  const double unsure_deviations = study->is_trial ? 1.2 : 2.2;
  const double samples = (double)study->samples, looks = study->looks;
  const double sampled = MIN((double)call->sampled_ns / (double)(now_ns - study->from_ns), 1.0);
  const double gap = sampled - call->sightings / looks;
  /* Looks that displace the thread favour the places where it gives way. Only samples that nearly
   * all agree are then evidence, and otherwise the gap must be more than those looks could make. */
  if (gap < least_gap + (sampled < 0.9 ? sampled * study->shared_looks / looks : 0))
    return FAIR;
  const double pooled = (sampled * samples + call->sightings) / (samples + looks);
  const double variance = pooled * (1 - pooled) * (1 / samples + 1 / looks);
  if (study->is_trial && call->sightings > 0 &&
      gap * gap > sure_deviations * sure_deviations * variance)
    return LOCKED;
  return gap * gap > unsure_deviations * unsure_deviations * variance ? UNSURE : FAIR;
}

static enum verdict judge_all(const struct study *study, int64_t now_ns) {
  enum verdict verdict = FAIR;
  for (size_t i = 0; i < study->call_count; i++) {
    const enum verdict of_call = judge(study, &study->calls[i], now_ns);
    verdict = MAX(verdict, of_call);
  }
  return verdict;
}

/* A trial counts afresh, or it would inherit the chance that led to it. */
static enum verdict advance_survey(struct study *study, int64_t now_ns) {
  if (!look(study))
    return FAIR;
  if (judge_all(study, now_ns) == FAIR)
    return study->looks < LOOKS_PER_VERDICT ? UNSURE : FAIR;
  study->is_trial = true;
  study->looks = -WARM_UP_LOOKS;
  study->samples = 0;
  for (struct call *call = study->calls; call < study->calls + study->call_count; call++)
    call->sampled_ns = call->sightings = 0;
  return UNSURE;
}

static enum verdict advance_trial(struct study *study, int64_t now_ns) {
  if (now_ns - study->next_look_ns > ON_TIME_NS)
    return ++study->late_looks > study->looks / 2 + LOOKS_PER_VERDICT / 2 ? FAIR : UNSURE;
  if (!look(study))
    return FAIR;
  study->shared_looks += shares_our_processor(study->tid);
  const enum verdict verdict =
      study->looks % LOOKS_PER_VERDICT == 0 ? judge_all(study, now_ns) : UNSURE;
  return verdict == UNSURE && study->looks == MOST_LOOKS ? FAIR : verdict;
}

static enum verdict advance(struct study *study, int64_t now_ns) {
  if (study->looks >= 0)
    return study->is_trial ? advance_trial(study, now_ns) : advance_survey(study, now_ns);
  study->looks++;
  study->from_ns = now_ns;
  return UNSURE;
}

int64_t lockstep_pass(struct lockstep *lockstep, int64_t now_ns) {
  struct study *study = &lockstep->study;
  if (now_ns >= lockstep->rest_until_ns)
    lockstep->rest_until_ns = 0;
  if (study->tid == 0)
    return INT64_MAX;
  const enum verdict verdict = now_ns >= study->next_look_ns ? advance(study, now_ns) : UNSURE;
  if (verdict == UNSURE) {
    const int64_t pause_ns =
        MEAN_PAUSE_NS / 2 + (int64_t)(hash_word((uint64_t)now_ns) % MEAN_PAUSE_NS);
    if (now_ns >= study->next_look_ns)
      study->next_look_ns = now_ns + (study->is_trial ? pause_ns : SURVEY_PAUSE_NS);
    return study->is_trial ? study->next_look_ns - now_ns : INT64_MAX;
  }
  lockstep->is_locked = verdict == LOCKED;
  lockstep->rest_ns =
      MIN(lockstep->rest_ns != 0 ? 4 * lockstep->rest_ns : NS_PER_S, LONGEST_REST_NS);
  lockstep->rest_until_ns = now_ns + lockstep->rest_ns;
  lockstep->sampled_ns = study->tid = 0;
  return INT64_MAX;
}
