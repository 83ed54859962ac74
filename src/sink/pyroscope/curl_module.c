/* The only user of libcurl. It follows no redirect, so credentials reach one server alone. */
#include "sink/pyroscope/transport.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { PAUSE_MS = 50, HEADER_MAX = 256 };

/* Whether OpenSSL's exit handler has freed its state, which cannot be set up again. libcurl does
 * not check, and would go on using it. */
static bool tls_is_shut_down(void) {
  int (*init)(uint64_t, const void *) =
      (int (*)(uint64_t, const void *))dlsym(RTLD_DEFAULT, "OPENSSL_init_crypto");
  return init != NULL && init(0, NULL) == 0;
}

static void *pool_open(const char **failure) {
  static bool is_initialized;
  if (tls_is_shut_down()) {
    *failure = "the program has shut OpenSSL down";
    return NULL;
  }
  is_initialized = is_initialized || curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
  *failure = "libcurl cannot start";
  return is_initialized ? curl_multi_init() : NULL;
}

static void pool_close(void *pool) { curl_multi_cleanup(pool); }

struct kept_body {
  char *bytes;
  size_t size;
};

/* Keeps the beginning of a reply's body, and discards the rest. */
// NOLINTNEXTLINE(readability-non-const-parameter): libcurl's type
static size_t body_keep(char *bytes, size_t size, size_t count, void *context) {
  struct kept_body *body = context;
  const size_t room = TRANSPORT_BODY_MAX - body->size;
  const size_t kept = size * count < room ? size * count : room;
  memcpy(body->bytes + body->size, bytes, kept);
  body->size += kept;
  return size * count;
}

static bool header_add(struct curl_slist **headers, const char *name, const char *value) {
  char line[HEADER_MAX];
  (void)snprintf(line, sizeof line, "%s: %s", name, value);
  struct curl_slist *longer = curl_slist_append(*headers, line);
  if (longer != NULL)
    *headers = longer;
  return longer != NULL;
}

#define SET(option, value) (curl_easy_setopt(easy, CURLOPT_##option, value) == CURLE_OK)

static bool access_set(CURL *easy, const struct transport_request *request) {
  return SET(SSL_VERIFYPEER, 1L) && SET(SSL_VERIFYHOST, 2L) && SET(FOLLOWLOCATION, 0L) &&
         (!request->avoids_proxy || SET(PROXY, "")) &&
         (request->ca_file == NULL || (SET(CAINFO, request->ca_file) && SET(CAPATH, NULL))) &&
         (request->user == NULL ||
          (SET(USERNAME, request->user) && SET(PASSWORD, request->password))) &&
         (request->token == NULL ||
          (SET(XOAUTH2_BEARER, request->token) && SET(HTTPAUTH, (long)CURLAUTH_BEARER)));
}

static bool request_set(CURL *easy, const struct transport_request *request,
                        struct curl_slist **headers) {
  return header_add(headers, "Content-Type", "application/octet-stream") &&
         header_add(headers, "Expect", "") &&
         (request->tenant == NULL || header_add(headers, "X-Scope-OrgID", request->tenant)) &&
         SET(HTTPHEADER, *headers) && SET(URL, request->url) && SET(NOSIGNAL, 1L) &&
         SET(USERAGENT, "cpuprof") && SET(TIMEOUT_MS, request->timeout_ms) &&
         SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->body_size) &&
         SET(POSTFIELDS, request->body) && SET(WRITEFUNCTION, body_keep) &&
         access_set(easy, request);
}

static CURLcode transfer_run(CURLM *pool, const struct transport_pauses *pauses) {
  for (int count = 0; curl_multi_perform(pool, &count) == CURLM_OK;) {
    const CURLMsg *message = curl_multi_info_read(pool, &count);
    if (message != NULL && message->msg == CURLMSG_DONE)
      return message->data.result;
    if (pauses != NULL)
      pauses->leave();
    const CURLMcode waited = curl_multi_poll(pool, NULL, 0, PAUSE_MS, NULL);
    if ((pauses != NULL && !pauses->enter()) || waited != CURLM_OK)
      return CURLE_ABORTED_BY_CALLBACK;
  }
  return CURLE_OUT_OF_MEMORY;
}

/* Reads the outcome of a request. An HTTP status counts even if the transfer failed after it, since
 * the server has already decided. */
static struct transport_reply reply_read(CURL *easy, CURLcode code) {
  struct transport_reply reply = {
      .failure = curl_easy_strerror(code),
      .is_hopeless = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
                     code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_URL_MALFORMAT};
  curl_off_t retry_after_s = 0;
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &reply.status);
  curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &retry_after_s);
  reply.retry_after_s = retry_after_s;
  if (reply.status < 200)
    reply.status = 0;
  return reply;
}

static struct transport_reply pool_post(void *pool, const struct transport_request *request) {
  struct transport_reply reply = {.failure = "libcurl cannot make the request"};
  struct curl_slist *headers = NULL;
  struct kept_body body = {.bytes = request->reply_body};
  CURL *easy = curl_easy_init();
  if (easy != NULL && request_set(easy, request, &headers) && SET(WRITEDATA, &body) &&
      curl_multi_add_handle(pool, easy) == CURLM_OK) {
    reply = reply_read(easy, transfer_run(pool, request->pauses));
    reply.body_size = body.size;
    curl_multi_remove_handle(pool, easy);
  }
  curl_easy_cleanup(easy);
  curl_slist_free_all(headers);
  return reply;
}

__attribute__((visibility("default"))) const struct transport cpuprof_push_transport = {
    .open = pool_open, .post = pool_post, .close = pool_close};
