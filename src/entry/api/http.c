/* The public calls for /debug/pprof/. */
#include "base/clock.h"
#include "base/lock.h"
#include "base/memory.h"
#include "entry/api/call.h"
#include "entry/http/exchange.h"
#include "entry/http/server.h"

#include <errno.h>

_Static_assert(offsetof(struct http_exchange, response) == 0,
               "a response leads back to its exchange");

static int start(const char *address, const struct cpuprof_http_options *given, int *port,
                 struct error *error) {
  static const struct options_layout layout = {"cpuprof_http_options", 24,
                                               offsetof(struct cpuprof_http_options, reserved)};
  struct cpuprof_http_options known = {0};
  int result = call_copy_options(given, &layout, &known, error);
  if (result == 0)
    result = http_server_start(&(struct http_options){.address = address,
                                                      .token_file = known.token_file,
                                                      .is_open_to_all = known.insecure != 0},
                               error);
  if (result >= 0 && port != NULL)
    *port = result;
  return result;
}

EXPORT int cpuprof_http_start(const char *address, const struct cpuprof_http_options *options,
                              int *port) {
  if (address == NULL)
    return call_refuse(EINVAL, "a server needs an address, not NULL");
  struct call call;
  call_begin(&call);
  return call_end(&call, start(address, options, port, &call.error));
}

EXPORT int cpuprof_http_stop(void) {
  struct call call;
  call_begin(&call);
  return call_end(&call, http_server_stop(&call.error));
}

static void exchange_run(struct http_exchange *exchange) {
  static const _Atomic uint32_t never;
  while (exchange->step != STEP_DONE) {
    const int64_t left_ns = exchange->due_ns - clock_read_ns(CLOCK_MONOTONIC);
    if (left_ns > 0)
      futex_wait(&never, 0, left_ns);
    else
      http_exchange_advance(exchange);
  }
}

EXPORT int cpuprof_http_respond(const char *method, const char *target, const void *body,
                                size_t body_size, struct cpuprof_http_response **out) {
  if (method == NULL || target == NULL || out == NULL || (body == NULL && body_size > 0))
    return call_refuse(EINVAL, "a response needs a method, a target, the body and `out`, not NULL");
  struct call call;
  call_begin(&call);
  struct http_exchange *exchange = memory_alloc(sizeof *exchange);
  if (exchange == NULL)
    return call_end(&call, error_no_memory(&call.error));
  exchange->caller = __builtin_return_address(0);
  http_exchange_add_input(exchange, body, body_size);
  http_exchange_begin(exchange, method, target);
  exchange_run(exchange);
  *out = &exchange->response;
  return call_end(&call, 0);
}

EXPORT void cpuprof_http_response_free(struct cpuprof_http_response *response) {
  if (response != NULL)
    http_exchange_free((struct http_exchange *)response);
  memory_free(response);
}
