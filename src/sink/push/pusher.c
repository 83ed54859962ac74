#include "sink/push/pusher.h"

#include "base/bulky.h"
#include "base/lock.h"
#include "process/own_thread.h"
#include "process/warning.h"
#include "sink/push/push_queue.h"
#include "sink/push/set_aside.h"
#include "sink/pyroscope/client.h"

#include <errno.h>

#define DRAIN_NS (1500 * NS_PER_MS)

/* The longest wait of our own between two attempts, while a drain lasts. */
#define DRAIN_PAUSE_NS (200 * NS_PER_MS)

/* How long a join lets a request finish. One that is cut off may have arrived, and count twice. */
#define JOIN_GRACE_NS (300 * NS_PER_MS)

/* We warn only once, so this many failures in a row, which lose nothing, pass in silence. The next
 * one also sets the part aside. */
enum { QUIET_FAILURES = 2 };

struct gate pusher_gate;

static _Atomic uint32_t events;
static _Atomic uint32_t unsent; /* windows, queued or in hand, and parts set aside */
static _Atomic uint32_t setbacks;
static _Atomic int64_t drain_until_ns, quit_at_ns; /* 0 for none */
static _Atomic bool is_running, is_urged, has_reported, has_lost;

/* Used by the pusher thread. */
static struct client client;
static void (*announce_load)(void);
static struct work {
  struct splitter splitter;
  struct parts parts; /* of the window in hand */
  size_t next_part;
  struct set_aside aside;
  struct lane {
    struct backoff backoff;
    int64_t retry_at_ns;
  } window_lane, aside_lane;
  int64_t failed_at_ns, allowed_at_ns; /* the last failure, and the end of its Retry-After */
  struct error failure;                /* the last that was worth a retry */
  bool has_told_notice;
} work BULKY;

static int64_t now_ns(void) { return clock_read_ns(CLOCK_MONOTONIC); }

static void event_post(void) {
  atomic_fetch_add(&events, 1);
  futex_wake_all(&events);
}

void pusher_report(const struct error *error) {
  if (!atomic_exchange(&has_reported, true))
    warn_user(error);
}

static void loss_report(const struct error *error) {
  atomic_store(&has_lost, true);
  pusher_report(error);
}

/* Queues a copy of the window. A loss goes to pusher_report, not to the caller. */
static int take(struct sink *sink, const struct delivery *delivery, struct error *error) {
  (void)sink;
  if (delivery->profile->samples.count == 0)
    return 0;
  struct profile *copy = profile_copy(delivery->profile);
  if (copy == NULL) {
    error_system(error, ENOMEM, "cannot push a window");
    loss_report(error);
    return 0;
  }
  atomic_fetch_add(&unsent, 1);
  const unsigned dropped = push_queue_add(copy);
  if (dropped > 0) {
    atomic_fetch_sub(&unsent, dropped);
    error_set(error, ENOBUFS, "cannot push to %s in time: the oldest windows are being dropped",
              client.target->server);
    loss_report(error);
  }
  event_post();
  return 0;
}

static void sink_clear(struct sink *sink) { sink->type = NULL; }

const struct sink_type pusher_sink_type = {.take = take, .free = sink_clear};

static void unsent_reduce(unsigned count) {
  if (atomic_fetch_sub(&unsent, count) == count)
    atomic_store(&drain_until_ns, 0);
  event_post();
}

static void window_finish(void) {
  parts_free(&work.parts);
  work.next_part = 0;
  unsent_reduce(1);
}

static bool window_fetch(void) {
  struct profile *profile = push_queue_take();
  if (profile == NULL)
    return false;
  if (work.splitter.target == NULL)
    work.splitter = (struct splitter){.target = client.target, .identity = target_draw_identity()};
  struct error error;
  if (parts_make(&work.parts, &work.splitter, profile, &error) < 0) {
    loss_report(&error);
    window_finish();
  } else if (work.splitter.notice.text[0] != '\0' && !work.has_told_notice) {
    work.has_told_notice = true;
    warn_user(&work.splitter.notice);
  }
  profile_free(profile);
  return true;
}

static void request_pause(void) { gate_leave(&pusher_gate); }

static bool request_resume(void) {
  gate_enter(&pusher_gate);
  const int64_t at_ns = atomic_load(&quit_at_ns);
  return at_ns == 0 || now_ns() < at_ns;
}

static int part_post(const struct part *part, struct backoff *backoff, struct error *error) {
  gate_enter(&pusher_gate);
  int result = client_open(&client, error);
  if (result == 0) {
    announce_load();
    result = client_post(&client, part, backoff, error);
  }
  gate_leave(&pusher_gate);
  return result;
}

/* If a drain is waiting, tells the user of the last failure and ends the wait. */
static void drain_give_up(void) {
  if (!atomic_exchange(&is_urged, false))
    return;
  pusher_report(&work.failure);
  atomic_fetch_add(&setbacks, 1);
  event_post();
}

/* Posts a part once. False if it should be tried again. */
static bool part_attempt(const struct part *part, struct lane *lane) {
  struct error error;
  const int result = part_post(part, &lane->backoff, &error);
  if (result != -EAGAIN) {
    lane->retry_at_ns = 0;
    if (result < 0)
      loss_report(&error);
    return true;
  }
  work.failure = error;
  work.failed_at_ns = now_ns();
  work.allowed_at_ns = work.failed_at_ns + lane->backoff.asked_ns;
  lane->retry_at_ns = work.failed_at_ns + lane->backoff.wait_ns;
  if (lane->backoff.failures > QUIET_FAILURES)
    pusher_report(&error);
  if (lane->backoff.status == 0 || atomic_load(&unsent) == work.aside.count)
    drain_give_up();
  return false;
}

static void part_set_aside(struct part *part) {
  if (work.aside.count == 0)
    work.aside_lane = work.window_lane;
  atomic_fetch_add(&unsent, 1);
  const unsigned dropped = set_aside_add(&work.aside, part);
  if (dropped > 0) {
    loss_report(&work.failure);
    unsent_reduce(dropped);
  }
}

static void window_attempt(void) {
  struct part *part = &work.parts.list.items[work.next_part];
  if (!part_attempt(part, &work.window_lane)) {
    if (work.window_lane.backoff.failures <= QUIET_FAILURES)
      return;
    part_set_aside(part);
  }
  if (++work.next_part == work.parts.list.count)
    window_finish();
}

static void aside_attempt(void) {
  if (part_attempt(&work.aside.parts[0], &work.aside_lane)) {
    set_aside_drop_first(&work.aside);
    unsent_reduce(1);
    work.window_lane = (struct lane){0};
  } else {
    struct part part = set_aside_take(&work.aside);
    set_aside_add(&work.aside, &part);
  }
}

/* When a lane may make its next attempt. A drain shortens our backoff, but not the Retry-After. */
static int64_t lane_due_ns(const struct lane *lane) {
  int64_t due_ns = lane->retry_at_ns;
  if (atomic_load(&is_urged) && due_ns > work.failed_at_ns + DRAIN_PAUSE_NS)
    due_ns = work.failed_at_ns + DRAIN_PAUSE_NS;
  return due_ns > work.allowed_at_ns ? due_ns : work.allowed_at_ns;
}

/* Does the next thing that is due and returns 0, or returns how long to wait; -1 is for ever. */
static int64_t work_step(void) {
  const bool has_window = work.parts.list.count > 0;
  if (!has_window && window_fetch())
    return 0;
  if (!has_window && work.aside.count == 0)
    return -1;
  const int64_t at_ns = now_ns();
  if (work.allowed_at_ns > at_ns + DRAIN_NS)
    drain_give_up();
  const int64_t window_ns = has_window ? lane_due_ns(&work.window_lane) : INT64_MAX;
  /* A drain has little time, and spends it first on the parts that have not failed yet. */
  const bool is_aside_open = work.aside.count > 0 && !(has_window && atomic_load(&is_urged));
  const int64_t aside_ns = is_aside_open ? lane_due_ns(&work.aside_lane) : INT64_MAX;
  if (window_ns <= at_ns)
    window_attempt();
  else if (aside_ns <= at_ns)
    aside_attempt();
  else
    return (window_ns < aside_ns ? window_ns : aside_ns) - at_ns;
  return 0;
}

static void pusher_run(void) {
  for (;;) {
    const uint32_t seen = atomic_load(&events);
    if (atomic_load(&quit_at_ns) != 0)
      break;
    const int64_t wait_ns = work_step();
    if (wait_ns != 0)
      futex_wait(&events, seen, wait_ns);
  }
  gate_enter(&pusher_gate);
  client_close(&client);
  gate_leave(&pusher_gate);
}

static struct own_thread thread = {.name = "cpuprof-push", .run = pusher_run};

void pusher_begin(const struct target *target, void (*after_load)(void)) {
  static const struct transport_pauses pauses = {.leave = request_pause, .enter = request_resume};
  client = (struct client){.target = target, .timeout_ms = CLIENT_TIMEOUT_MS, .pauses = &pauses};
  announce_load = after_load;
  atomic_store(&has_reported, false);
  atomic_store(&has_lost, false);
}

int pusher_start(void) {
  if (atomic_load(&is_running))
    return 0;
  atomic_store(&quit_at_ns, 0);
  const int result = own_thread_start(&thread);
  atomic_store(&is_running, result == 0);
  return result;
}

void pusher_join(void) {
  if (!atomic_exchange(&is_running, false))
    return;
  atomic_store(&quit_at_ns, now_ns() + JOIN_GRACE_NS);
  event_post();
  own_thread_join(&thread);
}

static void work_forget(void) {
  work = (struct work){0};
  atomic_store(&unsent, 0);
  atomic_store(&drain_until_ns, 0);
  atomic_store(&is_urged, false);
}

bool pusher_finish(void) {
  const bool is_whole = atomic_load(&unsent) == 0 && !atomic_load(&has_lost);
  for (struct profile *profile; (profile = push_queue_take()) != NULL;)
    profile_free(profile);
  parts_free(&work.parts);
  while (work.aside.count > 0)
    set_aside_drop_first(&work.aside);
  work_forget();
  return is_whole;
}

void pusher_drain(void) {
  if (atomic_load(&unsent) == 0)
    return;
  const uint32_t old_setbacks = atomic_load(&setbacks);
  int64_t until_ns = 0;
  const int64_t fresh_ns = now_ns() + DRAIN_NS;
  if (atomic_compare_exchange_strong(&drain_until_ns, &until_ns, fresh_ns))
    until_ns = fresh_ns;
  atomic_store(&is_urged, true);
  event_post();
  for (;;) {
    const uint32_t seen = atomic_load(&events);
    const int64_t left_ns = until_ns - now_ns();
    if (atomic_load(&unsent) == 0) {
      atomic_store(&is_urged, false);
      atomic_store(&drain_until_ns, 0);
      return;
    }
    if (left_ns <= 0 || atomic_load(&setbacks) != old_setbacks || !atomic_load(&is_running))
      break;
    futex_wait(&events, seen, left_ns);
  }
  atomic_store(&is_urged, false);
  struct error error;
  error_set(&error, ETIMEDOUT, "cannot push to %s in time: the last windows are left unsent",
            client.target->server);
  pusher_report(&error);
}

void pusher_reset(void) {
  push_queue_forget();
  work_forget();
  client.pool = NULL;
  atomic_store(&is_running, false);
  atomic_store(&has_lost, false);
}
