#include "sink/pyroscope/client.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/private_file.h"
#include "sink/pyroscope/refusal.h"

#include <errno.h>
#include <unistd.h>

#define LEAD_MAX_NS (600 * NS_PER_S)
#define BACKOFF_FIRST_NS (500 * NS_PER_MS)

enum { BACKOFF_MAX_DOUBLINGS = 7 };

int client_check_module(struct error *error) {
#ifndef WITHOUT_PUSH
  char path[PATH_MAX];
  return private_file_find(TRANSPORT_MODULE, path, error);
#else
  return error_set(error, ENOTSUP, "cannot push: this cpuprof was configured --without-push");
#endif
}

int client_open(struct client *client, struct error *error) {
  if (client->pool != NULL)
    return 0;
  const void *symbol = NULL;
  const int result = private_module_open(TRANSPORT_MODULE, TRANSPORT_SYMBOL, &symbol, error);
  if (result < 0)
    return result;
  const char *failure = NULL;
  client->transport = symbol;
  client->pool = client->transport->open(&failure);
  return client->pool != NULL ? 0 : error_set(error, ELIBACC, "cannot push: %s", failure);
}

void client_close(struct client *client) {
  if (client->pool != NULL)
    client->transport->close(client->pool);
  client->pool = NULL;
}

int client_check_time(int64_t time_ns, struct error *error) {
  const int64_t now_ns = clock_read_ns(CLOCK_REALTIME);
  if (time_ns <= now_ns - CLIENT_AGE_MAX_NS)
    return error_set(error, ESTALE, "the server takes no profile that is over an hour old");
  if (time_ns >= now_ns + LEAD_MAX_NS)
    return error_set(error, ESTALE, "the server takes no profile dated over 10 minutes ahead");
  return 0;
}

/* Sets how long to wait before the next attempt. A random part is added, also to a Retry-After, so
 * that many clients do not come back all at once. */
static void backoff_plan(struct backoff *backoff, int64_t retry_after_s) {
  const unsigned doublings =
      backoff->failures < BACKOFF_MAX_DOUBLINGS ? backoff->failures : BACKOFF_MAX_DOUBLINGS;
  const int64_t half_ns = (BACKOFF_FIRST_NS << doublings) / 2;
  const uint64_t random =
      hash_word((uint64_t)clock_read_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 32);
  if (retry_after_s > CLIENT_AGE_MAX_NS / NS_PER_S)
    retry_after_s = CLIENT_AGE_MAX_NS / NS_PER_S;
  backoff->asked_ns = retry_after_s > 0 ? retry_after_s * NS_PER_S : 0;
  backoff->wait_ns = (backoff->asked_ns > half_ns ? backoff->asked_ns : half_ns) +
                     (int64_t)(random % (uint64_t)half_ns);
  backoff->failures++;
}

static const char *status_explain(long status, bool is_passing) {
  switch (status) {
  case 400:
    return ": it refuses the name or the labels";
  case 401:
  case 403:
    return ": check the credentials and the tenant";
  case 404:
    return ": check the URL";
  case 413:
    return ": the profile is too large for it";
  case 422:
    return is_passing ? ": it cannot take the profile now" : ": it refuses the profile";
  case 429:
    return ": it is limiting the rate";
  default:
    return status / 100 == 3 ? ": redirects are not followed, so give the final URL" : "";
  }
}

static bool reply_may_pass(const struct transport_reply *reply, const struct refusal *refusal) {
  if (reply->status == 0)
    return !reply->is_hopeless;
  if (reply->status == 422)
    return refusal->is_passing;
  return reply->status == 408 || reply->status == 429 || reply->status >= 499;
}

static int reply_judge(const struct target *target, const struct transport_reply *reply, char *body,
                       struct backoff *backoff, struct error *error) {
  const long status = reply->status;
  struct refusal refusal = {0};
  if (status >= 400)
    refusal_read(&refusal, body, reply->body_size, target);
  const bool may_pass = reply_may_pass(reply, &refusal);
  if (may_pass)
    backoff_plan(backoff, reply->retry_after_s);
  else
    *backoff = (struct backoff){0};
  backoff->status = status;
  if (status / 100 == 2)
    return 0;
  const int final = status == 400 || status == 413 || status == 422 ? EBADMSG : ECONNREFUSED;
  const int code = may_pass ? EAGAIN : final;
  if (status == 0)
    return error_set(error, code, "cannot push to %s: %s", target->server, reply->failure);
  return error_set(error, code, "cannot push to %s: the server answered %ld%s%s%s", target->server,
                   status, status_explain(status, may_pass),
                   refusal.reason[0] != '\0' ? ". It says: " : "", refusal.reason);
}

int client_post(struct client *client, const struct part *part, struct backoff *backoff,
                struct error *error) {
  const struct target *target = client->target;
  struct buffer url = {0};
  target_write_url(target, part->identity, part->from_ns, part->until_ns, &url);
  char *reply_body = memory_alloc(TRANSPORT_BODY_MAX + 1);
  int result = url.failed || reply_body == NULL ? error_no_memory(error)
                                                : client_check_time(part->from_ns, error);
  if (result == 0) {
    const struct transport_request request = {.url = (const char *)url.data,
                                              .body = part->gzip.data,
                                              .body_size = part->gzip.size,
                                              .reply_body = reply_body,
                                              .timeout_ms = client->timeout_ms,
                                              .avoids_proxy = target->is_loopback,
                                              .user = target->user,
                                              .password = target->password,
                                              .token = target->token,
                                              .tenant = target->tenant,
                                              .ca_file = target->ca_file,
                                              .pauses = client->pauses};
    const struct transport_reply reply = client->transport->post(client->pool, &request);
    result = reply_judge(target, &reply, reply_body, backoff, error);
  }
  memory_free(reply_body);
  buffer_free(&url);
  return result;
}
