#include "signal/perf_event.h"

#include "base/bulky.h"
#include "base/status_field.h"
#include "base/syscall.h"
#include "signal/handler.h"
#include "signal/member.h"
#include "signal/perf_attributes.h"
#include "signal/safe_read.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

/* The last number of the smallest descriptor table, which the host is unlikely to use. */
enum { RARE_DESCRIPTOR = 63 };

struct perf_events perf_events;
/* Those that threads have had. */
static _Atomic uint64_t descriptors[PERF_MOST_DESCRIPTORS / 64] BULKY;

const char *perf_event_filter_obstacle(void) {
  if (machine_syscall(SYS_prctl, PR_GET_SECCOMP, 0, 0, 0) == 0)
    return NULL;
  const long tried = atomic_load_explicit(&perf_events.tried_filters, memory_order_relaxed);
  const long count = tried != 0 ? status_field(OWN_STATUS, STATUS_FILTERS) : -1;
  if (count > 0 && (count == tried || count == -tried))
    return count == tried ? NULL : PERF_KILLED_BY_FILTER;
  return PERF_UNDER_FILTER;
}

int perf_event_create(const struct thread_slot *slot, int tid, int64_t period_ns) {
  static const struct perf_event_attr model = PERF_CLOCK_ATTRIBUTES;
  struct perf_event_attr attributes;
  copy_bytes(&attributes, &model, sizeof model);
  attributes.sample_period = (uint64_t)period_ns;
  const int fd = (int)machine_syscall6(SYS_perf_event_open, (long)&attributes, tid, -1, -1,
                                       PERF_FLAG_FD_CLOEXEC, 0);
  if (fd < 0 && fd != -ESRCH && fd != -EMFILE && fd != -ENOMEM && !perf_event_is_given(slot))
    atomic_store_explicit(&perf_events.obstacle,
                          fd == -EACCES || fd == -EPERM
                              ? PERF_UNUSED "it is not allowed; see kernel.perf_event_paranoid"
                              : PERF_UNUSED "the kernel does not offer it",
                          memory_order_relaxed);
  return fd;
}

bool perf_event_route(int fd, int tid) {
  const struct f_owner_ex owner = {F_OWNER_TID, tid};
  return machine_syscall(SYS_fcntl, fd, F_SETOWN_EX, (long)&owner, 0) == 0 &&
         machine_syscall(SYS_fcntl, fd, F_SETSIG, SIGPROF, 0) == 0 &&
         machine_syscall(SYS_fcntl, fd, F_SETFL, O_ASYNC, 0) == 0;
}

uintptr_t perf_event_map(int fd) {
  const long page = machine_syscall6(SYS_mmap, 0, 1, PROT_READ, MAP_SHARED, fd, 0);
  return page < 0 ? 0 : (uintptr_t)page;
}

/* Sequentially consistent: see thread_slot_yield. */
void perf_event_give(struct thread_slot *slot, uintptr_t page, int64_t period_ns) {
  if (perf_event_is_given(slot))
    weight_renew_perf(&slot->account, period_ns,
                      atomic_load_explicit(&perf_events.own_period_ns, memory_order_relaxed) == 0);
  else
    weight_begin_perf(&slot->account, atomic_load_explicit(&slot->tid, memory_order_relaxed),
                      period_ns);
  const uintptr_t old_page = atomic_exchange(&slot->perf_page, page);
  if (old_page != 0)
    machine_syscall(SYS_munmap, (long)old_page, 1, 0, 0);
  if (atomic_load(&slot->yielded) || atomic_load(&slot->timer) == 0)
    thread_slot_drop_perf(slot);
}

void perf_event_start(int fd) {
  if (machine_syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ENABLE, 0, 0) == 0)
    atomic_store_explicit(&perf_events.is_in_use, true, memory_order_relaxed);
}

bool perf_event_is_ours(int fd) {
  return fd == PERF_DESCRIPTOR ||
         ((unsigned)fd < PERF_MOST_DESCRIPTORS &&
          (atomic_load_explicit(&descriptors[fd / 64], memory_order_relaxed) >> fd % 64 & 1) != 0);
}

static void open_own(struct thread_slot *slot, int64_t period_ns) {
  const int tid = atomic_load_explicit(&slot->tid, memory_order_relaxed);
  const int first = perf_event_create(slot, tid, period_ns);
  if (first < 0)
    return;
  const int fd = (int)machine_syscall(SYS_fcntl, first, F_DUPFD_CLOEXEC, RARE_DESCRIPTOR, 0);
  machine_syscall(SYS_close, first, 0, 0, 0);
  if (fd < 0)
    return;
  const uintptr_t page =
      fd < PERF_MOST_DESCRIPTORS && perf_event_route(fd, tid) ? perf_event_map(fd) : 0;
  if (page != 0) {
    atomic_fetch_or_explicit(&descriptors[fd / 64], UINT64_C(1) << fd % 64, memory_order_relaxed);
    perf_event_give(slot, page, period_ns);
    perf_event_start(fd);
  }
  machine_syscall(SYS_close, fd, 0, 0, 0);
}

/* Another thread of the host could close or replace the descriptor in the moment that we have it.
 * So where there may be one, events are seldom renewed. */
void perf_event_take(struct thread_slot *slot) {
  const int64_t mean_ns = atomic_load_explicit(&perf_events.own_period_ns, memory_order_relaxed);
  const bool is_renewal = perf_event_is_given(slot);
  if (mean_ns == 0 || (!is_renewal && slot->own_perf_count >= PERF_MOST_GRANTS) ||
      atomic_exchange_explicit(&perf_events.is_busy, true, memory_order_acquire))
    return;
  if (!is_renewal)
    slot->own_perf_count++;
  const int64_t period_ns =
      pace_choose(&slot->pace, mean_ns, (uint32_t)weight_clock_ns(),
                  atomic_load_explicit(&thread_slots.count, memory_order_relaxed) > 1);
  const char *filter = perf_event_filter_obstacle();
  if (filter == NULL)
    open_own(slot, period_ns);
  else if (!is_renewal)
    atomic_store_explicit(&perf_events.obstacle, filter, memory_order_relaxed);
  perf_events_unlock();
  const char *obstacle = atomic_load_explicit(&perf_events.obstacle, memory_order_relaxed);
  if (obstacle != NULL && !is_renewal) {
    atomic_store_explicit(&recorder.offers_perf, false, memory_order_relaxed);
    member_send_comment(obstacle);
  }
}

void perf_events_lock(void) {
  while (atomic_exchange_explicit(&perf_events.is_busy, true, memory_order_acquire))
    machine_syscall(SYS_nanosleep, (long)&(struct timespec){0, 1}, 0, 0, 0);
}

void perf_events_unlock(void) {
  atomic_store_explicit(&perf_events.is_busy, false, memory_order_release);
}
