#include "source/wall/wall.h"

#include "base/memory.h"
#include "signal/handler.h"
#include "signal/record.h"
#include "signal/stamp.h"
#include "source/cpu/clocks.h"
#include "source/cpu/cpu_clock.h"
#include "source/host/still_thread.h"
#include "source/host/unsampled.h"

#include <sys/param.h>

/* Taking our signal and going back to its wait costs a thread less than this. */
#define SIGNAL_COST_NS (150 * NS_PER_US)
#define DELIVERY_INTERVAL_NS (200 * NS_PER_MS)
#define LEAST_LEAD_NS (20 * NS_PER_MS)
enum { IDLE_AFTER_VISITS = 2 };

/* What we know of the thread in the table's entry of the same index. */
struct watch {
  int tid;
  int timer; /* as for clocks_aim */
  int still_visits;
  int64_t visited_ns, cpu_ns;
  int64_t gone_ns; /* when a visit first found that it had ended, or 0 */
  bool is_signalled, was_running;
  struct taken_sample *last; /* one block; its count and weight are yet to be delivered */
};

static struct {
  int64_t period_ns, next_round_ns, next_delivery_ns, last_round_ns, counted_ns;
  size_t idle_count;
  uint64_t random;
  void (*deliver)(const struct taken_sample *sample);
  ARRAY(struct watch) watches;
  departure_list departures;
} wall;

int64_t wall_counted_ns(void) { return wall.counted_ns; }

/* The next part of the same wait begins where this one ends. */
static void deliver_waited(struct watch *watch) {
  if (watch->last != NULL && watch->last->weight_ns > 0) {
    wall.deliver(watch->last);
    watch->last->count = watch->last->weight_ns = watch->last->spread_ns = 0;
  }
}

static void forget_last(struct watch *watch) {
  deliver_waited(watch);
  memory_free(watch->last);
  watch->last = NULL;
}

static void remember(struct watch *watch, const struct taken_sample *sample) {
  forget_last(watch);
  watch->last = taken_sample_copy(sample);
  if (watch->last != NULL) {
    watch->last->count = watch->last->weight_ns = 0;
    watch->last->labels.state = "waiting";
  }
}

void wall_note_sample(const struct taken_sample *sample) {
  if (sample->thread_index < wall.watches.count)
    remember(&wall.watches.items[sample->thread_index], sample);
}

/* A wait's spread reaches from the first moment at which the thread was seen in it to `until_ns`.
 */
static void add_waited(struct watch *watch, int64_t weight_ns, int64_t until_ns) {
  struct taken_sample *last = watch->last;
  if (last == NULL || weight_ns <= 0)
    return;
  last->count++;
  last->weight_ns += weight_ns;
  if (last->time_ns != 0)
    last->spread_ns += MAX(until_ns - last->time_ns, 0);
  last->time_ns = MAX(until_ns, last->time_ns);
}

static void clear(struct watch *watch) {
  forget_last(watch);
  if (watch->timer != 0) {
    threads_lock();
    clocks_delete_timer(watch->timer - 1);
    threads_unlock();
  }
  *watch = (struct watch){0};
}

static bool send_signal(struct watch *watch, struct thread *thread, int64_t weight_ns,
                        bool is_running) {
  threads_lock();
  const bool sends =
      thread_tid(thread) == watch->tid && clocks_aim(thread, is_running, CAUSE_WALL, &watch->timer);
  if (sends) {
    atomic_store_explicit(&thread->slot.wall.is_running, is_running, memory_order_relaxed);
    atomic_fetch_add_explicit(&thread->slot.wall.weight_ns, weight_ns, memory_order_relaxed);
    clocks_fire(watch->timer);
    watch->is_signalled = true;
    watch->was_running = is_running;
  } else if (is_running && thread_tid(thread) == watch->tid &&
             thread->has_refused == thread->refuses_sigprof) { /* not one that is just starting */
    unsampled_note(thread);
  }
  threads_unlock();
  return sends;
}

/* Whether all that the thread has done since our signal is to go back to its wait. */
static bool is_back_after_signal(const struct watch *watch, const struct thread *thread,
                                 int64_t cpu_ns, const struct task_wait *wait) {
  const struct wall_signal *last_signal = &thread->slot.wall;
  return watch->is_signalled && watch->last != NULL &&
         cpu_ns - atomic_load_explicit(&last_signal->clock_ns, memory_order_relaxed) <
             SIGNAL_COST_NS &&
         (wait == NULL || wait->sp == atomic_load_explicit(&last_signal->sp, memory_order_relaxed));
}

static bool is_in_our_call(const struct thread *thread, int tid) {
  threads_lock();
  const bool is_inside = thread_tid(thread) == tid && thread->slot.profiler_depth != NULL &&
                         *thread->slot.profiler_depth > 0;
  threads_unlock();
  return is_inside;
}

static void sample_blocked(struct watch *watch, struct thread *thread, int64_t cpu_ns,
                           const struct task_wait *wait, int64_t weight_ns) {
  const int64_t now_ns = stamp_now_ns();
  struct taken_sample sample = {.time_ns = now_ns, .tid = watch->tid, .is_wall = true};
  const bool is_walked = still_thread_sample(thread, watch->tid, wait, &sample) &&
                         cpu_clock_read_ns(watch->tid) == cpu_ns;
  /* A filter can only be asked on the thread itself. */
  const bool is_whole = is_walked &&
                        atomic_load_explicit(&recorder.filter, memory_order_relaxed) == NULL &&
                        still_thread_is_whole(&sample.stack);
  if (!is_whole && is_in_our_call(thread, watch->tid)) { /* the wait is not the host's */
    forget_last(watch);
  } else if (!is_whole && is_back_after_signal(watch, thread, cpu_ns, wait)) {
    add_waited(watch, weight_ns, now_ns);
  } else if (is_whole || wait->syscall == SYS_rt_sigtimedwait ||
             !send_signal(watch, thread, weight_ns, false)) {
    watch->is_signalled = false;
    if (is_walked)
      remember(watch, &sample);
    else /* it moved while it was walked, so the stack may be anything */
      forget_last(watch);
    add_waited(watch, weight_ns, now_ns);
  }
}

static void sample_anew(struct watch *watch, struct thread *thread, int64_t cpu_ns,
                        int64_t weight_ns) {
  struct task_wait wait;
  if (task_read_wait(watch->tid, &wait)) {
    sample_blocked(watch, thread, cpu_ns, &wait, weight_ns);
    return;
  }
  /* /proc hides the wait of a process that has changed its user, but still tells the state. */
  const bool is_running = task_is_runnable(watch->tid);
  if (!is_running && is_back_after_signal(watch, thread, cpu_ns, NULL)) {
    add_waited(watch, weight_ns, stamp_now_ns());
    return;
  }
  forget_last(watch);
  send_signal(watch, thread, weight_ns, is_running);
}

/* The first thread stays listed after its end, until the process ends. It is then found anew. */
static bool is_dead_leader(const struct watch *watch, const struct thread *thread, int64_t cpu_ns) {
  return thread->state == THREAD_FOUND && cpu_ns != watch->cpu_ns && watch->tid == machine_pid() &&
         task_read_state(watch->tid) == 'Z';
}

/* Returns whether the thread has run. */
static bool visit(struct watch *watch, struct thread *thread, int64_t now_ns) {
  const int64_t cpu_ns = cpu_clock_read_ns(watch->tid);
  int64_t weight_ns = now_ns - watch->visited_ns;
  if (watch->gone_ns != 0 || cpu_ns < 0 || thread_tid(thread) != watch->tid ||
      atomic_load_explicit(&thread->ended_ns, memory_order_relaxed) != 0 ||
      is_dead_leader(watch, thread, cpu_ns)) {
    watch->gone_ns = watch->gone_ns ?: now_ns; /* its departure will follow */
    return false;
  }
  wall.counted_ns += weight_ns;
  watch->visited_ns = now_ns;
  _Atomic int64_t *unanswered_ns = &thread->slot.wall.weight_ns;
  if (cpu_ns == watch->cpu_ns && atomic_load_explicit(unanswered_ns, memory_order_relaxed) > 0) {
    atomic_fetch_add_explicit(unanswered_ns, weight_ns, memory_order_relaxed);
    return false;
  }
  /* One that was running when last seen, and has not run since, is waiting for a processor. */
  if (cpu_ns == watch->cpu_ns && watch->last != NULL) {
    if (watch->is_signalled && watch->was_running && watch->last->weight_ns == 0)
      watch->last->labels.state = task_is_runnable(watch->tid) ? "running" : "waiting";
    add_waited(watch, weight_ns, stamp_now_ns());
    watch->still_visits += watch->still_visits < IDLE_AFTER_VISITS;
    return false;
  }
  /* An idle thread is visited seldom. It stayed where it was for the time that it did not run. */
  const int64_t ran_ns = cpu_ns - watch->cpu_ns + (now_ns - wall.last_round_ns);
  if (watch->still_visits == IDLE_AFTER_VISITS && weight_ns > ran_ns) {
    add_waited(watch, weight_ns - ran_ns, stamp_now_ns() - ran_ns);
    weight_ns = ran_ns;
  }
  watch->still_visits = 0;
  watch->cpu_ns = cpu_ns;
  deliver_waited(watch);
  sample_anew(watch, thread, cpu_ns, weight_ns);
  return true;
}

/* A thread's time counts from the round before its start to the round before its end. A brief
 * thread that a round meets then stands for those that none meets. When rounds are far apart that
 * would be coarse, so neither moment moves back by more than a little over a period. */
static int64_t counted_moment_ns(int64_t moment_ns) {
  const int64_t lead_ns = MAX(wall.period_ns * 5 / 4, LEAST_LEAD_NS);
  return MAX(moment_ns - lead_ns, MIN(moment_ns, wall.last_round_ns));
}

static int64_t first_moment_ns(int64_t started_ns) {
  return MAX(counted_moment_ns(started_ns), wall.last_round_ns);
}

/* What the thread has not spent running goes to its last wait. The rest stays unsampled. */
static void settle_watched(struct watch *watch, const struct departure *departure) {
  const int64_t ended_ns = MIN(departure->ended_ns, watch->gone_ns ?: INT64_MAX);
  const int64_t rest_ns = MAX(counted_moment_ns(ended_ns) - watch->visited_ns, 0);
  wall.counted_ns += rest_ns;
  const int64_t waited_ns = rest_ns - MAX(departure->ended_cpu_ns - watch->cpu_ns, 0);
  if (watch->last != NULL && (!watch->is_signalled || !watch->was_running))
    add_waited(watch, waited_ns, watch->last->time_ns + waited_ns);
  clear(watch);
}

static void settle_departures(void) {
  threads_lock();
  threads_take_departures(&wall.departures);
  threads_unlock();
  for (size_t i = 0; i < wall.departures.count; i++) {
    const struct departure *gone = &wall.departures.items[i];
    if (gone->index < wall.watches.count && wall.watches.items[gone->index].tid == gone->tid)
      settle_watched(&wall.watches.items[gone->index], gone);
    else
      wall.counted_ns +=
          MAX(counted_moment_ns(gone->ended_ns) - first_moment_ns(gone->started_ns), 0);
  }
  wall.departures.count = 0;
}

/* For an entry of the table that has another thread than its watch. */
static void watch_anew(struct watch *watch, const struct thread *thread, int64_t now_ns) {
  if (watch->tid != 0) /* the old one has left during this round */
    settle_departures();
  clear(watch);
  threads_lock();
  if (thread->started_ns <= now_ns)
    *watch = (struct watch){
        .tid = thread_tid(thread), .visited_ns = first_moment_ns(thread->started_ns), .cpu_ns = -1};
  threads_unlock();
}

/* Returns how many threads had run since their last visit. */
static size_t make_round(int64_t now_ns) {
  const int64_t idle_interval_ns = (int64_t)wall.idle_count * NS_PER_S / WALL_MAX_IDLE_VISITS;
  size_t active = 0;
  settle_departures();
  while (wall.watches.count < threads_size() && ARRAY_PUSH(&wall.watches, (struct watch){0}))
    continue;
  wall.idle_count = 0;
  for (size_t i = 0; i < wall.watches.count; i++) {
    struct watch *watch = &wall.watches.items[i];
    const bool is_idle = watch->still_visits == IDLE_AFTER_VISITS;
    wall.idle_count += is_idle;
    if (is_idle && now_ns - watch->visited_ns < idle_interval_ns)
      continue;
    struct thread *thread = thread_at(i);
    if (watch->tid != thread_tid(thread))
      watch_anew(watch, thread, now_ns);
    if (watch->tid != 0)
      active += visit(watch, thread, now_ns);
  }
  wall.last_round_ns = now_ns;
  return active;
}

static void deliver_all_waited(void) {
  for (size_t i = 0; i < wall.watches.count; i++)
    deliver_waited(&wall.watches.items[i]);
}

int64_t wall_pass(int64_t now_ns) {
  if (wall.period_ns == 0)
    return INT64_MAX;
  if (now_ns >= wall.next_round_ns) {
    const int64_t least_ns = (int64_t)make_round(now_ns) * NS_PER_S / WALL_MAX_ACTIVE_VISITS;
    /* Random, so that rounds do not fall in step with a loop. */
    const int64_t random_ns = wall.period_ns * 3 / 4 +
                              (int64_t)(hash_word(++wall.random) % (uint64_t)(wall.period_ns / 2));
    wall.next_round_ns += random_ns;
    if (wall.next_round_ns < now_ns + least_ns)
      wall.next_round_ns = now_ns + least_ns;
  }
  if (now_ns >= wall.next_delivery_ns) {
    deliver_all_waited();
    wall.next_delivery_ns = now_ns + DELIVERY_INTERVAL_NS;
  }
  const int64_t left_ns = wall.next_round_ns - clock_read_ns(CLOCK_MONOTONIC);
  return left_ns > 0 ? left_ns : 0;
}

void wall_settle(void) {
  if (wall.period_ns == 0)
    return;
  settle_departures();
  const int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
  for (size_t i = 0; i < wall.watches.count; i++) {
    struct watch *watch = &wall.watches.items[i];
    if (watch->still_visits < IDLE_AFTER_VISITS || watch->last == NULL)
      continue;
    const int64_t cpu_ns = cpu_clock_read_ns(watch->tid);
    const int64_t waited_ns =
        cpu_ns < 0 ? 0 : now_ns - watch->visited_ns - (cpu_ns - watch->cpu_ns);
    if (waited_ns > 0) {
      add_waited(watch, waited_ns, stamp_now_ns() - (cpu_ns - watch->cpu_ns));
      wall.counted_ns += waited_ns;
      watch->visited_ns += waited_ns;
    }
  }
  deliver_all_waited();
}

void wall_set_period(int64_t period_ns, void (*deliver)(const struct taken_sample *sample)) {
  const int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
  wall.deliver = deliver;
  if (wall.period_ns == 0) {
    wall.last_round_ns = now_ns;
    wall.random = hash_word((uint64_t)now_ns);
  }
  if (period_ns != wall.period_ns)
    wall.next_round_ns = now_ns + period_ns / 2;
  if ((period_ns != 0) != (wall.period_ns != 0)) {
    threads_lock();
    threads_keep_departures(period_ns != 0);
    threads_unlock();
  }
  wall.period_ns = period_ns;
  for (; period_ns == 0 && wall.watches.count > 0; wall.watches.count--)
    clear(&wall.watches.items[wall.watches.count - 1]);
}

void wall_reset(void) {
  for (size_t i = 0; i < wall.watches.count; i++)
    memory_free(wall.watches.items[i].last);
  wall.watches.count = 0;
  wall.period_ns = 0;
}
