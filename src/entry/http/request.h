/* What a client asks of /debug/pprof/, read from the text of its request. */
#ifndef CPUPROF_ENTRY_HTTP_REQUEST_H
#define CPUPROF_ENTRY_HTTP_REQUEST_H

#include "base/error.h"
#include "profile/kind.h"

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

/* A name under /debug/pprof/. */
struct http_route {
  const char *name;
  enum { PAGE_PROFILE, PAGE_RECENT, PAGE_CMDLINE, PAGE_SYMBOL, PAGE_KEPT, PAGE_INDEX } page;
  /* For a profile: its kind, the flags of cpuprof_snapshot_with, the sample type to show unless
   * that is NULL, and its line in the index unless that is NULL. */
  enum kind kind;
  unsigned flags;
  const char *type, *about;
};
extern const struct http_route http_routes[]; /* the last is the index, whose name is empty */

static inline bool http_route_gives_profile(const struct http_route *route) {
  return route->page == PAGE_PROFILE || route->page == PAGE_RECENT;
}

static inline bool http_route_is_timed(const struct http_route *route) {
  return route->page == PAGE_PROFILE && (route->kind == KIND_CPU || route->kind == KIND_WALL);
}

enum http_form { FORM_PPROF, FORM_TEXT, FORM_FLAME };

struct http_request {
  const struct http_route *route;
  enum http_form form;
  int seconds, hz; /* 0 seconds is no waiting, and 0 hz the default rate */
  bool wants_children;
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
