/* The work behind one request, in steps, so that a server can run many on few threads. It knows
 * nothing of sockets. One thread at a time may use an exchange, and never the collector. */
#ifndef CPUPROF_ENTRY_HTTP_EXCHANGE_H
#define CPUPROF_ENTRY_HTTP_EXCHANGE_H

#include "base/buffer.h"
#include "cpuprof/service.h"
#include "entry/http/request.h"
#include "recording/finish.h"

/* Those from STEP_BASELINE on may take seconds. */
enum http_step {
  STEP_NONE,
  STEP_DONE,
  STEP_START,
  STEP_STOP,
  STEP_BASELINE,
  STEP_TAKE,
  STEP_WRITE
};

/* Zero is empty. */
struct http_exchange {
  struct cpuprof_http_response response; /* once it is STEP_DONE */
  enum http_step step;                   /* the next one */
  int64_t due_ns;                        /* its time on CLOCK_MONOTONIC */
  const void *caller;                    /* as in struct feed */
  struct buffer input;                   /* the request's body */

  struct http_request request;
  bool is_recording; /* it owns a recording */
  struct draft draft;
  struct profile *baseline;
  struct buffer output;
};

/* Adds a part of the request's body. If the body is too large, http_exchange_begin refuses it. */
void http_exchange_add_input(struct http_exchange *exchange, const void *bytes, size_t size);

void http_exchange_begin(struct http_exchange *exchange, const char *method, const char *target);

/* Takes the next step. Files and lines are added only while the step is not long overdue. */
void http_exchange_advance(struct http_exchange *exchange);

/* Ends whatever the exchange has begun, and makes the message its answer. */
void http_exchange_refuse(struct http_exchange *exchange, enum http_status status,
                          const char *message);
void http_exchange_refuse_body(struct http_exchange *exchange);

void http_exchange_free(struct http_exchange *exchange);

/* How long after its time a step may still be reading files and lines. */
#define HTTP_LINES_LIMIT_NS INT64_C(1500000000)

#endif
