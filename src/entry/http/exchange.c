#include "entry/http/exchange.h"

#include "base/clock.h"
#include "entry/http/pages.h"
#include "process/settings.h"
#include "report/flame.h"
#include "report/output.h"
#include "report/thread_dump.h"
#include "source/sampling.h"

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

/* These give a browser the name to save a profile under. */
#define NAMED(name)                                                                                \
  (const char *const[]) {                                                                          \
    COMMON_HEADERS, "Content-Disposition", ("attachment; filename=" name), NULL                    \
  }
static const char *const *const file_headers[KIND_COUNT] = {
    [KIND_CPU] = NAMED("cpu.prof"),
    [KIND_WALL] = NAMED("wall.prof"),
    [KIND_HEAP] = NAMED("heap.prof"),
    [KIND_BLOCK] = NAMED("block.prof"),
    [KIND_THREADCREATE] = NAMED("threadcreate.prof"),
    [KIND_THREADS] = NAMED("threads.prof"),
};

static void work_release(struct http_exchange *exchange) {
  if (exchange->is_recording)
    recording_stop(exchange, NULL, 0, NULL, NULL);
  profile_free(draft_finish_without_lines(&exchange->draft));
  profile_free(exchange->baseline);
  buffer_free(&exchange->input);
  exchange->is_recording = false;
  exchange->baseline = NULL;
}

static void answer(struct http_exchange *exchange, enum http_status status, const char *type) {
  static const char no_memory[] = "out of memory\n";
  work_release(exchange);
  exchange->step = STEP_DONE;
  exchange->response =
      exchange->output.failed
          ? (struct cpuprof_http_response){HTTP_FAILED, TYPE_TEXT, headers_of(HTTP_FAILED),
                                           no_memory, strlen(no_memory)}
          : (struct cpuprof_http_response){(int)status, type, headers_of(status),
                                           exchange->output.data, exchange->output.size};
}

void http_exchange_refuse(struct http_exchange *exchange, enum http_status status,
                          const char *message) {
  buffer_free(&exchange->output);
  buffer_printf(&exchange->output, "%s\n", message);
  answer(exchange, status, TYPE_TEXT);
}

void http_exchange_refuse_body(struct http_exchange *exchange) {
  struct error error;
  error_set(&error, E2BIG, "the body is over %d bytes: send it in parts", HTTP_MAX_BODY_BYTES);
  http_exchange_refuse(exchange, HTTP_BODY_TOO_LARGE, error.text);
}

void http_exchange_free(struct http_exchange *exchange) {
  work_release(exchange);
  buffer_free(&exchange->output);
  *exchange = (struct http_exchange){.step = STEP_NONE};
}

void http_exchange_add_input(struct http_exchange *exchange, const void *bytes, size_t size) {
  const size_t room = HTTP_MAX_BODY_BYTES + 1 - exchange->input.size;
  if (size > 0 && room > 0)
    buffer_append(&exchange->input, bytes, size < room ? size : room);
}

static enum http_step first_step(const struct http_request *request) {
  /* The index looks for jemalloc, and may have to wait for the loader. */
  if (request->route->page == PAGE_SYMBOL || request->route->page == PAGE_RECENT ||
      request->route->page == PAGE_INDEX)
    return STEP_TAKE;
  if (request->route->page != PAGE_PROFILE || http_route_is_timed(request->route))
    return STEP_START;
  return request->seconds > 0 ? STEP_BASELINE : STEP_TAKE;
}

void http_exchange_begin(struct http_exchange *exchange, const char *method, const char *target) {
  struct error error;
  const enum http_status status = http_request_parse(method, target, &exchange->request, &error);
  if (exchange->input.size > HTTP_MAX_BODY_BYTES) {
    http_exchange_refuse_body(exchange);
  } else if (status != HTTP_OK) {
    http_exchange_refuse(exchange, status, error.text);
  } else {
    if (exchange->request.route->page == PAGE_SYMBOL && exchange->input.size == 0)
      http_exchange_add_input(exchange, exchange->request.query, strlen(exchange->request.query));
    exchange->step = first_step(&exchange->request);
    exchange->due_ns = clock_read_ns(CLOCK_MONOTONIC);
  }
  exchange->request.query = NULL;
}

static void schedule(struct http_exchange *exchange, enum http_step step, int seconds) {
  exchange->step = step;
  exchange->due_ns = clock_read_ns(CLOCK_MONOTONIC) + seconds * NS_PER_S;
}

/* The CPU route follows CPUPROFILE_CLOCK, unless that would make its profile one of wall time. */
static enum cpuprof_clock clock_of(const struct http_route *route) {
  if (route->kind == KIND_WALL)
    return CPUPROF_CLOCK_WALL;
  return settings.clock == CPUPROF_CLOCK_WALL ? CPUPROF_CLOCK_AUTO : settings.clock;
}

static int start(struct http_exchange *exchange, struct error *error) {
  const struct http_request *request = &exchange->request;
  int result = 0;
  if (request->route->page == PAGE_KEPT) {
    flame_write_html_shell(&exchange->output);
    answer(exchange, HTTP_OK, TYPE_HTML);
  } else if (request->route->page == PAGE_CMDLINE) {
    result = http_page_cmdline(&exchange->output, error);
    answer(exchange, HTTP_OK, TYPE_TEXT);
  } else {
    const struct session_options options = {.freq = request->hz, .clock = clock_of(request->route)};
    struct feed feed = sampling_feed(options);
    feed.sampling.keeps_time = false; /* the descendants send none */
    feed.wants_descendants = request->wants_children;
    result = recording_start(exchange, 1, feed, error);
    exchange->is_recording = result == 0;
    schedule(exchange, STEP_STOP, request->seconds);
  }
  return result;
}

static int stop(struct http_exchange *exchange, struct error *error) {
  const int result = recording_stop(exchange, NULL, 0, &exchange->draft, error);
  exchange->is_recording = result < 0;
  exchange->step = STEP_WRITE;
  return result;
}

/* Takes a draft. If there is a baseline, the feed takes it over and gives only the change since. */
static int snapshot(struct http_exchange *exchange, unsigned flags, struct error *error) {
  const struct http_route *route = exchange->request.route;
  struct feed feed = {.kind = route->kind,
                      .flags = route->flags | flags,
                      .caller = exchange->caller,
                      .before = exchange->baseline};
  if (feed.kind == KIND_THREADCREATE && source_rate(feed.kind) == 0)
    return error_set(error, ENOTSUP,
                     "thread creation is not recorded: call "
                     "cpuprof_set_rate(CPUPROF_THREADCREATE, 1)");
  if (feed.kind == KIND_HEAP && http_heap_is_jemallocs(NULL))
    feed.kind = KIND_JEMALLOC;
  exchange->baseline = NULL;
  return recording_take_once(feed, &exchange->draft, error);
}

static int take_baseline(struct http_exchange *exchange, struct error *error) {
  const int result = snapshot(exchange, CPUPROF_NO_DWARF, error);
  exchange->baseline = draft_finish(&exchange->draft);
  schedule(exchange, STEP_TAKE, exchange->request.seconds);
  return result;
}

static int encode(struct http_exchange *exchange, struct profile *profile, struct error *error) {
  const struct http_request *request = &exchange->request;
  const struct http_route *route = request->route;
  const int type = route->type != NULL ? profile_find_type(profile, route->type, NULL) : -1;
  if (type >= 0)
    profile->default_type = (uint32_t)type;
  if (request->form != FORM_TEXT)
    return output_encode(profile, request->form == FORM_FLAME ? FORMAT_HTML : FORMAT_PPROF_GZIP,
                         &exchange->output, error);
  if (route->kind == KIND_THREADS)
    return thread_dump_write(profile, &exchange->output, error);
  if (route->kind == KIND_HEAP && route->type == NULL && request->seconds == 0)
    return http_page_heap(profile, &exchange->output, error);
  return output_encode(profile, FORMAT_TABLE, &exchange->output, error);
}

static int write_profile(struct http_exchange *exchange, struct error *error) {
  static const char *const types[] = {
      [FORM_PPROF] = TYPE_BYTES, [FORM_TEXT] = TYPE_TEXT, [FORM_FLAME] = TYPE_HTML};
  exchange->draft.deadline_ns = exchange->due_ns + HTTP_LINES_LIMIT_NS;
  struct profile *profile = draft_finish(&exchange->draft);
  int result = 0;
  if (exchange->request.route->page == PAGE_RECENT && exchange->request.seconds > 0)
    result = recent_read(NULL, exchange->request.seconds * NS_PER_S, &profile, error);
  if (result == 0)
    result = encode(exchange, profile, error);
  profile_free(profile);
  answer(exchange, HTTP_OK, types[exchange->request.form]);
  if (exchange->request.form == FORM_PPROF && exchange->response.status == HTTP_OK)
    exchange->response.headers = file_headers[exchange->request.route->kind] ?: headers_of(HTTP_OK);
  return result;
}

static int take_recent(struct http_exchange *exchange, struct error *error) {
  const int result = recording_snapshot_recorder(&exchange->draft, error);
  if (result == -ESRCH)
    return error_set(error, ENOTSUP,
                     "no flight recorder is running: set CPUPROFILE_LAST to a number of seconds, "
                     "or start a profile with `last_ms`");
  return result < 0 ? result : write_profile(exchange, error);
}

static int take(struct http_exchange *exchange, struct error *error) {
  if (exchange->request.route->page == PAGE_RECENT)
    return take_recent(exchange, error);
  if (exchange->request.route->page == PAGE_INDEX) {
    http_page_index(exchange->request.link_base, &exchange->output);
    answer(exchange, HTTP_OK, TYPE_HTML);
    return 0;
  }
  if (exchange->request.route->page != PAGE_SYMBOL) {
    const int result = snapshot(exchange, 0, error);
    return result < 0 ? result : write_profile(exchange, error);
  }
  const int result = exchange->input.failed
                         ? error_no_memory(error)
                         : http_page_symbols(&exchange->input, &exchange->output, error);
  answer(exchange, HTTP_OK, TYPE_TEXT);
  return result;
}

void http_exchange_advance(struct http_exchange *exchange) {
  static int (*const steps[])(struct http_exchange *,
                              struct error *) = {[STEP_START] = start,
                                                 [STEP_STOP] = stop,
                                                 [STEP_BASELINE] = take_baseline,
                                                 [STEP_TAKE] = take,
                                                 [STEP_WRITE] = write_profile};
  struct error error = {"the profile could not be taken"};
  const int result = steps[exchange->step](exchange, &error);
  if (result == -ENOTSUP)
    http_exchange_refuse(exchange, HTTP_NOT_LOADED, error.text);
  else if (result == -EINVAL && exchange->request.route->page == PAGE_SYMBOL)
    http_exchange_refuse(exchange, HTTP_BAD_REQUEST, error.text);
  else if (result < 0)
    http_exchange_refuse(exchange, HTTP_FAILED, error.text);
}
