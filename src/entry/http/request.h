/* What a client asks of /debug/pprof/, read from the text of its request. */
#ifndef CPUPROF_ENTRY_HTTP_REQUEST_H
#define CPUPROF_ENTRY_HTTP_REQUEST_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
  HTTP_MAX_SECONDS = 600,
  HTTP_MAX_HZ = 1000,
  HTTP_MAX_TARGET_BYTES = 8192,
  HTTP_MAX_BODY_BYTES = 256 * 1024,
  HTTP_MAX_ADDRESSES = 16384,
};

enum http_status {
  HTTP_OK = 200,
  HTTP_BAD_REQUEST = 400,
  HTTP_UNAUTHORIZED = 401,
  HTTP_FORBIDDEN = 403,
  HTTP_NOT_FOUND = 404,
  HTTP_BAD_METHOD = 405,
  HTTP_BODY_TOO_LARGE = 413,
  HTTP_TARGET_TOO_LONG = 414,
  HTTP_FAILED = 500,
  HTTP_NOT_LOADED = 501,
  HTTP_UNAVAILABLE = 503,
};

/* Those up to ROUTE_THREADS give a profile. */
enum http_route {
  ROUTE_CPU,
  ROUTE_WALL,
  ROUTE_HEAP,
  ROUTE_ALLOCS,
  ROUTE_BLOCK,
  ROUTE_MUTEX,
  ROUTE_THREADCREATE,
  ROUTE_THREADS,
  ROUTE_CMDLINE,
  ROUTE_SYMBOL,
  ROUTE_INDEX,
};

enum http_form { FORM_PPROF, FORM_TEXT, FORM_FLAME };

struct http_request {
  enum http_route route;
  enum http_form form;
  int seconds, hz;       /* 0: no waiting; the default rate */
  const char *query;     /* points into the target */
  const char *link_base; /* static: leads from the index's own path to the others */
};

/* `target` is the path and query as they were sent. Any status but HTTP_OK comes with a message,
 * which repeats nothing of the request. */
enum http_status http_request_parse(const char *method, const char *target,
                                    struct http_request *out, struct error *error);

/* Reads one number of a list such as "0x1a+0x2b", and advances *at. Returns 1, 0 at the end of the
 * list, or -EINVAL. */
int http_request_next_address(const char **at, const char *end, uint64_t *address);

#endif
