/* The process's one HTTP server. A forked child has none. Any host thread may call these. */
#ifndef CPUPROF_ENTRY_HTTP_SERVER_H
#define CPUPROF_ENTRY_HTTP_SERVER_H

#include "base/error.h"

#include <stdbool.h>

struct http_options {
  const char *address, *token_file; /* as for http_access_configure */
  bool is_open_to_all;
  bool follows_daemon; /* see http_server_note_new_session */
};

/* Returns the port, 0 for a unix socket, or a negative errno value. */
int http_server_start(const struct http_options *options, struct error *error);
int http_server_stop(struct error *error);

/* Called after setsid or daemon. If this process is a child whose parent now ends, it takes over
 * the address; so may its next child. Keeps errno. */
void http_server_note_new_session(void);

/* ---- Steps in the table of process/lifecycle.c ---- */

void http_server_after_fork(void);
void http_server_reset(void);
void http_server_stop_threads(void);
void http_server_start_threads(void);

#endif
