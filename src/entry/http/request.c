#include "entry/http/request.h"

#include "base/array.h"
#include "base/starts_with.h"
#include "cpuprof.h"

#include <errno.h>
#include <string.h>

#define PREFIX "/debug/pprof/"

enum { DEFAULT_SECONDS = 30, DEFAULT_FLAME_SECONDS = 5, MAX_RECENT_SECONDS = 86400, MAX_DEBUG = 2 };

struct span {
  const char *text; /* NULL for what is absent */
  size_t length;
};

static bool span_is(struct span span, const char *word) {
  return span.length == strlen(word) && memcmp(span.text, word, span.length) == 0;
}

const struct http_route http_routes[] = {
    {"profile", PAGE_PROFILE, KIND_CPU, 0, NULL, "where CPU time goes"},
    {"wall", PAGE_PROFILE, KIND_WALL, 0, NULL, "where every thread is, running or waiting"},
    {"recent", PAGE_RECENT, KIND_CPU, 0, NULL, "what the flight recorder has of the last seconds"},
    {"heap", PAGE_PROFILE, KIND_HEAP, 0, NULL, "memory in use"},
    {"allocs", PAGE_PROFILE, KIND_HEAP, 0, "alloc_space", "all allocations so far"},
    {"block", PAGE_PROFILE, KIND_BLOCK, 0, NULL, "time spent blocked"},
    {"mutex", PAGE_PROFILE, KIND_BLOCK, CPUPROF_ONLY_CONTENTION, NULL,
     "time spent waiting for locks"},
    {"threadcreate", PAGE_PROFILE, KIND_THREADCREATE, 0, NULL, "where threads were started"},
    {"threads", PAGE_PROFILE, KIND_THREADS, 0, NULL,
     "every thread's stack now; also named goroutine"},
    {.name = "goroutine", .page = PAGE_PROFILE, .kind = KIND_THREADS},
    {.name = "cmdline", .page = PAGE_CMDLINE},
    {.name = "symbol", .page = PAGE_SYMBOL},
    {.name = "", .page = PAGE_INDEX},
};

static bool route_find(struct span name, const struct http_route **out) {
  for (*out = http_routes; *out < http_routes + COUNT_OF(http_routes); (*out)++)
    if (span_is(name, (*out)->name))
      return true;
  return false;
}

static struct span query_find(const char *query, const char *key) {
  const size_t key_length = strlen(key);
  while (*query != '\0') {
    const size_t length = strcspn(query, "&");
    if (strncmp(query, key, key_length) == 0 && query[key_length] == '=')
      return (struct span){query + key_length + 1, length - key_length - 1};
    query += length + (query[length] == '&');
  }
  return (struct span){NULL, 0};
}

/* Leaves *out alone if the key is absent. */
static bool query_number(const char *query, const char *key, int least, int most, int *out,
                         struct error *error) {
  const struct span value = query_find(query, key);
  if (value.text == NULL)
    return true;
  int number = 0;
  size_t i = 0;
  for (; i < value.length && value.text[i] >= '0' && value.text[i] <= '9' && number <= most; i++)
    number = number * 10 + (value.text[i] - '0');
  if (i == 0 || i < value.length || number < least || number > most) {
    error_set(error, EINVAL, "`%s` must be a whole number from %d to %d", key, least, most);
    return false;
  }
  *out = number;
  return true;
}

static bool path_read(struct span path, struct http_request *out) {
  if (span_is(path, "/") || span_is(path, "/debug/pprof")) {
    out->route = &http_routes[COUNT_OF(http_routes) - 1];
    out->link_base = path.length == 1 ? "debug/pprof/" : "pprof/";
    return true;
  }
  if (!starts_with(path.text, PREFIX))
    return false;
  const struct span name = {path.text + strlen(PREFIX), path.length - strlen(PREFIX)};
  if (!span_is(name, "flame"))
    return route_find(name, &out->route);
  if (query_find(out->query, "kept").text != NULL) {
    static const struct http_route kept = {.name = "flame", .page = PAGE_KEPT};
    out->route = &kept;
    return true;
  }
  const struct span kind = query_find(out->query, "kind");
  out->form = FORM_FLAME;
  out->route = &http_routes[0];
  return kind.text == NULL ||
         (route_find(kind, &out->route) && http_route_gives_profile(out->route));
}

static bool parameters_read(struct http_request *out, struct error *error) {
  int debug = 0;
  int children = 1;
  if (http_route_is_timed(out->route))
    out->seconds = out->form == FORM_FLAME ? DEFAULT_FLAME_SECONDS : DEFAULT_SECONDS;
  if (!query_number(out->query, "seconds", 1,
                    out->route->page == PAGE_RECENT ? MAX_RECENT_SECONDS : HTTP_MAX_SECONDS,
                    &out->seconds, error) ||
      !query_number(out->query, "hz", 1, HTTP_MAX_HZ, &out->hz, error) ||
      !query_number(out->query, "children", 0, 1, &children, error) ||
      !query_number(out->query, "debug", 0, MAX_DEBUG, &debug, error))
    return false;
  out->wants_children = children == 1 && out->route->kind == KIND_CPU;
  if (out->route->kind == KIND_THREADS)
    out->seconds = 0; /* a dump is of one moment */
  if (debug > 0 && out->form == FORM_PPROF)
    out->form = FORM_TEXT;
  return true;
}

static enum http_status refuse(enum http_status status, const char *why, struct error *error) {
  error_set(error, EINVAL, "%s", why);
  return status;
}

enum http_status http_request_parse(const char *method, const char *target,
                                    struct http_request *out, struct error *error) {
  if (strnlen(target, HTTP_MAX_TARGET_BYTES + 1) > HTTP_MAX_TARGET_BYTES)
    return refuse(HTTP_TARGET_TOO_LONG, "the URL is too long: POST a long list of addresses",
                  error);
  const struct span path = {target, strcspn(target, "?")};
  *out = (struct http_request){.query = target + path.length + (target[path.length] == '?'),
                               .link_base = ""};
  if (!path_read(path, out))
    return refuse(HTTP_NOT_FOUND, "there is no such profile: " PREFIX " lists them", error);
  if (strcmp(method, "GET") != 0 &&
      (strcmp(method, "POST") != 0 || out->route->page != PAGE_SYMBOL))
    return refuse(HTTP_BAD_METHOD, "use GET; only `symbol` also takes POST", error);
  return !http_route_gives_profile(out->route) || parameters_read(out, error) ? HTTP_OK
                                                                              : HTTP_BAD_REQUEST;
}

static bool is_separator(char c) { return c == '+' || c == ' ' || c == '\r' || c == '\n'; }

static int hex_value(char c) {
  const int letter = c | ' ';
  if (c >= '0' && c <= '9')
    return c - '0';
  return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

int http_request_next_address(const char **at, const char *end, uint64_t *address) {
  const char *next = *at;
  while (next < end && is_separator(*next))
    next++;
  if (next == end)
    return 0;
  if (end - next < 3 || next[0] != '0' || next[1] != 'x' || hex_value(next[2]) < 0)
    return -EINVAL;
  *address = 0;
  for (next += 2; next < end && !is_separator(*next); next++) {
    if (hex_value(*next) < 0 || *address > UINT64_MAX / 16)
      return -EINVAL;
    *address = *address * 16 + (uint64_t)hex_value(*next);
  }
  *at = next;
  return 1;
}
