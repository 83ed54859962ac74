/* What the private module that holds libmicrohttpd does for the server. It starts no thread: one
 * thread makes all calls, and the callbacks run inside them. A connection carries one request. */
#ifndef CPUPROF_ENTRY_HTTP_TRANSPORT_H
#define CPUPROF_ENTRY_HTTP_TRANSPORT_H

#include "cpuprof/service.h"

#include <stdbool.h>

#define HTTP_TRANSPORT_MODULE "cpuprof-http.so"
#define HTTP_TRANSPORT_SYMBOL "cpuprof_http_transport"

enum { HTTP_MAX_CONNECTIONS = 128, HTTP_IDLE_S = 10 };

struct http_client;

/* Headers that are absent are NULL. */
struct http_head {
  const char *method, *host, *authorization, *content_length;
};

struct http_callbacks {
  struct http_client *(*opened)(void *connection, int fd); /* NULL drops it */
  void (*target)(struct http_client *client, const char *target);
  /* Returning an answer here refuses the request at once. Answers must last until `closed`. */
  const struct cpuprof_http_response *(*head)(struct http_client *client,
                                              const struct http_head *head);
  void (*body)(struct http_client *client, const char *bytes, size_t size);
  /* NULL suspends the connection, which then stays open. It is asked again after `resume`. */
  const struct cpuprof_http_response *(*complete)(struct http_client *client, const char *method);
  void (*closed)(struct http_client *client);
};

struct http_transport {
  /* Takes over the listener, and gives a descriptor to wait on. NULL if it fails. */
  void *(*open)(int listener, const struct http_callbacks *callbacks, int *ready_fd);
  void (*run)(void *daemon);
  int (*patience_ms)(void *daemon, int most_ms); /* how long `run` can wait */
  void (*resume)(void *connection);
  void (*close)(void *daemon); /* no connection may be suspended */
};

#endif
