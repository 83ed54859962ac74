/* The server's listening socket, and the file of a unix one. */
#ifndef CPUPROF_ENTRY_HTTP_LISTENER_H
#define CPUPROF_ENTRY_HTTP_LISTENER_H

#include "entry/http/access.h"

/* Returns a descriptor or a negative errno value. A port of 0 is replaced by the one that was given
 * out. A file at the path is removed only if it is a socket that nobody listens on. */
int http_listener_open(struct http_access *access, struct error *error);

/* 0 for a unix socket. */
int http_listener_port(const struct http_access *access);

/* Removes the file, if this process has made one. Safe in any context. */
void http_listener_remove_file(void);

#endif
