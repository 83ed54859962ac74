#include "source/outside/poller.h"

#include "base/clock.h"
#include "base/hash.h"
#include "profile/quality.h"
#include "source/outside/python.h"
#include "source/outside/samples.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

enum { FIRST_COPY_BYTES = 32 << 10 };
/* Rounds take at most this share of a processor. A long idle thread is seen in few of them. */
enum { PATIENCE = 5, ROUNDS_PER_IDLE_LOOK = 8 };
#define IDLE_NS NS_PER_S
#define YOUNG_NS (200 * NS_PER_MS)
#define MAPS_LEAST_NS (20 * NS_PER_MS)

/* One look at one thread. */
struct look {
  struct poller *poller;
  struct target *target;
  struct target_thread *thread;
  int64_t now_ns;
};

static void send_wait(struct poller *poller, struct target *target, struct target_thread *thread) {
  samples_send(poller->targets, target, thread,
               &(struct outside_sample){.kind = RECORD_WAITING,
                                        .count = MAX(thread->waited_ns / poller->period_ns, 1),
                                        .weight_ns = thread->waited_ns,
                                        .time_ns = thread->wait_seen_ns,
                                        .spread_ns = thread->wait_seen_ns - thread->wait_began_ns,
                                        .user = thread->wait.items,
                                        .user_depth = thread->wait.count,
                                        .is_truncated = thread->wait_is_truncated});
  thread->waited_ns = 0;
  thread->wait_began_ns = thread->wait_seen_ns;
}

static void end_wait(struct poller *poller, struct target *target, struct target_thread *thread) {
  send_wait(poller, target, thread);
  thread->wait.count = 0;
}

static void end_waits(struct poller *poller, struct target *target) {
  for (size_t i = 0; i < target->threads.count; i++)
    end_wait(poller, target, target->threads.items[i].item);
}

/* Nothing tells of an exec or a new library, so the maps are read again on any sign of one. */
static void review_maps(const struct look *look, const struct proc_stat *stat, bool is_in_doubt) {
  struct targets *targets = look->poller->targets;
  struct target *target = look->target;
  const bool has_execed = stat->layout != target->layout && !stat->is_ending;
  const int64_t age_ns = look->now_ns - target->mapped_ns;
  if (has_execed) {
    end_waits(look->poller, target);
    target_note_exec(targets, target);
  }
  const bool has_grown = stat->memory_bytes != target->memory_bytes;
  /* A program that has just begun may be about to load our library. */
  const bool is_young = look->now_ns - target->status.began_ns < YOUNG_NS;
  const bool is_due = age_ns > NS_PER_S || (has_grown && (is_in_doubt || is_young)) ||
                      ((has_grown || is_in_doubt) && age_ns > MAPS_LEAST_NS);
  if (has_execed || (is_due && !target->is_left))
    target_read_maps(targets, target, look->thread->tid);
}

static void walk(const struct look *look) {
  struct targets *targets = look->poller->targets;
  struct target *target = look->target;
  struct proc_stat stat;
  samples_walk(targets, target, &look->poller->snapshot.copy);
  if (targets->walk.end == COPY_TOO_SHORT)
    target->copy_bytes = MIN(4 * target->copy_bytes, (size_t)TRACER_MOST_COPY_BYTES);
  if (targets->walk.end == COPY_UNKNOWN_CODE && proc_read_stat(look->thread->tid, &stat)) {
    review_maps(look, &stat, true);
    samples_walk(targets, target, &look->poller->snapshot.copy);
  }
}

static void read_python(const void *context) {
  const struct look *look = context;
  outside_python_read(look->poller->targets, look->target, look->thread);
}

static void use_walk(const struct look *look, struct outside_sample *sample) {
  outside_python_merge(look->poller->targets, look->target);
  samples_use_walk(look->poller->targets, sample);
}

static void note_late(struct poller *poller, int tid) {
  size_t kept = 0;
  for (size_t i = 0; i < poller->late.count; i++)
    if (proc_read_status((int)poller->late.items[i], "TracerPid") == getpid())
      poller->late.items[kept++] = poller->late.items[i];
  poller->late.count = kept;
  (void)ARRAY_PUSH(&poller->late, (uint64_t)tid);
}

static bool stop(const struct look *look) {
  struct target *target = look->target;
  const int result = tracer_take(look->thread->tid, target->copy_bytes, &look->poller->snapshot);
  struct proc_stat stat;
  if (result == -ETIMEDOUT)
    note_late(look->poller, look->thread->tid);
  if ((result != -EPERM && result != -ENOEXEC) || target->has_complained ||
      !proc_read_stat(look->thread->tid, &stat) || stat.is_ending)
    return result == 0;
  const long tracer = proc_read_status(look->thread->tid, "TracerPid");
  if (tracer == getpid()) /* it has yet to stop for an earlier look */
    return false;
  target->has_complained = true;
  outbox_comment(&look->poller->targets->outbox, QUALITY_NOT_SAMPLED "process %d (%s), %s",
                 target->pid, target->status.name,
                 result == -ENOEXEC ? "which is a 32-bit program"
                 : tracer > 0       ? "while another program traced it"
                                    : "after it changed its user or forbade tracing");
  return false;
}

static bool is_waiting_call(long number) {
  static const long waits[] = {
#ifdef SYS_epoll_wait
      SYS_epoll_wait,      SYS_poll,          SYS_select,   SYS_pause,
#endif
      SYS_epoll_pwait,     SYS_ppoll,         SYS_pselect6, SYS_futex,      SYS_nanosleep,
      SYS_clock_nanosleep, SYS_wait4,         SYS_waitid,   SYS_accept,     SYS_accept4,
      SYS_rt_sigtimedwait, SYS_rt_sigsuspend, SYS_semop,    SYS_semtimedop, SYS_io_getevents,
      SYS_restart_syscall};
  for (size_t i = 0; i < COUNT_OF(waits); i++)
    if (waits[i] == number)
      return true;
  return false;
}

/* A thread that has just been woken shows as running too. If it needed a processor before it could
 * stop, and was in a wait, then that is not where it has spent its time. */
static bool was_waking(const struct look *look) {
  const struct snapshot *snapshot = &look->poller->snapshot;
  return snapshot->schedule.turns != look->thread->schedule.turns &&
         is_waiting_call(snapshot->syscall);
}

/* Time for which no fair sample could be had goes to the thread's next one. */
static void sample_cpu(const struct look *look) {
  struct target_thread *thread = look->thread;
  struct outside_sample sample = {.count = 1, .time_ns = look->now_ns};
  if (!stop(look) || was_waking(look))
    return;
  const struct proc_schedule schedule = look->poller->snapshot.schedule;
  sample.is_in_kernel = look->poller->snapshot.is_in_kernel;
  sample.weight_ns = schedule.cpu_ns - thread->settled_ns;
  thread->settled_ns = MAX(schedule.cpu_ns, thread->settled_ns);
  walk(look);
  use_walk(look, &sample);
  samples_send(look->poller->targets, look->target, thread, &sample);
}

/* /proc gives only sp and pc. If a frame needs fp too, the thread is stopped once for this place.
 */
static void walk_with_fp(const struct look *look) {
  const struct copy_walk *walked = &look->poller->targets->walk;
  struct snapshot *snapshot = &look->poller->snapshot;
  struct target_thread *thread = look->thread;
  const uintptr_t sp = snapshot->copy.registers.values[MACHINE_SP];
  const uint64_t key = hash_bytes(walked->frames, walked->depth * sizeof *walked->frames, sp);
  size_t at = 0;
  while (at < COUNT_OF(thread->known_fps) && thread->known_fps[at].key != key)
    at++;
  if (at < COUNT_OF(thread->known_fps)) {
    all_registers_set(&snapshot->copy.registers, MACHINE_FP, thread->known_fps[at].fp);
    snapshot_read_stack(snapshot, thread->tid, look->target->copy_bytes);
  } else if (stop(look) && snapshot->copy.registers.values[MACHINE_SP] == sp) {
    memmove(thread->known_fps + 1, thread->known_fps, (at - 1) * sizeof *thread->known_fps);
    thread->known_fps[0] = (struct known_fp){key, snapshot->copy.registers.values[MACHINE_FP]};
  }
  walk(look);
}

/* False if the thread has run meanwhile, which spoils the copy. */
static bool walk_waiting(const struct look *look) {
  struct snapshot *snapshot = &look->poller->snapshot;
  struct target_thread *thread = look->thread;
  struct task_wait wait;
  struct proc_schedule after;
  if (!proc_read_wait(thread->tid, &wait) || wait.sp == 0)
    return false;
  snapshot->copy.registers.known = 0;
  all_registers_set(&snapshot->copy.registers, MACHINE_SP, wait.sp);
  all_registers_set(&snapshot->copy.registers, MACHINE_PC, wait.pc - (wait.syscall >= 0));
  for (size_t bytes = 0; bytes != look->target->copy_bytes;) {
    bytes = look->target->copy_bytes;
    snapshot_read_stack(snapshot, thread->tid, bytes);
    if (!proc_read_schedule(thread->tid, &after) || after.turns != thread->schedule.turns)
      return false;
    walk(look);
  }
  if (look->poller->targets->walk.end == COPY_NEEDS_FP)
    walk_with_fp(look);
  return true;
}

/* Time for which no stack could be had goes to the thread's next sample. */
static void sample_wall(const struct look *look) {
  struct targets *targets = look->poller->targets;
  struct target_thread *thread = look->thread;
  struct outside_sample sample = {.kind = RECORD_RUNNING,
                                  .count = 1,
                                  .weight_ns = look->now_ns - thread->looked_ns,
                                  .time_ns = look->now_ns};
  end_wait(look->poller, look->target, thread);
  if (thread->was_running ? !stop(look) : !walk_waiting(look))
    return;
  if (thread->was_running)
    walk(look);
  thread->looked_ns = look->now_ns;
  use_walk(look, &sample);
  if (thread->was_running || !ARRAY_RESERVE(&thread->wait, sample.user_depth)) {
    samples_send(targets, look->target, thread, &sample);
    return;
  }
  memcpy(thread->wait.items, sample.user, sample.user_depth * sizeof *sample.user);
  thread->wait.count = sample.user_depth;
  thread->wait_is_truncated = sample.is_truncated;
  thread->waited_ns = sample.weight_ns;
  thread->wait_began_ns = thread->wait_seen_ns = look->now_ns;
}

static void go_on_waiting(const struct look *look) {
  struct target_thread *thread = look->thread;
  if (thread->wait.count == 0)
    return;
  thread->waited_ns += look->now_ns - thread->looked_ns;
  thread->looked_ns = thread->wait_seen_ns = look->now_ns;
  if (thread->waited_ns >= NS_PER_S)
    send_wait(look->poller, look->target, thread);
}

/* False if the thread has ended. */
static bool look_at(const struct look *look) {
  struct poller *poller = look->poller;
  struct target_thread *thread = look->thread;
  const struct proc_schedule before = thread->schedule;
  const bool is_skipped = look->now_ns - thread->changed_ns > IDLE_NS &&
                          (poller->rounds + (uint64_t)thread->tid) % ROUNDS_PER_IDLE_LOOK != 0;
  struct proc_stat stat;
  if (!is_skipped && !proc_read_schedule(thread->tid, &thread->schedule))
    return false;
  if (!thread->was_running && before.turns == thread->schedule.turns &&
      before.cpu_ns == thread->schedule.cpu_ns &&
      (!poller->is_wall || look->target->is_left || thread->wait.count > 0)) {
    go_on_waiting(look);
    return true;
  }
  if (!proc_read_stat(thread->tid, &stat) || stat.is_ending)
    return false;
  thread->changed_ns = look->now_ns;
  thread->was_running = stat.state == 'R';
  review_maps(look, &stat, false);
  if (memcmp(thread->name, stat.name, sizeof stat.name) != 0)
    end_wait(poller, look->target, thread);
  memcpy(thread->name, stat.name, sizeof stat.name);
  look->target->has_new_threads |= (size_t)stat.thread_count != look->target->threads.count;
  poller->snapshot.read_more = read_python;
  poller->snapshot.context = look;
  if (look->target->is_left) {
    thread->settled_ns = thread->schedule.cpu_ns;
    thread->looked_ns = look->now_ns;
  } else if (poller->is_wall) {
    sample_wall(look);
  } else if (thread->was_running) {
    sample_cpu(look);
  }
  return true;
}

/* The first sample of a thread that began later has all its time so far. */
static void list_threads(struct poller *poller, struct target *target, int64_t now_ns,
                         bool is_first) {
  target->has_new_threads = false;
  proc_list(target->pid, &poller->tids);
  for (size_t i = 0; i < poller->tids.count; i++) {
    const int tid = (int)poller->tids.items[i];
    struct target_thread *thread =
        target_find_thread(target, tid) == NULL ? target_add_thread(target, tid) : NULL;
    if (thread == NULL)
      continue;
    if (is_first && proc_read_schedule(tid, &thread->schedule))
      thread->settled_ns = thread->schedule.cpu_ns;
    thread->changed_ns = thread->looked_ns = now_ns;
    thread->was_running = true;
  }
}

/* Its time since its last sample is counted, and so shows as unsampled. */
static void remove_thread(struct poller *poller, struct target *target,
                          struct target_thread *thread, int64_t now_ns) {
  end_wait(poller, target, thread);
  target->status.wall_ns += now_ns - thread->looked_ns;
  target_remove_thread(target, thread->tid);
}

static void remove_target(struct poller *poller, struct target *target, int64_t now_ns) {
  target_read_clock(target, now_ns);
  while (target->threads.count > 0)
    remove_thread(poller, target, target->threads.items[target->threads.count - 1].item, now_ns);
  targets_remove(poller->targets, target);
}

static void look_at_all(struct poller *poller, struct target *target, int64_t now_ns) {
  if (!target_read_clock(target, now_ns)) {
    remove_target(poller, target, now_ns);
    return;
  }
  for (size_t i = target->threads.count; i-- > 0;) {
    struct target_thread *thread = target->threads.items[i].item;
    if (look_at(&(struct look){poller, target, thread, now_ns}))
      continue;
    remove_thread(poller, target, thread, now_ns);
    target->has_new_threads = true;
  }
  if (target->has_new_threads)
    list_threads(poller, target, now_ns, false);
  poller->count++;
}

static int check_permission(int tid) {
  char path[PROC_PATH_SIZE];
  const int fd = open(proc_path(path, tid, "mem"), O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return errno == ENOENT ? -ESRCH : -errno;
  close(fd);
  return proc_read_status(tid, "TracerPid") > 0 ? -EBUSY : 0;
}

int poller_attach(struct poller *poller, int pid, bool has_startup, struct target **target) {
  *target = targets_add(poller->targets, pid, WAY_PTRACE, has_startup);
  if (*target == NULL)
    return -ENOMEM;
  (*target)->copy_bytes = FIRST_COPY_BYTES;
  list_threads(poller, *target, clock_read_ns(CLOCK_MONOTONIC), true);
  int result = -ESRCH;
  for (size_t i = 0; result == -ESRCH && i < poller->tids.count; i++)
    if (target_read_maps(poller->targets, *target, (int)poller->tids.items[i]) || errno == EACCES)
      result = check_permission((int)poller->tids.items[i]);
  if (result < 0) {
    (*target)->is_left = true;
    targets_remove(poller->targets, *target);
  }
  poller->count += result == 0;
  return result;
}

static void each_target(struct poller *poller, int64_t now_ns,
                        void (*visit)(struct poller *, struct target *, int64_t)) {
  poller->count = 0;
  for (size_t i = poller->targets->processes.count; i-- > 0;) {
    struct target *target = poller->targets->processes.items[i].item;
    if (target->status.way == WAY_PTRACE)
      visit(poller, target, now_ns);
  }
}

int64_t poller_pass(struct poller *poller, int64_t now_ns) {
  if (poller->count == 0)
    return INT64_MAX;
  if (now_ns >= poller->next_round_ns) {
    const int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    const uint64_t chance = hash_word((uint64_t)now_ns) % (uint64_t)poller->period_ns;
    poller->rounds++;
    each_target(poller, now_ns, look_at_all);
    const int64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    poller->next_round_ns = now_ns + MAX(poller->period_ns * 3 / 4 + (int64_t)chance / 2,
                                         MIN(PATIENCE * cost_ns, 20 * poller->period_ns));
  }
  return poller->next_round_ns - clock_read_ns(CLOCK_MONOTONIC);
}

/* Nobody would let a late thread go on while the profile is written. */
void poller_end(struct poller *poller) {
  for (size_t i = 0; i < poller->late.count; i++)
    tracer_await_late((int)poller->late.items[i]);
  each_target(poller, clock_read_ns(CLOCK_MONOTONIC), remove_target);
}
