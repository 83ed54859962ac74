#include "entry/http/loop.h"

#include "base/clock.h"
#include "base/lock.h"
#include "entry/http/clients.h"
#include "entry/http/listener.h"
#include "process/own_thread.h"
#include "process/self.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* Other threads share no descriptor with the server's thread, so they wake it by a signal that it
 * reads from a signalfd. glibc reserves this signal for cancelling a thread and never sends it to a
 * process, so we take none of the host's. If it is lost, the sleep ends at LONGEST_SLEEP_MS. */
enum { WAKE_SIGNAL = __SIGRTMIN, LONGEST_SLEEP_MS = 2000 };

enum state { STATE_OPENING, STATE_LISTENING, STATE_FAILED };

static struct {
  const struct http_transport *transport;
  struct http_access *access;
  int result;
  struct error error;
  _Atomic uint32_t state;       /* its store (release) publishes the two above (acquire) */
  _Atomic uint32_t work_count;  /* raised (release) after a step is queued; the worker acquires */
  _Atomic uint32_t is_stopping; /* relaxed; a raise of work_count follows */
  _Atomic bool has_worker;      /* cleared (release) after the join; the server acquires */
} loop;

static void serve(void);
static void work(void);

static struct own_thread server = {.name = "cpuprof-http", .run = serve};
static struct own_thread worker = {.name = "cpuprof-answer", .run = work};

static bool is_listening(void) {
  return atomic_load_explicit(&loop.state, memory_order_acquire) == STATE_LISTENING;
}

static bool is_stopping(void) {
  return atomic_load_explicit(&loop.is_stopping, memory_order_relaxed) != 0;
}

/* The fence pairs with state_set's: the server sees our change, or we see that it is listening. */
static void server_wake(void) {
  atomic_thread_fence(memory_order_seq_cst);
  if (is_listening())
    machine_syscall(SYS_tgkill, machine_pid(),
                    atomic_load_explicit(&server.tid, memory_order_relaxed), WAKE_SIGNAL, 0);
}

static void worker_wake(void) {
  atomic_fetch_add_explicit(&loop.work_count, 1, memory_order_release);
  futex_wake_all(&loop.work_count);
}

static void work(void) {
  for (;;) {
    const uint32_t seen = atomic_load_explicit(&loop.work_count, memory_order_acquire);
    if (is_stopping())
      return;
    if (http_clients_work())
      server_wake();
    else
      futex_wait(&loop.work_count, seen, -1);
  }
}

static int wake_open(void) {
  const uint64_t mask = UINT64_C(1) << (WAKE_SIGNAL - 1);
  machine_syscall(SYS_rt_sigprocmask, SIG_BLOCK, (long)&mask, 0, sizeof mask);
  return (int)machine_syscall(SYS_signalfd4, -1, (long)&mask, sizeof mask,
                              SFD_NONBLOCK | SFD_CLOEXEC);
}

static void state_set(enum state state) {
  atomic_store_explicit(&loop.state, state, memory_order_release);
  atomic_thread_fence(memory_order_seq_cst);
  futex_wake_all(&loop.state);
}

static void serve_once(void *daemon, int ready_fd, int wake_fd) {
  struct pollfd fds[2 + HTTP_MAX_CONNECTIONS] = {{ready_fd, POLLIN, 0}, {wake_fd, POLLIN, 0}};
  struct signalfd_siginfo signals[8];
  bool has_queued = false;
  loop.transport->run(daemon);
  const int64_t left_ns = http_clients_tend(&has_queued) - clock_read_ns(CLOCK_MONOTONIC);
  if (has_queued)
    worker_wake();
  const int most_ms = left_ns > 0 ? (int)MIN(left_ns / NS_PER_MS + 1, LONGEST_SLEEP_MS) : 0;
  const size_t count = http_clients_watch(fds + 2);
  if (poll(fds, 2 + count, loop.transport->patience_ms(daemon, most_ms)) < 0)
    futex_wait(&loop.is_stopping, 0, NS_PER_MS); /* as under a low limit on descriptors */
  while (fds[1].revents != 0 && read(wake_fd, signals, sizeof signals) > 0)
    continue;
  http_clients_drop_leavers(fds + 2, count);
}

static void serve(void) {
  int ready_fd = -1;
  const int wake_fd = wake_open();
  const int listener = http_listener_open(loop.access, &loop.error);
  void *daemon =
      listener >= 0 ? loop.transport->open(listener, &http_clients_callbacks, &ready_fd) : NULL;
  if (daemon != NULL) {
    state_set(STATE_LISTENING);
    while (atomic_load_explicit(&loop.has_worker, memory_order_acquire))
      serve_once(daemon, ready_fd, wake_fd);
    http_clients_dismiss();
    loop.transport->run(daemon);
    http_listener_remove_file();
    loop.transport->close(daemon);
  } else {
    http_listener_remove_file();
    loop.result = listener < 0 ? listener
                               : error_set(&loop.error, EIO,
                                           "libmicrohttpd cannot start: check the limits on memory "
                                           "and open files");
    state_set(STATE_FAILED);
  }
  if (wake_fd >= 0)
    close(wake_fd);
}

static void worker_stop(void) {
  atomic_store_explicit(&loop.is_stopping, 1, memory_order_relaxed);
  futex_wake_all(&loop.is_stopping);
  worker_wake();
  own_thread_join(&worker);
  atomic_store_explicit(&loop.has_worker, false, memory_order_release);
}

void http_loop_stop(void) {
  worker_stop();
  server_wake();
  own_thread_join(&server);
  http_clients_free();
  state_set(STATE_FAILED);
}

static int threads_start(void) {
  int result = own_thread_start(&worker);
  if (result < 0)
    return result;
  result = own_thread_start(&server);
  if (result < 0)
    worker_stop();
  return result;
}

int http_loop_start(const struct http_transport *transport, struct http_access *access,
                    struct error *error) {
  loop.transport = transport;
  loop.access = access;

  atomic_store_explicit(&loop.state, STATE_OPENING, memory_order_relaxed);
  atomic_store_explicit(&loop.is_stopping, 0, memory_order_relaxed);
  atomic_store_explicit(&loop.has_worker, true, memory_order_relaxed);
  int result = http_clients_begin(transport, access);
  if (result == 0)
    result = threads_start();
  if (result < 0) {
    http_clients_free();
    return error_system(error, -result, "cannot start the HTTP server's threads");
  }
  while (atomic_load_explicit(&loop.state, memory_order_acquire) == STATE_OPENING)
    futex_wait(&loop.state, STATE_OPENING, -1);
  if (is_listening())
    return 0;
  http_loop_stop();
  *error = loop.error;
  return loop.result;
}
