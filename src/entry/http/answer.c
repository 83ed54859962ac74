#include "entry/http/answer.h"

#include "api/probes.h"
#include "base/clock.h"
#include "entry/api/jemalloc.h"
#include "entry/api/stack_dump.h"
#include "entry/http/pages.h"
#include "format/legacy/writers.h"
#include "profile/increase.h"
#include "report/output.h"
#include "report/thread_dump.h"

#include <errno.h>
#include <string.h>

#define TYPE_TEXT "text/plain; charset=utf-8"
#define TYPE_HTML "text/html; charset=utf-8"
#define TYPE_BYTES "application/octet-stream"
#define COMMON_HEADERS "X-Content-Type-Options", "nosniff", "Cache-Control", "no-store"

/* pprof shows the text of an error only if it comes with this header. */
#define ERROR_HEADERS COMMON_HEADERS, "X-Go-Pprof", "1"

static const char *const *headers_of(enum http_status status) {
  static const char *const good[] = {COMMON_HEADERS, NULL};
  static const char *const bad[] = {ERROR_HEADERS, NULL};
  static const char *const unauthorized[] = {ERROR_HEADERS, "WWW-Authenticate", "Bearer", NULL};
  static const char *const bad_method[] = {ERROR_HEADERS, "Allow", "GET", NULL};
  if (status == HTTP_UNAUTHORIZED)
    return unauthorized;
  if (status == HTTP_BAD_METHOD)
    return bad_method;
  return status == HTTP_OK ? good : bad;
}

static void work_release(struct http_job *job) {
  if (job->session != NULL)
    recording_stop(job->session, NULL, NULL);
  profile_free(recording_finish_by(&job->draft, 0));
  profile_free(job->baseline);
  buffer_free(&job->input);
  job->session = NULL;
  job->draft = (struct recording_draft){NULL, NULL};
  job->baseline = NULL;
}

static void answer(struct http_job *job, enum http_status status, const char *type) {
  static const char no_memory[] = "out of memory\n";
  work_release(job);
  job->step = STEP_DONE;
  job->response =
      job->output.failed
          ? (struct cpuprof_http_response){HTTP_FAILED, TYPE_TEXT, headers_of(HTTP_FAILED),
                                           no_memory, strlen(no_memory)}
          : (struct cpuprof_http_response){(int)status, type, headers_of(status), job->output.data,
                                           job->output.size};
}

void http_job_refuse(struct http_job *job, enum http_status status, const char *message) {
  buffer_free(&job->output);
  buffer_printf(&job->output, "%s\n", message);
  answer(job, status, TYPE_TEXT);
}

void http_job_refuse_body(struct http_job *job) {
  struct error error;
  error_set(&error, E2BIG, "the body is over %d bytes: send it in parts", HTTP_MAX_BODY_BYTES);
  http_job_refuse(job, HTTP_BODY_TOO_LARGE, error.text);
}

void http_job_free(struct http_job *job) {
  work_release(job);
  buffer_free(&job->output);
  *job = (struct http_job){.step = STEP_NONE};
}

void http_job_add_input(struct http_job *job, const void *bytes, size_t size) {
  const size_t room = HTTP_MAX_BODY_BYTES + 1 - job->input.size;
  if (size > 0 && room > 0)
    buffer_append(&job->input, bytes, size < room ? size : room);
}

static enum http_step first_step(const struct http_request *request) {
  if (request->route == ROUTE_SYMBOL)
    return STEP_TAKE;
  if (request->route <= ROUTE_WALL || request->route > ROUTE_THREADS)
    return STEP_START;
  return request->seconds > 0 ? STEP_BASELINE : STEP_TAKE;
}

void http_job_begin(struct http_job *job, const char *method, const char *target) {
  struct error error;
  const enum http_status status = http_request_parse(method, target, &job->request, &error);
  if (job->input.size > HTTP_MAX_BODY_BYTES) {
    http_job_refuse_body(job);
  } else if (status != HTTP_OK) {
    http_job_refuse(job, status, error.text);
  } else {
    if (job->request.route == ROUTE_SYMBOL && job->input.size == 0)
      http_job_add_input(job, job->request.query, strlen(job->request.query));
    job->step = first_step(&job->request);
    job->due_ns = clock_read_ns(CLOCK_MONOTONIC);
  }
  job->request.query = NULL;
}

static void schedule(struct http_job *job, enum http_step step, int seconds) {
  job->step = step;
  job->due_ns = clock_read_ns(CLOCK_MONOTONIC) + seconds * NS_PER_S;
}

static int start(struct http_job *job, struct error *error) {
  const struct http_request *request = &job->request;
  int result = 0;
  if (request->route == ROUTE_INDEX) {
    http_page_index(request->link_base, &job->output);
    answer(job, HTTP_OK, TYPE_HTML);
  } else if (request->route == ROUTE_CMDLINE) {
    result = http_page_cmdline(&job->output, error);
    answer(job, HTTP_OK, TYPE_TEXT);
  } else {
    const struct session_options options = {
        .freq = request->hz, .clock = request->route == ROUTE_WALL ? CLOCK_WALL : CLOCK_AUTO};
    result = recording_start(&options, &job->session, error);
    schedule(job, STEP_STOP, request->seconds);
  }
  return result;
}

static int stop(struct http_job *job, struct error *error) {
  const int result = recording_stop(job->session, &job->draft, error);
  if (result == 0)
    job->session = NULL;
  job->step = STEP_WRITE;
  return result;
}

static int snapshot(struct http_job *job, struct error *error) {
  switch (job->request.route) {
  case ROUTE_THREADS:
    return stack_dump_snapshot(false, job->caller, &job->draft, error);
  case ROUTE_THREADCREATE:
    if (probes_rate(PROBE_THREADCREATE) == 0)
      return error_set(error, ENOTSUP,
                       "thread creation is not recorded: call "
                       "cpuprof_set_rate(CPUPROF_THREADCREATE, 1)");
    return probes_snapshot(PROBE_THREADCREATE, 0, &job->draft, error);
  case ROUTE_BLOCK:
    return probes_snapshot(PROBE_BLOCK, 0, &job->draft, error);
  case ROUTE_MUTEX:
    return probes_snapshot(PROBE_BLOCK, PROBE_ONLY_CONTENTION, &job->draft, error);
  default:
    if (probes_check(PROBE_HEAP, NULL) < 0 && jemalloc_snapshot(false, &job->draft, error) == 0)
      return 0;
    return probes_snapshot(PROBE_HEAP, 0, &job->draft, error);
  }
}

static struct profile *draft_finish(struct http_job *job, int64_t deadline_ns) {
  struct profile *profile = recording_finish_by(&job->draft, deadline_ns);
  job->draft = (struct recording_draft){NULL, NULL};
  return profile;
}

static int take_baseline(struct http_job *job, struct error *error) {
  const int result = snapshot(job, error);
  job->baseline = draft_finish(job, 0);
  schedule(job, STEP_TAKE, job->request.seconds);
  return result;
}

/* Replaces *profile by its change since the baseline, without the stacks that have not changed. */
static int baseline_subtract(struct profile **profile, const struct profile *baseline,
                             struct error *error) {
  struct profile *change = NULL;
  const int result = increase_since(baseline, *profile, &change, error);
  if (result != 0)
    return result;
  change->time_ns = baseline->time_ns;
  change->duration_ns = (*profile)->time_ns - baseline->time_ns;
  profile_free(*profile);
  *profile = change;
  return 0;
}

static int encode(struct http_job *job, struct profile *profile, struct error *error) {
  const enum http_route route = job->request.route;
  for (uint32_t i = 0; route == ROUTE_ALLOCS && i < profile->type_count; i++)
    if (strcmp(profile_string(profile, profile->types[i].type), "alloc_space") == 0)
      profile->default_type = i;
  if (job->request.form != FORM_TEXT)
    return output_encode(profile, job->request.form == FORM_FLAME ? FORMAT_HTML : FORMAT_PPROF_GZIP,
                         &job->output, error);
  if (route == ROUTE_THREADS)
    return thread_dump_write(profile, &job->output, error);
  if (route == ROUTE_HEAP && job->baseline == NULL)
    return legacy_heap_write(profile, &job->output, error);
  return output_encode(profile, FORMAT_TABLE, &job->output, error);
}

static int write_profile(struct http_job *job, struct error *error) {
  static const char *const types[] = {
      [FORM_PPROF] = TYPE_BYTES, [FORM_TEXT] = TYPE_TEXT, [FORM_FLAME] = TYPE_HTML};
  struct profile *profile = draft_finish(job, job->due_ns + HTTP_LINES_LIMIT_NS);
  int result = job->baseline != NULL ? baseline_subtract(&profile, job->baseline, error) : 0;
  if (result == 0)
    result = encode(job, profile, error);
  profile_free(profile);
  answer(job, HTTP_OK, types[job->request.form]);
  return result;
}

static int take(struct http_job *job, struct error *error) {
  if (job->request.route != ROUTE_SYMBOL) {
    const int result = snapshot(job, error);
    return result < 0 ? result : write_profile(job, error);
  }
  const int result = job->input.failed ? error_no_memory(error)
                                       : http_page_symbols(&job->input, &job->output, error);
  answer(job, HTTP_OK, TYPE_TEXT);
  return result;
}

void http_job_advance(struct http_job *job) {
  static int (*const steps[])(struct http_job *, struct error *) = {[STEP_START] = start,
                                                                    [STEP_STOP] = stop,
                                                                    [STEP_BASELINE] = take_baseline,
                                                                    [STEP_TAKE] = take,
                                                                    [STEP_WRITE] = write_profile};
  struct error error = {"the profile could not be taken"};
  const int result = steps[job->step](job, &error);
  if (result == -ENOTSUP)
    http_job_refuse(job, HTTP_NOT_LOADED, error.text);
  else if (result == -EINVAL && job->request.route == ROUTE_SYMBOL)
    http_job_refuse(job, HTTP_BAD_REQUEST, error.text);
  else if (result < 0)
    http_job_refuse(job, HTTP_FAILED, error.text);
}
