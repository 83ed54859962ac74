/* A client and its exchange belong to the server's thread, except during a slow step. `turn` goes
 * TURN_SERVER -> TURN_QUEUED (release) -> TURN_WORKER (the worker's CAS, acquire) -> TURN_SERVER
 * (release; the server loads it with acquire). The server may take back a queued one by CAS. A
 * waiting client's connection is suspended, so it cannot be closed under the worker. */
#include "entry/http/clients.h"

#include "base/clock.h"
#include "base/memory.h"
#include "entry/http/exchange.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

/* Half of the connections stay free for answers that need no waiting, such as a refusal. */
enum { MAX_WAITING = HTTP_MAX_CONNECTIONS / 2 };

/* Time limits for reading a whole request and writing a whole answer, even if bytes keep coming. */
#define READ_LIMIT_NS (HTTP_IDLE_S * NS_PER_S)
#define WRITE_LIMIT_NS (60 * NS_PER_S)

enum turn { TURN_SERVER, TURN_QUEUED, TURN_WORKER };

struct http_client {
  void *connection; /* NULL in a free slot */
  int fd;
  bool is_waiting;
  int64_t limit_ns; /* when it is cut off, unless it is waiting */
  struct buffer target;
  _Atomic enum turn turn;
  _Atomic int64_t queued_ns; /* relaxed: it only sets the worker's order */
  struct http_exchange exchange;
};

static struct {
  const struct http_transport *transport;
  const struct http_access *access;
  struct http_client *slots;
  int waiting_count;
  bool is_dismissed;
} clients;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define FOR_EACH_SLOT(client)                                                                      \
  for (struct http_client *client = clients.slots;                                                 \
       (client) < clients.slots + HTTP_MAX_CONNECTIONS; (client)++)
// NOLINTEND(bugprone-macro-parentheses)

int http_clients_begin(const struct http_transport *transport, const struct http_access *access) {
  clients.transport = transport;
  clients.access = access;
  clients.slots = memory_alloc(HTTP_MAX_CONNECTIONS * sizeof *clients.slots);
  clients.waiting_count = 0;
  clients.is_dismissed = false;
  return clients.slots != NULL ? 0 : -ENOMEM;
}

void http_clients_free(void) {
  memory_free(clients.slots);
  clients.slots = NULL;
}

static struct http_client *on_opened(void *connection, int fd) {
  FOR_EACH_SLOT(client) {
    if (client->connection == NULL) {
      client->connection = connection;
      client->fd = fd;
      client->limit_ns = clock_read_ns(CLOCK_MONOTONIC) + READ_LIMIT_NS;
      return client;
    }
  }
  return NULL;
}

static void on_target(struct http_client *client, const char *target) {
  client->target.size = 0;
  buffer_append(&client->target, target, strlen(target) + 1);
}

static const struct cpuprof_http_response *on_head(struct http_client *client,
                                                   const struct http_head *head) {
  struct error error;
  const enum http_status status =
      http_access_check(clients.access, head->host, head->authorization, &error);
  if (status != HTTP_OK)
    http_exchange_refuse(&client->exchange, status, error.text);
  else if (client->target.size == 0)
    http_exchange_refuse(&client->exchange, HTTP_FAILED, "out of memory");
  else if (head->content_length != NULL &&
           strtoull(head->content_length, NULL, 10) > HTTP_MAX_BODY_BYTES)
    http_exchange_refuse_body(&client->exchange);
  return client->exchange.step == STEP_DONE ? &client->exchange.response : NULL;
}

static void on_body(struct http_client *client, const char *bytes, size_t size) {
  http_exchange_add_input(&client->exchange, bytes, size);
}

static const struct cpuprof_http_response *on_complete(struct http_client *client,
                                                       const char *method) {
  struct http_exchange *exchange = &client->exchange;
  if (exchange->step == STEP_NONE)
    http_exchange_begin(exchange, method, (const char *)client->target.data);
  if (exchange->step != STEP_DONE && (clients.is_dismissed || clients.waiting_count == MAX_WAITING))
    http_exchange_refuse(exchange, HTTP_UNAVAILABLE,
                         "too many requests are running: try again later");
  if (exchange->step == STEP_DONE) {
    client->limit_ns = clock_read_ns(CLOCK_MONOTONIC) + WRITE_LIMIT_NS;
    return &exchange->response;
  }
  client->is_waiting = true;
  clients.waiting_count++;
  return NULL;
}

static void on_closed(struct http_client *client) {
  http_exchange_free(&client->exchange);
  buffer_free(&client->target);
  client->connection = NULL;
}

const struct http_callbacks http_clients_callbacks = {on_opened, on_target,   on_head,
                                                      on_body,   on_complete, on_closed};

static void client_resume(struct http_client *client) {
  client->is_waiting = false;
  client->limit_ns = clock_read_ns(CLOCK_MONOTONIC) + WRITE_LIMIT_NS;
  clients.waiting_count--;
  clients.transport->resume(client->connection);
}

static bool client_take(struct http_client *client, enum turn taker) {
  enum turn found = TURN_QUEUED;
  return atomic_compare_exchange_strong_explicit(&client->turn, &found, taker, memory_order_acquire,
                                                 memory_order_acquire) ||
         found == taker;
}

/* When the server's thread writes a queued profile itself: by then it would get no lines anyway. */
static int64_t rescue_time_ns(const struct http_client *client) {
  return atomic_load_explicit(&client->queued_ns, memory_order_relaxed) + HTTP_LINES_LIMIT_NS;
}

static int64_t waiting_tend(struct http_client *client, int64_t now_ns, bool *has_queued) {
  struct http_exchange *exchange = &client->exchange;
  const enum turn turn = atomic_load_explicit(&client->turn, memory_order_acquire);
  if (turn == TURN_QUEUED && http_route_is_timed(exchange->request.route)) {
    if (now_ns < rescue_time_ns(client))
      return rescue_time_ns(client);
    if (client_take(client, TURN_SERVER))
      http_exchange_advance(exchange);
    return now_ns;
  }
  if (turn != TURN_SERVER)
    return INT64_MAX;
  if (exchange->step == STEP_DONE) {
    client_resume(client);
  } else if (exchange->due_ns > now_ns) {
    return exchange->due_ns;
  } else if (exchange->step < STEP_BASELINE) {
    http_exchange_advance(exchange);
  } else {
    atomic_store_explicit(&client->queued_ns, exchange->due_ns, memory_order_relaxed);
    atomic_store_explicit(&client->turn, TURN_QUEUED, memory_order_release);
    *has_queued = true;
  }
  return now_ns;
}

int64_t http_clients_tend(bool *has_queued) {
  const int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
  int64_t next_ns = INT64_MAX;
  FOR_EACH_SLOT(client) {
    if (client->connection == NULL)
      continue;
    if (!client->is_waiting && client->limit_ns <= now_ns) {
      shutdown(client->fd, SHUT_RDWR);
      client->limit_ns = INT64_MAX;
    }
    const int64_t wanted_ns =
        client->is_waiting ? waiting_tend(client, now_ns, has_queued) : client->limit_ns;
    next_ns = MIN(next_ns, wanted_ns);
  }
  return next_ns;
}

size_t http_clients_watch(struct pollfd fds[HTTP_MAX_CONNECTIONS]) {
  size_t count = 0;
  FOR_EACH_SLOT(client) {
    if (client->is_waiting &&
        atomic_load_explicit(&client->turn, memory_order_relaxed) != TURN_WORKER)
      fds[count++] = (struct pollfd){.fd = client->fd, .events = POLLRDHUP};
  }
  return count;
}

static void client_dismiss(struct http_client *client, const char *why) {
  if (client->is_waiting && client_take(client, TURN_SERVER)) {
    if (client->exchange.step != STEP_DONE)
      http_exchange_refuse(&client->exchange, HTTP_UNAVAILABLE, why);
    client_resume(client);
  }
}

void http_clients_drop_leavers(const struct pollfd *fds, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (fds[i].revents == 0)
      continue;
    FOR_EACH_SLOT(client) {
      if (client->fd == fds[i].fd)
        client_dismiss(client, "the request was ended: keep the connection open both ways");
    }
  }
}

void http_clients_dismiss(void) {
  clients.is_dismissed = true;
  FOR_EACH_SLOT(client) { client_dismiss(client, "the server is stopping: try again later"); }
}

bool http_clients_work(void) {
  struct http_client *oldest = NULL;
  int64_t oldest_ns = INT64_MAX;
  FOR_EACH_SLOT(client) {
    const int64_t queued_ns = atomic_load_explicit(&client->queued_ns, memory_order_relaxed);
    if (atomic_load_explicit(&client->turn, memory_order_relaxed) == TURN_QUEUED &&
        queued_ns < oldest_ns) {
      oldest = client;
      oldest_ns = queued_ns;
    }
  }
  if (oldest != NULL && client_take(oldest, TURN_WORKER)) {
    http_exchange_advance(&oldest->exchange);
    atomic_store_explicit(&oldest->turn, TURN_SERVER, memory_order_release);
  }
  return oldest != NULL;
}
