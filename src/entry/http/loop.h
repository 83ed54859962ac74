/* The server's two threads: one for all sockets and timing, and a worker for slow steps. One host
 * thread at a time may call these, while the profiler is held. */
#ifndef CPUPROF_ENTRY_HTTP_LOOP_H
#define CPUPROF_ENTRY_HTTP_LOOP_H

#include "entry/http/access.h"
#include "entry/http/transport.h"

/* Returns once it listens. `access` must last until http_loop_stop. */
int http_loop_start(const struct http_transport *transport, struct http_access *access,
                    struct error *error);

/* Returns once both threads are gone. */
void http_loop_stop(void);

#endif
