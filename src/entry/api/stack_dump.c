/* The calling thread drives a dump: it posts each step to the collector, and waits between them.
 *
 * A caller whose time runs out cannot know whether its step is still running. It pushes its request
 * on `abandoned` (release), from where the collector takes it (acquire) between calls, to free it.
 */
#include "entry/api/stack_dump.h"

#include "api/probes.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "collect/names.h"
#include "entry/api/call.h"
#include "entry/api/handle.h"
#include "process/sampler.h"
#include "report/thread_dump.h"
#include "source/host/here.h"
#include "source/sampling.h"
#include "source/threads/dump_profile.h"

#include <errno.h>
#include <sys/param.h>

#define FIRST_PAUSE_NS (100 * NS_PER_US)
#define LONGEST_PAUSE_NS (10 * NS_PER_MS)

static const char timed_out[] =
    "the stack dump ran out of time: allow it more, unless a thread is stuck in fork";

struct request {
  struct request *next;
  struct dump dump;
  int tid;
  bool only_caller, has_more, is_gathered;
  struct walked_stack stack;
  int64_t gather_until_ns;
  struct recording_draft draft;
  struct error error;
  int result;
  uint64_t frames[WALK_MAX_DEPTH];
};

static _Atomic(struct request *) abandoned;

/* The last release waits for the collector, so a caller without time leaves its hold to the next
 * dump. Relaxed: only a count. */
static _Atomic int holds_left_over;

static int64_t free_abandoned(int64_t now_ns) {
  (void)now_ns;
  struct request *request = atomic_exchange_explicit(&abandoned, NULL, memory_order_acquire);
  while (request != NULL) {
    struct request *next = request->next;
    dump_end(&request->dump);
    lines_job_free(request->draft.job);
    profile_free(request->draft.profile);
    memory_free(request);
    request = next;
  }
  return INT64_MAX;
}

static void forget_after_fork(void) {
  atomic_store_explicit(&abandoned, NULL, memory_order_relaxed);
  atomic_store_explicit(&holds_left_over, 0, memory_order_relaxed);
}

static void abandon(struct request *request) {
  request->next = atomic_load_explicit(&abandoned, memory_order_relaxed);
  while (!atomic_compare_exchange_weak_explicit(&abandoned, &request->next, request,
                                                memory_order_release, memory_order_relaxed))
    continue;
  atomic_fetch_add_explicit(&holds_left_over, 1, memory_order_relaxed);
}

static void observe(void *argument) {
  static struct engine_observer observer = {.pass = free_abandoned,
                                            .after_fork = forget_after_fork};
  (void)argument;
  engine_observe(&observer);
}

static void begin(void *argument) {
  struct request *request = argument;
  observe(NULL);
  request->has_more = true;
  dump_begin(&request->dump, request->tid, &request->stack, request->only_caller);
  request->is_gathered = request->dump.unsettled == 0 || request->dump.lacks_memory;
}

static void step(void *argument) {
  struct request *request = argument;
  request->has_more = dump_step(&request->dump, request->gather_until_ns);
  request->is_gathered = request->dump.unsettled == 0;
}

static int make_unnamed(void *argument, struct profile **out, struct error *error) {
  return dump_profile_make(argument, out, error);
}

static void finish(void *argument) {
  struct request *request = argument;
  request->result =
      recording_make_named(make_unnamed, &request->dump, &request->draft.profile, &request->error);
  dump_end(&request->dump);
  if (request->result == 0)
    request->draft.job = names_plan_lines(request->draft.profile);
}

static int64_t time_left_ns(int64_t deadline_ns) {
  return deadline_ns - clock_read_ns(CLOCK_MONOTONIC);
}

static void walk_caller(struct request *request, const void *caller) {
  struct here here;
  here_begin_within(&here, caller, time_left_ns(request->gather_until_ns));
  for (size_t i = 0; i < here.depth; i++)
    request->frames[i] = here.frames[i].frame;
  request->stack = (struct walked_stack){request->frames, here.depth, here.is_truncated};
  request->tid = machine_tid();
  here_end(&here);
}

/* False if the time ran out. Answers change the dump between steps, so only a step may read it. */
static bool run(struct request *request, int64_t deadline_ns) {
  if (!collector_call_within(begin, request, time_left_ns(deadline_ns)))
    return false;
  for (int64_t pause_ns = FIRST_PAUSE_NS;
       !request->is_gathered && time_left_ns(request->gather_until_ns) > 0;) {
    if (!request->has_more) {
      const struct timespec pause =
          clock_timespec(MIN(pause_ns, time_left_ns(request->gather_until_ns)));
      machine_syscall(SYS_nanosleep, (long)&pause, 0, 0, 0);
      pause_ns = MIN(2 * pause_ns, LONGEST_PAUSE_NS);
    }
    if (!collector_call_within(step, request, time_left_ns(deadline_ns)))
      return false;
  }
  return collector_call_within(finish, request, time_left_ns(deadline_ns));
}

/* Takes over the caller's hold on the sampler, which lasts for as long as a draft has a job. */
static int take_held(bool only_this_thread, const void *caller, int64_t deadline_ns,
                     struct recording_draft *out, struct error *error) {
  struct request *request = memory_alloc(sizeof *request);
  if (request == NULL) {
    sampler_release();
    return error_no_memory(error);
  }
  request->only_caller = only_this_thread;
  request->gather_until_ns = deadline_ns - time_left_ns(deadline_ns) / 2;
  if (caller != NULL)
    walk_caller(request, caller);
  if (!run(request, deadline_ns)) {
    abandon(request);
    return error_set(error, ETIMEDOUT, "%s", timed_out);
  }
  const int result = request->result;
  if (result < 0 && error != NULL)
    *error = request->error;
  *out = request->draft;
  memory_free(request);
  for (int n = atomic_exchange_explicit(&holds_left_over, 0, memory_order_relaxed); n > 0; n--)
    sampler_release();
  /* The rest of the time is for stopping the reader of DWARF, and for writing the text. */
  if (out->job != NULL)
    lines_job_set_deadline(out->job, deadline_ns - time_left_ns(deadline_ns) / 5);
  else
    sampler_release();
  return result;
}

static int take(bool only_this_thread, const void *caller, unsigned limit_ms,
                struct recording_draft *out, struct error *error) {
  const int64_t deadline_ns =
      clock_read_ns(CLOCK_MONOTONIC) + (limit_ms ?: CPUPROF_DEFAULT_DUMP_MS) * NS_PER_MS;
  /* A thread that is stuck in fork holds all our locks, the heap's too. */
  if (sampler_is_held_here() && !collector_call_within(observe, NULL, time_left_ns(deadline_ns)))
    return error_set(error, ETIMEDOUT, "%s", timed_out);
  const int result = sampler_hold(error);
  return result < 0 ? result : take_held(only_this_thread, caller, deadline_ns, out, error);
}

int stack_dump_snapshot(bool only_this_thread, const void *caller, struct recording_draft *out,
                        struct error *error) {
  return take(only_this_thread, caller, 0, out, error);
}

static int take_profile(unsigned flags, unsigned limit_ms, const void *caller, struct profile **out,
                        struct error *error) {
  if ((flags & ~CPUPROF_ONLY_THIS_THREAD) != 0)
    return error_set(error, EINVAL, "a dump's flags are 0 or CPUPROF_ONLY_THIS_THREAD, not %u",
                     flags);
  struct recording_draft draft = {NULL, NULL};
  const int result = take(flags != 0, caller, limit_ms, &draft, error);
  *out = recording_finish(&draft);
  return result;
}

static int take_text(unsigned flags, unsigned limit_ms, const void *caller, struct buffer *out,
                     struct error *error) {
  struct profile *profile = NULL;
  int result = take_profile(flags, limit_ms, caller, &profile, error);
  if (result == 0)
    result = thread_dump_write(profile, out, error);
  profile_free(profile);
  return result;
}

static int end_call(struct call *call, int result) {
  return result == -ETIMEDOUT ? call_end_fixed(call, ETIMEDOUT, timed_out) : call_end(call, result);
}

EXPORT int cpuprof_dump(unsigned flags, unsigned limit_ms, cpuprof_profile **out) {
  if (out == NULL)
    return call_refuse(EINVAL, "cpuprof_dump needs `out`, not NULL");
  struct call call;
  struct profile *profile = NULL;
  call_begin(&call);
  int result = take_profile(flags, limit_ms, __builtin_return_address(0), &profile, &call.error);
  cpuprof_profile *handle = result == 0 ? handle_create() : NULL;
  if (handle != NULL) {
    handle->data = profile;
    *out = handle;
  } else if (result == 0) {
    profile_free(profile);
    result = error_no_memory(&call.error);
  }
  return end_call(&call, result);
}

EXPORT int cpuprof_dump_to_file(unsigned flags, unsigned limit_ms, const char *path) {
  if (path == NULL)
    return call_refuse(EINVAL, "cpuprof_dump_to_file needs a path, not NULL");
  struct call call;
  struct buffer whole = {0};
  call_begin(&call);
  int result = take_text(flags, limit_ms, __builtin_return_address(0), &whole, &call.error);
  if (result == 0)
    result = file_write(path, whole.data, whole.size, &call.error);
  buffer_free(&whole);
  return end_call(&call, result);
}

EXPORT int cpuprof_dump_to_buffer(unsigned flags, unsigned limit_ms, char *text, size_t size,
                                  size_t *needed) {
  if (text == NULL && size > 0)
    return call_refuse(EINVAL, "cpuprof_dump_to_buffer needs a buffer, not NULL");
  struct call call;
  struct buffer whole = {0};
  call_begin(&call);
  int result = take_text(flags, limit_ms, __builtin_return_address(0), &whole, &call.error);
  if (result == 0) {
    buffer_putc(&whole, '\0');
    result = call_give_text(&whole, "dump", text, size, needed, &call.error);
  }
  buffer_free(&whole);
  return end_call(&call, result);
}

EXPORT int cpuprof_dump_prepare(void) {
  struct call call;
  call_begin(&call);
  return call_end(&call, probes_hold_for_good(&call.error));
}
