#include "cli/record/watch.h"

#include "base/clock.h"
#include "source/outside/proc.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

/* How long to wait for descendants after the program ends. Those that got the same Ctrl-C can save
 * their profiles in that time, and others can reach a checkpoint. */
#define GRACE_NS NS_PER_S
#define PROGRESS_EVERY_NS (500 * NS_PER_MS)
#define END_CHECK_NS (50 * NS_PER_MS)

static bool has_ended(int pid) {
  struct proc_stat stat;
  return !proc_read_stat(pid, &stat) || (stat.state == 'Z' && stat.thread_count <= 1);
}

static bool have_all_ended(const struct plan *plan) {
  for (size_t i = 0; i < plan->pid_count; i++)
    if (!has_ended(plan->pids[i]))
      return false;
  return true;
}

static void begin(struct watch *watch) {
  watch->has_begun = true;
  watch->began_ns = clock_read_ns(CLOCK_MONOTONIC);
  watch->time_ns = clock_read_ns(CLOCK_REALTIME);
  gather_set_pause(watch->gathering, false,
                   watch->plan->duration_ns > 0 ? watch->began_ns + watch->plan->duration_ns : 0);
}

/* After a delay, it is enough that some of the processes are left. */
static int attach_all(struct watch *watch, struct error *error) {
  const struct plan *plan = watch->plan;
  for (size_t i = 0; i < plan->pid_count; i++) {
    const int result = outside_attach(watch->gathering->outside, plan->pids[i], error);
    if (result < 0 && (result != -ESRCH || have_all_ended(plan)))
      return result;
  }
  begin(watch);
  return 0;
}

int watch_attach(struct watch *watch, struct error *error) {
  return watch->plan->delay_ns == 0 ? attach_all(watch, error) : 0;
}

static void watch_descendants(const struct watch *watch) {
  if (plan_is_timed(watch->plan))
    outside_watch_descendants(watch->gathering->outside, watch->born_after_ns,
                              watch->plan->delay_ns == 0);
}

int watch_release_child(struct watch *watch, bool is_foreign) {
  struct proc_stat child;
  struct error error;
  watch->born_after_ns = proc_read_stat(watch->run->child, &child) ? child.began_ns : 0;
  if (watch->plan->delay_ns == 0) {
    if ((is_foreign || watch->plan->is_all_outside) && plan_is_timed(watch->plan) &&
        outside_attach_child(watch->gathering->outside, watch->run->child, &error) < 0)
      command_warn("%s", error.text);
    watch_descendants(watch);
    begin(watch);
  }
  return run_release(watch->run);
}

static int end_delay(struct watch *watch, struct error *error) {
  if (watch->plan->pid_count > 0)
    return attach_all(watch, error);
  watch_descendants(watch);
  begin(watch);
  return 0;
}

static void show_progress(struct watch *watch, int64_t now_ns, int64_t edge_ns) {
  const bool shares_terminal = watch->plan->pid_count == 0;
  const int64_t processes = atomic_load(&watch->gathering->process_count);
  watch->next_progress_ns = now_ns + PROGRESS_EVERY_NS;
  if (!watch->has_begun)
    progress_status(shares_terminal, "recording begins in %" PRId64 " s",
                    (edge_ns - now_ns + NS_PER_S - 1) / NS_PER_S);
  else
    progress_status(
        shares_terminal, "recording: %" PRId64 " s, %" PRId64 " samples, %" PRId64 " process%s%s",
        (now_ns - watch->began_ns) / NS_PER_S, atomic_load(&watch->gathering->sample_count),
        processes, processes == 1 ? "" : "es", shares_terminal ? "" : " (Ctrl-C ends it)");
}

/* Returns how long it can wait, or -1 if the recording is over. */
static int64_t check_end(struct watch *watch, int64_t now_ns) {
  struct run *run = watch->run;
  run_attend(run);
  if (watch->plan->pid_count > 0) {
    watch->end = run->is_interrupted ? WATCH_INTERRUPTED : WATCH_ENDED;
    return run->is_interrupted || have_all_ended(watch->plan) ? -1 : END_CHECK_NS;
  }
  if (run->ended_ns == 0)
    return INT64_MAX;
  const int64_t left_ns = run->ended_ns + GRACE_NS - now_ns;
  return run->has_children && left_ns > 0 && watch->has_begun ? left_ns : -1;
}

int watch_record(struct watch *watch, struct error *error) {
  const struct plan *plan = watch->plan;
  struct gathering *gathering = watch->gathering;
  const int64_t delayed_until_ns = clock_read_ns(CLOCK_MONOTONIC) + plan->delay_ns;
  int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
  int result = 0;
  watch->next_progress_ns = progress_is_wanted() ? now_ns + PROGRESS_EVERY_NS : INT64_MAX;
  if (!watch->has_begun)
    gather_set_pause(gathering, true, delayed_until_ns);
  for (int64_t pause_ns; result == 0 && (pause_ns = check_end(watch, now_ns)) >= 0;
       now_ns = clock_read_ns(CLOCK_MONOTONIC)) {
    const int64_t until_ns =
        plan->duration_ns > 0 ? watch->began_ns + plan->duration_ns : INT64_MAX;
    const int64_t edge_ns = watch->has_begun ? until_ns : delayed_until_ns;
    if (now_ns >= edge_ns && watch->has_begun) {
      watch->end = WATCH_TIMED_OUT;
      break;
    }
    if (now_ns >= edge_ns) {
      result = end_delay(watch, error);
      continue;
    }
    if (now_ns >= watch->next_progress_ns)
      show_progress(watch, now_ns, edge_ns);
    gather_serve_requests(gathering);
    const int64_t sampling_ns = outside_pass(gathering->outside, now_ns);
    pause_ns = MIN(MIN(pause_ns, sampling_ns), MIN(edge_ns, watch->next_progress_ns) - now_ns);
    /* The tracer takes SIGCHLD, and so may have hidden news of a child. */
    if (!run_has_news())
      outside_sleep(gathering->outside, (int[]){watch->run->signals, gathering->requests},
                    pause_ns);
  }
  progress_end();
  watch->duration_ns = watch->has_begun ? (watch->run->ended_ns ?: now_ns) - watch->began_ns : 0;
  return result;
}
