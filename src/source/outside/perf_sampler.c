#include "source/outside/perf_sampler.h"

#include "base/clock.h"
#include "base/memory.h"
#include "collect/session.h"
#include "source/outside/kernel_time.h"
#include "source/outside/peek.h"

#include <errno.h>
#include <sys/param.h>

#define CLOCKS_EVERY_NS (50 * NS_PER_MS)
enum { MOST_LISTINGS = 4, SETTLING_PATIENCE = 100 };

static int attach_thread(struct perf_sampler *sampler, struct target *target, int tid) {
  struct proc_stat stat;
  struct proc_schedule schedule;
  const int result = perf_rings_add_thread(&sampler->rings, tid);
  if (result < 0)
    return result;
  struct target_thread *thread = target_add_thread(target, tid);
  if (thread == NULL)
    return -ENOMEM;
  if (proc_read_stat(tid, &stat) && proc_read_schedule(tid, &schedule)) {
    memcpy(thread->name, stat.name, sizeof thread->name);
    thread->settled_ns = schedule.cpu_ns;
    thread->settled_system_ns = stat.system_ns;
  }
  return 0;
}

/* A thread that has no events yet may start another, so the list is read until it has no new one.
 * Some of those have inherited events too: see is_duplicate in perf_records.c. */
static int attach_threads(struct perf_sampler *sampler, struct target *target) {
  proc_ids tids = {0};
  int result = 0;
  bool has_new = true;
  for (int i = 0; i < MOST_LISTINGS && has_new && result == 0 && proc_list(target->pid, &tids);
       i++) {
    has_new = false;
    if (i == 0 && tids.count > perf_rings_room(&sampler->rings))
      perf_rings_sweep(&sampler->rings);
    if (i == 0 && tids.count > perf_rings_room(&sampler->rings))
      result = -EMFILE;
    for (size_t j = 0; j < tids.count && result == 0; j++) {
      if (target_find_thread(target, (int)tids.items[j]) != NULL)
        continue;
      result = attach_thread(sampler, target, (int)tids.items[j]);
      has_new |= result == 0;
      result = result == -ESRCH ? 0 : result;
    }
  }
  if (result < 0 && target->threads.count > 0)
    outbox_comment(&sampler->targets->outbox,
                   QUALITY_NOT_SAMPLED "some threads of process %d, as perf refused them: %s",
                   target->pid, result == -EMFILE ? "raise ulimit -n" : strerror(-result));
  memory_free(tids.items);
  return target->threads.count > 0 ? 0 : result ?: -ESRCH;
}

int perf_sampler_attach(struct perf_sampler *sampler, int pid, bool has_startup,
                        struct target **target) {
  *target = targets_add(sampler->targets, pid, WAY_PERF, has_startup);
  const int result = *target != NULL ? attach_threads(sampler, *target) : -ENOMEM;
  if (result < 0 && *target != NULL) {
    (*target)->is_left = true;
    targets_remove(sampler->targets, *target);
  }
  /* From here on, records tell of new mappings. */
  for (size_t i = 0; result == 0 && i < (*target)->threads.count; i++)
    if (target_read_maps(sampler->targets, *target, (int)(*target)->threads.items[i].id))
      break;
  return result;
}

void perf_sampler_remove(struct perf_sampler *sampler, struct target *target, int64_t ended_ns) {
  const int64_t read_ns = target->read_ns;
  if (!target_read_clock(target, ended_ns))
    sampler->most_unseen_ns += MIN(MAX(ended_ns - read_ns, 0) + CLOCKS_EVERY_NS, NS_PER_S);
  sampler->seen_ns += target->status.cpu_ns - target->attached_cpu_ns;
  targets_remove(sampler->targets, target);
}

/* Lost records may have been of mappings, or of a process's end. */
static void review(struct perf_sampler *sampler, struct target *target, int64_t now_ns) {
  if (target_read_clock(target, now_ns)) {
    if (sampler->has_lost_records)
      target_read_maps(sampler->targets, target, target->pid);
  } else if (now_ns - target->read_ns > NS_PER_S) {
    perf_sampler_remove(sampler, target, now_ns);
  }
}

static void each_target(struct perf_sampler *sampler, int64_t now_ns,
                        void (*visit)(struct perf_sampler *, struct target *, int64_t)) {
  for (size_t i = sampler->targets->processes.count; i-- > 0;) {
    struct target *target = sampler->targets->processes.items[i].item;
    if (target->status.way == WAY_PERF)
      visit(sampler, target, now_ns);
  }
}

static void settle(struct perf_sampler *sampler, struct target *target, int64_t now_ns) {
  (void)now_ns;
  if (!sampler->rings.options.samples_kernel)
    kernel_time_settle(sampler->targets, target);
}

int64_t perf_sampler_pass(struct perf_sampler *sampler, int64_t now_ns) {
  perf_rings_drain(&sampler->rings, perf_records_take, sampler);
  const int64_t peek_ns = peek_pass(&sampler->peeker, sampler->targets, now_ns);
  if (now_ns >= sampler->next_clocks_ns) {
    each_target(sampler, now_ns, review);
    sampler->has_lost_records = false;
    sampler->next_clocks_ns = now_ns + CLOCKS_EVERY_NS;
    if (now_ns >= sampler->next_settling_ns) {
      const int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
      each_target(sampler, now_ns, settle);
      sampler->next_settling_ns =
          now_ns + SETTLING_PATIENCE * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
    }
  }
  return MIN(sampler->next_clocks_ns - now_ns, peek_ns);
}

/* A brief process is gone before its clock can be read, but the events have counted its time. */
static void send_unseen_time(struct perf_sampler *sampler) {
  const int64_t unseen_ns =
      MIN(sampler->rings.closed_ns - sampler->seen_ns, sampler->most_unseen_ns);
  struct targets *targets = sampler->targets;
  if (sampler->has_duplicates || targets->leaves_members ||
      !session_is_much(unseen_ns, sampler->rings.closed_ns, targets->period_ns))
    return;
  struct status *status = outbox_add(&targets->outbox, 0, MESSAGE_STATUS, sizeof *status);
  if (status != NULL)
    *status = (struct status){.cpu_ns = unseen_ns,
                              .first_round = 1,
                              .stage = STAGE_EXIT,
                              .way = WAY_PERF,
                              .name = PROFILE_FRAME_ENDED};
}

void perf_sampler_end(struct perf_sampler *sampler) {
  const int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
  perf_rings_drain(&sampler->rings, perf_records_take, sampler);
  perf_rings_stop(&sampler->rings);
  perf_rings_drain(&sampler->rings, perf_records_take, sampler);
  each_target(sampler, now_ns, review);
  each_target(sampler, now_ns, settle);
  each_target(sampler, now_ns, perf_sampler_remove);
  send_unseen_time(sampler);
  if (sampler->was_full)
    outbox_comment(&sampler->targets->outbox,
                   "perf's rings of %zu KiB were full at times, so samples are " PROFILE_FRAME_LOST
                   ": use a lower -F",
                   sampler->rings.ring_bytes >> 10);
  if (sampler->was_throttled)
    outbox_comment(&sampler->targets->outbox, QUALITY_NOT_SAMPLED
                   "moments in which the kernel throttled perf: use a lower -F, or raise "
                   "kernel.perf_event_max_sample_rate");
}
