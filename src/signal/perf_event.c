#include "signal/perf_event.h"

#include "base/bulky.h"
#include "base/syscall.h"
#include "signal/handler.h"
#include "signal/member.h"
#include "signal/safe_read.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

/* The last number of the smallest descriptor table, which the host is unlikely to use. */
enum { RARE_DESCRIPTOR = 63 };

struct perf_events perf_events;
/* Those that threads have had. */
static _Atomic uint64_t descriptors[PERF_MOST_DESCRIPTORS / 64] BULKY;

int perf_event_create(int tid, int64_t period_ns) {
  static const struct perf_event_attr model = {.size = sizeof model,
                                               .type = PERF_TYPE_SOFTWARE,
                                               .config = PERF_COUNT_SW_TASK_CLOCK,
                                               .disabled = 1,
                                               .exclude_kernel = 1,
                                               .exclude_hv = 1};
  struct perf_event_attr attributes;
  copy_bytes(&attributes, &model, sizeof model);
  attributes.sample_period = (uint64_t)period_ns;
  const int fd = (int)machine_syscall6(SYS_perf_event_open, (long)&attributes, tid, -1, -1,
                                       PERF_FLAG_FD_CLOEXEC, 0);
  if (fd < 0 && fd != -ESRCH && fd != -EMFILE && fd != -ENOMEM)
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
  weight_begin_perf(&slot->account, atomic_load_explicit(&slot->tid, memory_order_relaxed),
                    period_ns);
  atomic_store(&slot->perf_page, page);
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
  const int first = perf_event_create(tid, period_ns);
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

void perf_event_take(struct thread_slot *slot) {
  const int64_t period_ns = atomic_load_explicit(&perf_events.own_period_ns, memory_order_relaxed);
  if (period_ns == 0 || slot->own_perf_count >= PERF_MOST_GRANTS ||
      atomic_exchange_explicit(&perf_events.is_busy, true, memory_order_acquire))
    return;
  slot->own_perf_count++;
  if (machine_syscall(SYS_prctl, PR_GET_SECCOMP, 0, 0, 0) != 0)
    atomic_store_explicit(&perf_events.obstacle, PERF_UNDER_FILTER, memory_order_relaxed);
  else
    open_own(slot, period_ns);
  perf_events_unlock();
  const char *obstacle = atomic_load_explicit(&perf_events.obstacle, memory_order_relaxed);
  if (obstacle != NULL) {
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
