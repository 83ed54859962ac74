/* The server's connections, from their first byte to their answer. */
#ifndef CPUPROF_ENTRY_HTTP_CLIENTS_H
#define CPUPROF_ENTRY_HTTP_CLIENTS_H

#include "entry/http/access.h"
#include "entry/http/transport.h"

#include <poll.h>

/* Before the threads start, and after the worker has ended. Begin returns 0 or -ENOMEM. */
int http_clients_begin(const struct http_transport *transport, const struct http_access *access);
void http_clients_free(void);

/* ---- On the server's thread ---- */

extern const struct http_callbacks http_clients_callbacks;

/* Takes the quick steps that are due, and queues the slow ones. Returns the time on CLOCK_MONOTONIC
 * at which to call again, which may have passed. */
int64_t http_clients_tend(bool *has_queued);

/* The first function lists the sockets whose clients wait for an answer, and returns their number.
 * After poll, the second ends the exchanges of clients that have hung up. */
size_t http_clients_watch(struct pollfd fds[HTTP_MAX_CONNECTIONS]);
void http_clients_drop_leavers(const struct pollfd *fds, size_t count);

/* Once the worker has ended: refuses those that wait, and all that follow. */
void http_clients_dismiss(void);

/* ---- On the worker ---- */

/* Takes the slow step that has waited longest. False if there was none. */
bool http_clients_work(void);

#endif
