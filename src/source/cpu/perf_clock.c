#include "source/cpu/perf_clock.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/private_file.h"
#include "process/collector.h"
#include "signal/handler.h"
#include "signal/record.h"
#include "source/cpu/clocks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* A thread that keeps blocking SIGPROF loses the clock each time, and soon stays on its timer. */
enum { MOST_GRANTS = 8 };

static char trial_program[PATH_MAX]; /* set at load, if there was a filter then */

static struct perf {
  int64_t period_ns;
  bool insists, is_in_use, is_known_safe;
  const char *obstacle;
} perf;

bool perf_clock_is_in_use(void) { return perf.is_in_use; }
const char *perf_clock_obstacle(void) { return perf.obstacle; }

static void offer(bool offers) {
  atomic_store_explicit(&recorder.offers_perf, offers, memory_order_relaxed);
}

/* Longer by 1.6%, in the golden ratio, so that it shares no beat with a loop at a round rate. */
static int64_t off_beat(int64_t period_ns) { return period_ns + period_ns * 1618034 / 100000000; }

void perf_clock_set_period(int64_t period_ns, bool insists) {
  period_ns = off_beat(period_ns);
  if (period_ns == perf.period_ns && insists == perf.insists)
    return;
  perf.period_ns = period_ns;
  perf.insists = insists;
  perf.is_in_use = false;
  perf.obstacle = NULL;
  threads_lock();
  for (size_t i = 0; i < threads_size(); i++) {
    thread_slot_drop_perf(&thread_at(i)->slot);
    thread_at(i)->perf_grants = 0;
  }
  threads_unlock();
  offer(period_ns != 0);
}

static int open_event(int tid) {
  struct perf_event_attr attributes = {.size = sizeof attributes,
                                       .type = PERF_TYPE_SOFTWARE,
                                       .config = PERF_COUNT_SW_TASK_CLOCK,
                                       .sample_period = (uint64_t)perf.period_ns,
                                       .disabled = 1,
                                       .exclude_kernel = 1,
                                       .exclude_hv = 1};
  return (int)machine_syscall6(SYS_perf_event_open, (long)&attributes, tid, -1, -1,
                               PERF_FLAG_FD_CLOEXEC, 0);
}

/* A signal names the descriptor that asked for it, and the handler knows ours by that. */
static void *route_and_map(int fd, int tid) {
  const struct f_owner_ex owner = {F_OWNER_TID, tid};
  const bool routed = dup2(fd, PERF_DESCRIPTOR) == PERF_DESCRIPTOR &&
                      fcntl(PERF_DESCRIPTOR, F_SETOWN_EX, &owner) == 0 &&
                      fcntl(PERF_DESCRIPTOR, F_SETSIG, SIGPROF) == 0 &&
                      fcntl(PERF_DESCRIPTOR, F_SETFL, O_ASYNC) == 0;
  dup2(STDOUT_FILENO, PERF_DESCRIPTOR); /* a placeholder again */
  return routed ? mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0) : MAP_FAILED;
}

/* The first event on a machine can take milliseconds to open, so that is done without the lock. */
static void grant(struct thread *thread, int tid) {
  const int fd = open_event(tid);
  if (fd < 0) {
    if (fd != -ESRCH && fd != -EMFILE && fd != -ENOMEM)
      perf.obstacle = fd == -EACCES || fd == -EPERM
                          ? "it is not allowed; see kernel.perf_event_paranoid"
                          : "the kernel does not offer it";
    return;
  }
  void *page = route_and_map(fd, tid);
  if (page != MAP_FAILED) {
    threads_lock();
    const bool is_given =
        thread_tid(thread) == tid && clocks_add_perf(thread, (uintptr_t)page, perf.period_ns);
    threads_unlock();
    if (is_given && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0)
      perf.is_in_use = true;
    else if (!is_given)
      munmap(page, 1);
  }
  close(fd);
}

int perf_clock_attach(struct error *error) {
  (void)error;
  if (!child_started_under_filter() ||
      private_file_find("cpuprof-try-perf", trial_program, NULL) < 0)
    trial_program[0] = '\0';
  return 0;
}

/* Only for the filters that the process was started with. Those let it exec, but one that it has
 * added since may kill it for starting the trial too. */
static const char *try_in_child(void) {
  if (!child_started_under_filter() || !child_is_allowed(0))
    return NULL;
  const struct child_request request = {(const char *const[]){trial_program, NULL},
                                        (const char *const[]){NULL}, &(struct buffer){0},
                                        clock_read_ns(CLOCK_MONOTONIC) + NS_PER_S};
  struct child_output output;
  const int result = child_run(&request, &output);
  const bool has_survived = output.size > 0;
  child_output_free(&output);
  if (result < 0)
    return "a seccomp filter is in force, and cpuprof-try-perf could not be run to try it";
  return has_survived ? NULL : "a seccomp filter would kill the process for it";
}

static const char *find_obstacle(void) {
  if (!collector_has_own_descriptors())
    return "it would need one of the program's descriptors";
  if (!perf.insists && prctl(PR_GET_SECCOMP) != 0)
    return "a seccomp filter is in force; if it allows perf, set CPUPROFILE_CLOCK=perf";
  const char *obstacle = perf.is_known_safe ? NULL : try_in_child();
  perf.is_known_safe = obstacle == NULL;
  return obstacle;
}

static bool is_due(struct thread *thread) {
  return atomic_load_explicit(&thread->slot.wants_perf, memory_order_relaxed) &&
         atomic_load_explicit(&thread->slot.perf_page, memory_order_relaxed) == 0 &&
         clocks_is_armed(thread) && thread->perf_grants < MOST_GRANTS && ++thread->perf_grants;
}

void perf_clock_serve(void) {
  if (!atomic_exchange_explicit(&recorder.perf_is_wanted, false, memory_order_relaxed) ||
      perf.period_ns == 0)
    return;
  if (perf.obstacle == NULL)
    perf.obstacle = find_obstacle();
  for (size_t i = 0; i < threads_size() && perf.obstacle == NULL; i++) {
    threads_lock();
    struct thread *thread = thread_at(i);
    const int tid = is_due(thread) ? thread_tid(thread) : 0;
    threads_unlock();
    if (tid != 0)
      grant(thread, tid);
  }
  offer(perf.obstacle == NULL);
}

void perf_clock_reset(void) {
  perf = (struct perf){.period_ns = 0};
  offer(false);
}
