/* The work behind one request, in steps, so that a server can run many on few threads. It knows
 * nothing of sockets. One thread at a time may use a job, and never the collector. */
#ifndef CPUPROF_ENTRY_HTTP_ANSWER_H
#define CPUPROF_ENTRY_HTTP_ANSWER_H

#include "base/buffer.h"
#include "cpuprof/service.h"
#include "entry/http/request.h"
#include "recording/recording.h"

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
struct http_job {
  struct cpuprof_http_response response; /* once it is STEP_DONE */
  enum http_step step;                   /* the next one */
  int64_t due_ns;                        /* its time on CLOCK_MONOTONIC */
  const void *caller;                    /* as for kinds_snapshot */
  struct buffer input;                   /* the request's body */

  struct http_request request;
  struct session *session;
  struct recording_draft draft;
  struct profile *baseline;
  struct buffer output;
};

/* Takes in a part of the request's body. What goes past the limit makes http_job_begin refuse. */
void http_job_add_input(struct http_job *job, const void *bytes, size_t size);

void http_job_begin(struct http_job *job, const char *method, const char *target);

/* Takes the next step. Files and lines are added only while the step is not long overdue. */
void http_job_advance(struct http_job *job);

/* Ends whatever the job has begun, and makes the message its answer. */
void http_job_refuse(struct http_job *job, enum http_status status, const char *message);
void http_job_refuse_body(struct http_job *job);

void http_job_free(struct http_job *job);

/* How long after its time a step may still be reading files and lines. */
#define HTTP_LINES_LIMIT_NS INT64_C(1500000000)

#endif
