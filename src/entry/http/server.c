#include "entry/http/server.h"

#include "base/lock.h"
#include "base/private_file.h"
#include "entry/http/heir.h"
#include "entry/http/listener.h"
#include "entry/http/loop.h"
#include "entry/variables/cpu_file.h"
#include "process/profiler.h"
#include "process/self.h"
#include "process/warning.h"
#include "recording/recording.h"
#include "source/sampling.h"
#include "source/tree/descendants.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#ifndef WITH_HTTP
#define WITH_HTTP 1
#endif

static struct {
  struct lock lock; /* guards the rest */
  const struct http_transport *transport;
  struct http_access access;
  bool is_started; /* it holds the profiler */
  bool has_threads, is_suspended;
  bool follows_daemon;
  _Atomic bool is_next_child_heir; /* fork handlers use it without the lock */
  bool is_heir;                    /* it takes over from its parent, if that ends */
  _Atomic pid_t pid;               /* 0 unless this process or an ancestor has served */
  pid_t parent;                    /* the one that forked it, or 0 */
} server;

static void threads_stop(void) {
  if (server.has_threads)
    http_loop_stop();
  server.has_threads = false;
}

static int threads_start(struct error *error) {
  const int result = http_loop_start(server.transport, &server.access, error);
  server.has_threads = result == 0;
  return result;
}

void http_server_stop_threads(void) {
  heir_stop();
  lock_acquire(&server.lock);
  server.is_suspended = server.has_threads;
  threads_stop();
  lock_release(&server.lock);
}

/* CPUPROFILE_LAST without a file is for the route "recent" alone. */
static void start_recorder(void) {
  struct error error;
  if (cpu_file_options().last_ns != 0 && !cpu_file_is_on() &&
      recording_start(&server, 1, sampling_feed(cpu_file_options()), &error) < 0)
    warn_user(&error);
}

static int begin(bool is_heir, struct error *error) {
  int result = profiler_hold(error);
  if (result < 0)
    return result;
  result = threads_start(error);
  server.is_started = result == 0;
  if (result < 0) {
    profiler_release();
    return result;
  }
  descendants_prepare(is_heir);
  start_recorder();
  return 0;
}

static bool take_over(void) {
  struct error error;
  lock_acquire(&server.lock);
  const bool is_done = !server.follows_daemon || server.is_started || begin(true, &error) == 0;
  lock_release(&server.lock);
  return is_done;
}

/* Waits to take over the address. */
static void stand_by(void) {
  self.profiler_depth++;
  if (server.follows_daemon && !server.is_started && server.parent != 0 &&
      profiler_may_start_threads())
    heir_start(server.parent, take_over);
  self.profiler_depth--;
}

void http_server_after_fork(void) { server.is_next_child_heir = false; }

/* The child abandons the parent's exchanges unfreed, since they may be half updated. */
void http_server_reset(void) {
  if (server.pid == 0)
    return;
  heir_reset();
  server.lock = (struct lock){0};
  server.is_started = server.has_threads = server.is_suspended = false;
  server.is_heir = server.is_next_child_heir;
  server.is_next_child_heir = false;
  server.parent = server.pid;
  server.pid = getpid();
}

void http_server_start_threads(void) {
  struct error error;
  if (server.pid == 0)
    return;
  lock_acquire(&server.lock);
  if (server.is_suspended && threads_start(&error) < 0)
    warn_user(&error);
  if (server.is_heir)
    stand_by();
  server.is_suspended = server.is_heir = false;
  lock_release(&server.lock);
}

void http_server_note_new_session(void) {
  const int saved_errno = errno;
  if (!profiler_is_held_here())
    return;
  lock_acquire(&server.lock);
  stand_by();
  server.is_next_child_heir = true;
  lock_release(&server.lock);
  errno = saved_errno;
}

/* Called without server.lock, because a constructor may wait for that under the loader's lock. */
static int transport_load(const void **out, struct error *error) {
  if (!WITH_HTTP)
    return error_set(error, ENOTSUP,
                     "this build has no HTTP server: configure it without --without-http");
  return private_module_open(HTTP_TRANSPORT_MODULE, HTTP_TRANSPORT_SYMBOL, out, error);
}

int http_server_start(const struct http_options *options, struct error *error) {
  struct http_access access;
  const void *transport = NULL;
  int result = http_access_configure(&access, options->address, options->token_file,
                                     options->is_open_to_all, error);
  if (result == 0)
    result = transport_load(&transport, error);
  if (result == 0)
    result = profiler_hold(error); /* the first hold calls the loader too */
  if (result < 0)
    return result;
  server.pid = getpid();
  lock_acquire(&server.lock);
  if (server.is_started) {
    result = error_set(error, EBUSY, "already serving on %s: stop that first", server.access.name);
  } else {
    server.transport = transport;
    server.access = access;
    result = begin(false, error);
    server.follows_daemon = result == 0 && options->follows_daemon;
  }
  if (result == 0)
    result = http_listener_port(&server.access);
  lock_release(&server.lock);
  profiler_release();
  return result;
}

int http_server_stop(struct error *error) {
  lock_acquire(&server.lock);
  const bool was_started = server.is_started;
  threads_stop();
  server.is_started = server.is_suspended = server.follows_daemon = false;
  lock_release(&server.lock);
  if (!was_started)
    return error_set(error, ESRCH, "no HTTP server is running in this process");
  recording_stop(&server, NULL, 0, NULL, NULL);
  profiler_release();
  return 0;
}
