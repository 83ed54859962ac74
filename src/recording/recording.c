#include "recording/recording.h"

#include "collect/names.h"
#include "process/sampler.h"
#include "source/sampling.h"

struct request {
  const struct session_options *options;
  struct session *session;
  recording_maker *make;
  void *argument;
  struct recording_draft *out;
  struct error *error;
  int result;
};

static void start(void *argument) {
  struct request *request = argument;
  names_begin();
  request->result = engine_start_session(request->options, &request->session, request->error);
}

int recording_start(const struct session_options *options, struct session **out,
                    struct error *error) {
  struct request request = {.options = options, .error = error};
  request.result = session_check_options(options, error);
  if (request.result == 0)
    request.result = sampler_hold(error);
  if (request.result < 0)
    return request.result;
  collector_call(start, &request);
  if (request.result < 0)
    sampler_release();
  else
    *out = request.session;
  return request.result;
}

int recording_copy(struct session *session, struct profile **out, struct error *error) {
  session_take_stock(session);
  const int result = names_give(session->profile, &session->named_locations, error);
  if (result < 0)
    return result;
  struct profile *copy = profile_copy(session->profile);
  if (copy == NULL || session_complete(session, copy) < 0) {
    profile_free(copy);
    return error_no_memory(error);
  }
  *out = copy;
  return 0;
}

static void snapshot(void *argument) {
  struct request *request = argument;
  request->result = recording_copy(request->session, &request->out->profile, request->error);
  if (request->result == 0)
    request->out->job = names_plan_lines(request->out->profile);
}

int recording_snapshot(struct session *session, struct recording_draft *out, struct error *error) {
  struct request request = {.session = session, .out = out, .error = error};
  collector_call(snapshot, &request);
  if (request.result == 0 && out->job != NULL && sampler_hold(NULL) < 0) {
    lines_job_free(out->job);
    out->job = NULL;
  }
  return request.result;
}

static void stop(void *argument) {
  struct request *request = argument;
  if (request->out != NULL)
    snapshot(request);
  if (request->result == 0) {
    engine_stop_session(request->session);
    session_free(request->session);
  }
}

int recording_stop(struct session *session, struct recording_draft *out, struct error *error) {
  struct request request = {.session = session, .out = out, .error = error};
  collector_call(stop, &request);
  if (request.result == 0 && (out == NULL || out->job == NULL))
    sampler_release();
  return request.result;
}

int recording_make_named(recording_maker *make, void *argument, struct profile **out,
                         struct error *error) {
  struct profile *profile = NULL;
  size_t named = 0;
  names_begin();
  int result = make(argument, &profile, error);
  if (result == 0)
    result = names_give(profile, &named, error);
  if (result == 0)
    *out = profile;
  else
    profile_free(profile);
  return result;
}

static void make_draft(void *argument) {
  struct request *request = argument;
  request->result = recording_make_named(request->make, request->argument, &request->out->profile,
                                         request->error);
  if (request->result == 0)
    request->out->job = names_plan_lines(request->out->profile);
}

int recording_make(recording_maker *make, void *argument, struct recording_draft *out,
                   struct error *error) {
  struct request request = {.make = make, .argument = argument, .out = out, .error = error};
  const int result = sampler_hold(error);
  if (result < 0)
    return result;
  collector_call(make_draft, &request);
  if (request.result < 0 || out->job == NULL)
    sampler_release();
  return request.result;
}

struct profile *recording_finish(const struct recording_draft *draft) {
  if (draft->job != NULL) {
    names_add_lines(draft->job, draft->profile);
    lines_job_free(draft->job);
    sampler_release();
  }
  return draft->profile;
}

struct profile *recording_finish_by(const struct recording_draft *draft, int64_t deadline_ns) {
  if (draft->job != NULL)
    lines_job_set_deadline(draft->job, deadline_ns > 0 ? deadline_ns : 1);
  return recording_finish(draft);
}
