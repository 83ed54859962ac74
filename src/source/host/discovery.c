#include "source/host/discovery.h"

#include "process/own_thread.h"
#include "process/task_files.h"
#include "signal/forward.h"
#include "source/cpu/clocks.h"
#include "source/cpu/cpu_clock.h"
#include "source/host/labels.h"
#include "source/host/unsampled.h"
#include "unwind/modules.h"

#include <sys/param.h>
#include <time.h>

/* Each kind of look waits this many times its own cost before the next. */
enum { SCAN_PATIENCE = 200, TIMING_SCAN_PATIENCE = 20, REVIEW_PATIENCE = 2000 };

/* While nothing changes, a poll waits for this share of the time since something did. */
enum { CALM_PER_POLL = 3 };

#define ALERT_POLL_NS (10 * NS_PER_MS)
#define UNWRAPPED_POLL_NS (40 * NS_PER_MS)
#define CALM_POLL_NS (100 * NS_PER_MS)
#define LONGEST_POLL_NS (300 * NS_PER_MS)
#define ALERT_FOR_NS NS_PER_S
#define SUSPECT_NS (50 * NS_PER_MS)

static _Atomic bool wrappers_work; /* relaxed: a hint */

static struct {
  int64_t next_scan_ns, next_review_ns, alert_until_ns;
  int64_t reviewed_cpu_ns;
  bool has_doubts;        /* a thread may have opened SIGPROF, as each does once it has started */
  int64_t complete_at_ns; /* when the table last had every thread */
  int64_t calm_since_ns, poll_ns;
  size_t known_count;
  bool is_go;
} discovery;

void discovery_note_wrappers_work(void) {
  atomic_store_explicit(&wrappers_work, true, memory_order_relaxed);
}

bool discovery_wrappers_work(void) {
  return atomic_load_explicit(&wrappers_work, memory_order_relaxed);
}

/* The length of two polls. */
static int64_t recent_ns(void) { return 2 * MAX(discovery.poll_ns, CALM_POLL_NS); }

struct scan {
  bool is_first;
  size_t found;
};

static bool is_known(int tid) {
  threads_lock();
  const bool known = thread_find(tid) != NULL;
  threads_unlock();
  return known || own_threads_include(tid);
}

/* Without a collector a thread examines itself, and /proc would show the mask that we set. */
static enum task_mask read_mask(int tid) {
  return only_we_block_sigprof && tid == machine_tid() ? TASK_ACCEPTS : task_read_mask(tid);
}

static void enter_if_new(int tid, void *context) {
  struct scan *scan = context;
  if (is_known(tid))
    return;
  const bool refuses = read_mask(tid) == TASK_REFUSES;
  const int64_t cpu_ns = cpu_clock_read_ns(tid);
  threads_lock();
  struct thread *thread =
      cpu_ns >= 0 && thread_find(tid) == NULL ? thread_acquire(THREAD_FOUND) : NULL;
  if (thread != NULL) {
    if (tid == machine_pid())
      thread_use_main_stack(thread);
    thread->refuses_sigprof = refuses;
    thread->examined_cpu_ns = cpu_ns;
    thread->started_ns = clock_read_ns(CLOCK_MONOTONIC);
    atomic_store_explicit(&thread->slot.labels, labels_of(tid), memory_order_release);
    thread_slot_assign(&thread->slot, tid);
    /* A new thread makes up for its time so far in its first samples. One with more time than has
     * passed is not new: it has detached itself, and is ending. */
    const bool is_new =
        !scan->is_first && cpu_ns <= clock_read_ns(CLOCK_MONOTONIC) - discovery.complete_at_ns;
    clocks_arm(thread, is_new ? 0 : cpu_ns);
    scan->found++;
    discovery.has_doubts |= refuses;
  } else if (cpu_ns >= 0 && thread_find(tid) == NULL) {
    unsampled_note(NULL);
  }
  threads_unlock();
}

/* A timer whose thread has ended reads as disarmed, even if another thread has the id by now. */
static bool has_ended(const struct thread *thread, int64_t cpu_ns) {
  const int timer = atomic_load_explicit(&thread->slot.timer, memory_order_relaxed);
  struct itimerspec left = {{0, 0}, {0, 0}};
  if (cpu_ns < thread->examined_cpu_ns)
    return true;
  return thread->state == THREAD_FOUND && timer != 0 &&
         !atomic_load_explicit(&thread->slot.yielded, memory_order_relaxed) &&
         machine_syscall(SYS_timer_gettime, timer - 1, (long)&left, 0, 0) == 0 &&
         left.it_interval.tv_sec == 0 && left.it_interval.tv_nsec == 0;
}

/* Our own handler blocks SIGPROF too, and we often preempt a thread there, as it is what wakes us.
 * Such a thread is ready to run, and its samples are up to date. */
static bool may_be_in_our_handler(const struct thread *thread, int64_t cpu_ns) {
  return weight_overdue_ns(&thread->slot.account, cpu_ns) <= SUSPECT_NS &&
         task_is_runnable(thread_tid(thread));
}

static bool has_yielded(const struct thread *thread) {
  return atomic_load_explicit(&thread->slot.yielded, memory_order_relaxed);
}

/* A thread that has just woken from sigwait still shows SIGPROF as open. So a thread that is known
 * to block it is believed only when it seems open twice, and has run but not slept in between.
 * Go's threads would seldom pass that test, and all of them open the signal behind libc's back. */
static bool seems_to_refuse(struct thread *thread) {
  const int tid = thread_tid(thread);
  const bool is_suspect = !discovery.is_go && (thread->has_refused || has_yielded(thread));
  const int64_t sleeps_before = thread->sleeps_when_open;
  const int64_t sleeps = is_suspect ? task_count_sleeps(tid) : -1;
  const enum task_mask mask = read_mask(tid);
  thread->sleeps_when_open = mask == TASK_SEEMS_OPEN ? sleeps : -1;
  if (mask != TASK_SEEMS_OPEN || sleeps < 0)
    return mask == TASK_REFUSES;
  discovery.has_doubts |= sleeps_before < 0;
  return task_count_sleeps(tid) != sleeps_before;
}

/* A thread can block SIGPROF, or open it again, without passing through a wrapper. */
static void review_mask(struct thread *thread, int64_t cpu_ns) {
  const uint32_t mask_changes = atomic_load(&thread->slot.mask_changes);
  bool refuses = seems_to_refuse(thread);
  if (refuses && clocks_is_armed(thread) && !has_yielded(thread))
    refuses = !may_be_in_our_handler(thread, cpu_ns) && seems_to_refuse(thread);
  if (!refuses)
    thread_slot_resume_from_outside(&thread->slot, mask_changes);
  /* A thread that has yielded keeps its timer, and resumes by itself. */
  thread->has_refused = thread->refuses_sigprof = refuses && !has_yielded(thread);
}

static void review_thread(struct thread *thread) {
  const int64_t cpu_ns = cpu_clock_read_ns(thread_tid(thread));
  if (has_ended(thread, cpu_ns)) {
    thread_release(thread);
    return;
  }
  if (cpu_ns == thread->examined_cpu_ns)
    return;
  const bool is_overdue = weight_overdue_ns(&thread->slot.account, cpu_ns) > SUSPECT_NS;
  /* An attached thread is suspect only when its samples have stopped coming. */
  if (thread->state == THREAD_FOUND || thread->refuses_sigprof || is_overdue)
    review_mask(thread, cpu_ns);
  if (thread->refuses_sigprof) {
    clocks_disarm(thread);
    discovery.calm_since_ns = clock_read_ns(CLOCK_MONOTONIC);
  } else {
    clocks_arm(thread,
               cpu_ns - thread->examined_cpu_ns < recent_ns() ? thread->examined_cpu_ns : cpu_ns);
  }
  if (cpu_ns - thread->examined_cpu_ns > NS_PER_MS) {
    /* A thread that only runs between ticks never gets to ask for the perf clock itself. */
    clocks_suggest_perf(thread, cpu_ns);
    if (clocks_are_running() && !(clocks_is_armed(thread) && clocks_can_signal(thread)))
      unsampled_note(thread);
  }
  thread->examined_cpu_ns = cpu_ns;
}

static void review_threads(bool only_found) {
  for (size_t i = 0; i < threads_size(); i++) {
    threads_lock();
    struct thread *thread = thread_at(i);
    const bool is_in_doubt = (thread->refuses_sigprof || has_yielded(thread)) &&
                             (discovery.is_go || thread->sleeps_when_open >= 0);
    if (thread->state == THREAD_FOUND ||
        (thread->state == THREAD_ATTACHED && (!only_found || is_in_doubt)))
      review_thread(thread);
    threads_unlock();
  }
}

/* Under threads_lock. */
static size_t count_known(void) { return threads_size() - threads_in_state(THREAD_FREE); }

static bool counts_differ(void) {
  const int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
  const int tasks = tasks_count();
  threads_lock();
  const size_t known = count_known();
  threads_unlock();
  const bool differ = tasks >= 0 && (size_t)(tasks - own_threads_count()) != known;
  /* One that had ended unseen may have hidden a new one from the count for a poll or two. */
  if (!differ)
    discovery.complete_at_ns = now_ns - recent_ns();
  return differ;
}

static void look(int64_t now_ns, bool only_found) {
  struct scan scan = {.is_first = false};
  discovery.has_doubts = false;
  review_threads(only_found);
  if (counts_differ())
    tasks_visit(enter_if_new, &scan);
  if (scan.found > 0)
    discovery.alert_until_ns = now_ns + ALERT_FOR_NS;
}

void discovery_refresh(void) { look(clock_read_ns(CLOCK_MONOTONIC), false); }

void discovery_begin(void) {
  struct scan scan = {.is_first = true};
  discovery.next_scan_ns = discovery.next_review_ns = 0;
  discovery.is_go = module_main_is_go();
  discovery.complete_at_ns = discovery.calm_since_ns = clock_read_ns(CLOCK_MONOTONIC);
  discovery.alert_until_ns =
      discovery_wrappers_work() ? 0 : clock_read_ns(CLOCK_MONOTONIC) + ALERT_FOR_NS;
  review_threads(false);
  if (counts_differ())
    tasks_visit(enter_if_new, &scan);
}

/* Nothing can have changed in a process that has not run. */
static bool host_has_run(void) {
  const int64_t cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - own_threads_cpu_ns();
  if (cpu_ns - discovery.reviewed_cpu_ns < NS_PER_MS &&
      cpu_ns >= discovery.reviewed_cpu_ns - NS_PER_MS)
    return false;
  discovery.reviewed_cpu_ns = cpu_ns;
  return true;
}

/* Each wake-up costs about 100 microseconds, as it finds every cache cold. A process that makes its
 * threads through our wrapper, and has long had the same number, does not need many. */
static int64_t choose_poll_ns(int64_t now_ns, bool times_ends) {
  threads_lock();
  const size_t known_count = count_known();
  const bool has_found = threads_in_state(THREAD_FOUND) > 0;
  if (known_count != discovery.known_count || has_found)
    discovery.calm_since_ns = now_ns;
  threads_unlock();
  discovery.known_count = known_count;
  if (now_ns < discovery.alert_until_ns || (times_ends && has_found))
    return ALERT_POLL_NS;
  if (!discovery_wrappers_work() || discovery.is_go)
    return UNWRAPPED_POLL_NS;
  const int64_t share_ns = (now_ns - discovery.calm_since_ns) / CALM_PER_POLL;
  return MIN(MAX(share_ns, CALM_POLL_NS), LONGEST_POLL_NS);
}

int64_t discovery_poll(int64_t now_ns, bool times_ends) {
  const int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
  if (now_ns >= discovery.next_review_ns) {
    if (host_has_run() || counts_differ())
      look(now_ns, false);
    discovery.next_review_ns =
        now_ns + REVIEW_PATIENCE * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
  } else if (now_ns >= discovery.next_scan_ns &&
             (discovery.is_go || counts_differ() || discovery.has_doubts)) {
    look(now_ns, true);
    discovery.next_scan_ns = now_ns + (times_ends ? TIMING_SCAN_PATIENCE : SCAN_PATIENCE) *
                                          (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
  }
  discovery.poll_ns = choose_poll_ns(now_ns, times_ends);
  return discovery.poll_ns;
}
