#include "source/outside/outside.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "collect/session.h"
#include "elf/program.h"
#include "source/outside/family.h"
#include "source/outside/perf_sampler.h"
#include "source/outside/poller.h"
#include "source/outside/python.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

/* Nothing tells of new processes under ptrace, so they are searched for often. Under record the
 * members tell of most that will not join, and the search for others grows rare. Its times are
 * not round numbers, which could keep falling between one process and the next. */
#define POLLED_SEARCH_NS (20 * NS_PER_MS)
#define FIRST_SEARCH_NS (64 * NS_PER_MS)
#define LONGEST_SEARCH_NS (2 * NS_PER_S)
/* A process with less CPU time may just not have loaded our library yet. */
#define WORTHY_NS (20 * NS_PER_MS)
enum { SEARCH_PATIENCE = 50, MOST_COMPLAINTS = 8 };

struct outside {
  struct outside_options options;
  struct permits permits;
  bool has_permits, has_prepared, has_startup, has_told_of_perf, has_told_of_ptrace, is_searching;
  int rings_result; /* of perf_rings_open; -EACCES if it was not tried */
  int complaints;
  struct targets targets;
  struct perf_sampler perf;
  struct poller poller;
  struct family family;
  int64_t next_search_ns, search_pause_ns, next_sweep_ns;
  ARRAY(struct pollfd) awaited;
};

/* The period is a little longer than asked, by an odd amount, so that no loop stays in step. */
static int64_t odd_period_ns(int freq) {
  const int64_t period_ns = session_period_ns(freq);
  const uint64_t chance = hash_word((uint64_t)clock_read_ns(CLOCK_MONOTONIC));
  return period_ns + period_ns / 90 + (int64_t)(chance % (uint64_t)(period_ns / 60));
}

struct outside *outside_create(const struct outside_options *options) {
  struct outside *outside = memory_alloc(sizeof *outside);
  if (outside == NULL)
    return NULL;
  outside->options = *options;
  outside->rings_result = -EACCES;
  outside->targets.leaves_members = options->leaves_members;
  outside->targets.wants_python = options->wants_python;
  outside->targets.period_ns = odd_period_ns(options->freq);
  outside->targets.files.debug_folders = options->debug_folders;
  outside->targets.files.began_s = time(NULL);
  outside->perf.targets = outside->poller.targets = &outside->targets;
  outside->poller.is_wall = options->is_wall;
  outside->poller.period_ns = MAX(session_period_ns(options->freq), NS_PER_S / POLLER_MOST_HZ);
  return outside;
}

void outside_free(struct outside *outside) {
  if (outside == NULL)
    return;
  perf_rings_free(&outside->perf.rings);
  memory_free(outside->perf.escaped.items);
  memory_free(outside->poller.tids.items);
  memory_free(outside->poller.late.items);
  memory_free(outside->awaited.items);
  family_free(&outside->family);
  targets_free(&outside->targets);
  memory_free(outside);
}

const struct permits *outside_permits(struct outside *outside) {
  if (!outside->has_permits)
    outside->permits = permits_read();
  outside->has_permits = true;
  return &outside->permits;
}

/* The limit is raised only now, so that a program that we start does not inherit it. */
static void prepare(struct outside *outside) {
  const struct permits *permits = outside_permits(outside);
  struct rlimit limit;
  outside->has_prepared = true;
  outside->targets.may_read_memory = permits->ptrace != BARRIER_FILTER;
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
  if (permits->perf != BARRIER_NONE || outside->options.is_wall)
    return;
  outside->targets.has_kernel_stacks = outside->options.wants_kernel_stacks && permits->has_kernel;
  outside->perf.peeker.is_refused = !outside->targets.may_read_memory;
  outside->rings_result = perf_rings_open(
      &outside->perf.rings,
      &(struct perf_options){outside->targets.period_ns, outside->options.copy_bytes,
                             permits->has_kernel, outside->targets.has_kernel_stacks});
}

static const char *why_no_perf(const struct outside *outside, int result, struct error *room) {
  if (outside->options.is_wall)
    return "it cannot see waiting threads";
  if (result == -ENOTSUP)
    return "it cannot see Python's frames, which --no-python leaves out";
  if (outside->permits.perf != BARRIER_NONE)
    return permits_why_no_perf(&outside->permits, room);
  if (outside->rings_result == -EPERM)
    return "its rings need more locked memory than ulimit -l allows";
  return result == -EMFILE ? "it needs more descriptors than ulimit -n allows" : strerror(-result);
}

static void tell_of_perf(struct outside *outside) {
  outside->has_told_of_perf = true;
  outbox_comment(&outside->targets.outbox, "sampled from outside with perf%s",
                 outside->targets.has_kernel_stacks ? ", with kernel stacks"
                 : outside->permits.has_kernel
                     ? ""
                     : ", which may not sample the kernel here: that time is " PROFILE_FRAME_KERNEL
                       ", with callers only for long system calls. sudo shows it all");
}

static void tell_of_ptrace(struct outside *outside, int perf_result) {
  struct error room;
  outside->has_told_of_ptrace = true;
  outbox_comment(&outside->targets.outbox,
                 "sampled from outside with ptrace, at up to %" PRId64 " Hz. Not with perf: %s",
                 NS_PER_S / outside->poller.period_ns, why_no_perf(outside, perf_result, &room));
}

static int explain_failure(const struct outside *outside, int pid, int perf_result, int result,
                           struct error *error) {
  struct error perf_room, ptrace_room;
  const struct permits *permits = &outside->permits;
  if (result == -ESRCH || result == -ENOMEM)
    return error_system(error, -result, "cannot attach to process %d", pid);
  if (permits_check_process(&pid, error) < 0)
    return result;
  const char *no_perf = why_no_perf(outside, perf_result, &perf_room);
  if (result == -EBUSY)
    return error_set(error, EBUSY,
                     "process %d is already traced by process %ld, and has room for one tracer: "
                     "detach that. perf cannot be used instead: %s",
                     pid, proc_read_status(pid, "TracerPid"), no_perf);
  return error_set(
      error, -result,
      "cannot sample process %d with perf (%s) or with ptrace (%s). This would help: %s", pid,
      no_perf, permits_why_no_ptrace(permits, &ptrace_room),
      perf_result == -EMFILE            ? "raise ulimit -n"
      : outside->rings_result == -EPERM ? "raise ulimit -l"
                                        : permits_remedy(permits, outside->options.is_wall));
}

static bool needs_stops(struct outside *outside, int pid) {
  return outside->options.prefers_python && outside_python_is_in(&outside->targets, pid) &&
         proc_read_status(pid, "TracerPid") <= 0;
}

static int attach(struct outside *outside, int pid, bool has_startup, struct target **target,
                  struct error *error) {
  if (!outside->has_prepared)
    prepare(outside);
  const int perf_result = outside->rings_result
                              ?: needs_stops(outside, pid)
                                 ? -ENOTSUP
                                 : perf_sampler_attach(&outside->perf, pid, has_startup, target);
  if (perf_result == 0 && !outside->has_told_of_perf)
    tell_of_perf(outside);
  if (perf_result == 0)
    return 0;
  const enum barrier barrier = outside->permits.ptrace;
  int result = barrier == BARRIER_NONE || barrier == BARRIER_SETTING ? 0 : -EPERM;
  result = perf_result == -ESRCH ? -ESRCH
                                 : result ?: poller_attach(&outside->poller, pid, has_startup, target);
  if (result < 0)
    return explain_failure(outside, pid, perf_result, result, error);
  if (!outside->has_told_of_ptrace)
    tell_of_ptrace(outside, perf_result);
  outside->next_search_ns = MIN(outside->next_search_ns, (*target)->read_ns + POLLED_SEARCH_NS);
  return 0;
}

int outside_attach(struct outside *outside, int pid, struct error *error) {
  struct target *target = targets_find(&outside->targets, pid);
  const int result = target == NULL ? attach(outside, pid, false, &target, error) : 0;
  if (result < 0 || target == NULL)
    return result;
  const long tracer = proc_read_status(pid, "TracerPid");
  if (tracer > 0)
    outbox_comment(
        &outside->targets.outbox,
        "process %d is traced by process %ld, whose stops may change where its time goes", pid,
        tracer);
  target->is_named = outside->is_searching = true;
  return family_add_root(&outside->family, pid) ? 0 : error_no_memory(error);
}

int outside_attach_child(struct outside *outside, int pid, struct error *error) {
  struct target *target = NULL;
  const int result = attach(outside, pid, false, &target, error);
  if (result == 0 && target != NULL)
    target->is_left = true;
  return result;
}

static void attach_descendant(struct outside *outside, int pid, bool has_startup) {
  struct target *target;
  struct error error;
  /* It may have inherited events, of which a record has yet to tell. */
  perf_rings_drain(&outside->perf.rings, perf_records_take, &outside->perf);
  const int result = targets_find(&outside->targets, pid) == NULL
                         ? attach(outside, pid, has_startup, &target, &error)
                         : 0;
  struct proc_stat stat;
  if (result < 0 && result != -ESRCH && proc_read_stat(pid, &stat) && !stat.is_ending &&
      outside->complaints++ < MOST_COMPLAINTS)
    outbox_comment(&outside->targets.outbox, QUALITY_NOT_SAMPLED "%s", error.text);
}

void outside_watch_descendants(struct outside *outside, int64_t born_after_ns, bool has_startup) {
  outside->family.born_after_ns = born_after_ns;
  outside->is_searching = family_add_root(&outside->family, getpid());
  outside->has_startup = has_startup;
  outside->search_pause_ns = FIRST_SEARCH_NS;
  outside->next_search_ns = has_startup ? clock_read_ns(CLOCK_MONOTONIC) + FIRST_SEARCH_NS : 0;
}

void outside_consider(struct outside *outside, int pid) {
  if (family_descends_from_us(pid) && proc_read_status(pid, "Tgid") == pid)
    attach_descendant(outside, pid, true);
  else /* its id may be that of another namespace */
    outside->next_search_ns =
        MIN(outside->next_search_ns, clock_read_ns(CLOCK_MONOTONIC) + 2 * WORTHY_NS);
}

static void note_library(const struct proc_mapping *mapping, void *has_library) {
  *(bool *)has_library |= mapping_is_our_library(mapping);
}

enum verdict { VERDICT_LEAVE, VERDICT_LOOK_AGAIN, VERDICT_SAMPLE };

/* Each program of a process is judged once, when it is old enough. A young one that runs without
 * our library is seen again soon, since rare searches could meet each of a series in its youth. */
static enum verdict judge(const struct outside *outside, struct relative *relative) {
  const int pid = (int)relative->pid;
  char path[PROC_PATH_SIZE];
  struct stat program = {.st_ino = 0};
  bool has_library = false;
  if (!relative->is_kin || pid == getpid() || targets_find(&outside->targets, pid) != NULL)
    return VERDICT_LEAVE;
  if (outside->options.leaves_members && outside->has_startup) {
    const int64_t before_ns = relative->cpu_ns;
    relative->cpu_ns = proc_read_cpu_ns(pid);
    if (relative->cpu_ns < WORTHY_NS)
      return relative->cpu_ns > before_ns && proc_visit_code(pid, note_library, &has_library) &&
                     !has_library
                 ? VERDICT_LOOK_AGAIN
                 : VERDICT_LEAVE;
  }
  (void)stat(proc_path(path, pid, "exe"), &program);
  if (relative->judged == program.st_ino + 1)
    return VERDICT_LEAVE;
  relative->judged = program.st_ino + 1;
  /* A member that has changed its user is closed to us, and must not be called unsampled. */
  const bool needs_sampling = !outside->options.leaves_members ||
                              (proc_visit_code(pid, note_library, &has_library) &&
                               (!has_library || program_is_foreign(program_open(AT_FDCWD, path))));
  return needs_sampling ? VERDICT_SAMPLE : VERDICT_LEAVE;
}

/* A member has started this process without telling, as Go does, and is likely to start more. They
 * will inherit that member's events, whose own samples are passed over. */
static void attach_silent_parent(struct outside *outside, int pid) {
  struct proc_stat stat;
  if (outside->options.leaves_members && outside->rings_result == 0 && proc_read_stat(pid, &stat) &&
      stat.parent != getpid())
    attach_descendant(outside, stat.parent, false);
}

/* With perf, later descendants inherit events. So the search grows rare once it finds none new. */
static void search(struct outside *outside, int64_t now_ns) {
  const int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
  bool has_found = false;
  family_search(&outside->family);
  const int64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
  for (size_t i = 0; i < outside->family.known.count; i++) {
    struct relative *relative = &outside->family.known.items[i];
    const enum verdict verdict = judge(outside, relative);
    has_found |= verdict != VERDICT_LEAVE;
    if (verdict == VERDICT_SAMPLE) {
      attach_descendant(outside, (int)relative->pid, outside->has_startup);
      attach_silent_parent(outside, (int)relative->pid);
    }
  }
  outside->has_startup = true;
  outside->search_pause_ns =
      MIN(MAX(2 * outside->search_pause_ns, FIRST_SEARCH_NS), LONGEST_SEARCH_NS);
  const bool is_urgent = outside->poller.count > 0 || has_found;
  outside->next_search_ns =
      now_ns + (is_urgent ? MIN(MAX(POLLED_SEARCH_NS, SEARCH_PATIENCE * cost_ns), LONGEST_SEARCH_NS)
                          : outside->search_pause_ns);
}

int64_t outside_pass(struct outside *outside, int64_t now_ns) {
  proc_ids *escaped = &outside->perf.escaped;
  int64_t pause_ns = INT64_MAX;
  if (outside->is_searching && now_ns >= outside->next_search_ns)
    search(outside, now_ns);
  if (outside->perf.rings.events.count > 0)
    pause_ns = perf_sampler_pass(&outside->perf, now_ns);
  while (escaped->count > 0)
    attach_descendant(outside, (int)escaped->items[--escaped->count], false);
  const int64_t round_ns = poller_pass(&outside->poller, now_ns);
  if (now_ns >= outside->next_sweep_ns) {
    outside->next_sweep_ns = now_ns + NS_PER_S;
    perf_rings_sweep(&outside->perf.rings);
    perf_rings_drain(&outside->perf.rings, perf_records_take, &outside->perf);
    mapped_files_sweep(&outside->targets.files);
  }
  outbox_post(&outside->targets.outbox, false);
  return MIN(MIN(pause_ns, round_ns),
             outside->is_searching ? outside->next_search_ns - now_ns : INT64_MAX);
}

void outside_sleep(struct outside *outside, const int fds[2], int64_t timeout_ns) {
  const struct perf_rings *perf = &outside->perf.rings;
  const struct timespec timeout = clock_timespec(MIN(MAX(timeout_ns, 0), LONGEST_SEARCH_NS));
  outside->awaited.count = 0;
  for (size_t i = 0; i < 2 + perf->rings.count; i++)
    (void)ARRAY_PUSH(&outside->awaited,
                     (struct pollfd){i < 2 ? fds[i] : perf->rings.items[i - 2].fd, POLLIN, 0});
  ppoll(outside->awaited.items, outside->awaited.count, &timeout, NULL);
}

void outside_end(struct outside *outside) {
  struct targets *targets = &outside->targets;
  outside->is_searching = false;
  perf_sampler_end(&outside->perf);
  poller_end(&outside->poller);
  if (targets->cut_count > 0 && outside->has_told_of_perf)
    outbox_comment(&targets->outbox,
                   "%" PRId64 " of the stacks were longer than perf's copy of %zu KiB, and end "
                   "in " PROFILE_FRAME_TRUNCATED "%s",
                   targets->cut_count, outside->perf.rings.options.copy_bytes >> 10,
                   outside->perf.rings.options.copy_bytes < PERF_MOST_COPY_BYTES
                       ? ": --stack-copy 60 takes more"
                       : "");
  outbox_post(&targets->outbox, true);
}

void outside_deliver(struct outside *outside, void (*take)(const struct message *, void *context),
                     void *context) {
  outbox_deliver(&outside->targets.outbox, take, context);
}
