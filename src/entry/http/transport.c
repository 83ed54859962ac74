#include "entry/http/transport.h"

#include <microhttpd.h>

enum { CONNECTION_BYTES = 32 * 1024 };

static const struct http_callbacks *callbacks;

static struct http_client *client_of(struct MHD_Connection *connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void on_connection(void *unused, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode event) {
  (void)unused;
  if (event == MHD_CONNECTION_NOTIFY_STARTED)
    *client = callbacks->opened(
        connection,
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
  else if (*client != NULL)
    callbacks->closed(*client);
}

/* Only this callback sees the target before it is taken apart. */
static void *on_target(void *unused, const char *target, struct MHD_Connection *connection) {
  (void)unused;
  if (client_of(connection) != NULL)
    callbacks->target(client_of(connection), target != NULL ? target : "");
  return NULL;
}

static enum MHD_Result answer_send(struct MHD_Connection *connection,
                                   const struct cpuprof_http_response *answer) {
  struct MHD_Response *response = MHD_create_response_from_buffer(
      answer->body_size, (void *)answer->body, MHD_RESPMEM_PERSISTENT);
  if (response == NULL)
    return MHD_NO;
  bool is_whole =
      MHD_add_response_header(response, "Connection", "close") == MHD_YES &&
      MHD_add_response_header(response, "Content-Type", answer->content_type) == MHD_YES;
  for (const char *const *header = answer->headers; is_whole && *header != NULL; header += 2)
    is_whole = MHD_add_response_header(response, header[0], header[1]) == MHD_YES;
  const enum MHD_Result result =
      is_whole ? MHD_queue_response(connection, (unsigned)answer->status, response) : MHD_NO;
  MHD_destroy_response(response);
  return result;
}

static const char *header_of(struct MHD_Connection *connection, const char *name) {
  return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result on_request(void *unused, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *size, void **has_begun) {
  (void)unused, (void)path, (void)version;
  struct http_client *client = client_of(connection);
  const struct cpuprof_http_response *answer = NULL;
  if (client == NULL)
    return MHD_NO;
  if (*has_begun == NULL) {
    *has_begun = client;
    answer = callbacks->head(client, &(struct http_head){method, header_of(connection, "Host"),
                                                         header_of(connection, "Authorization"),
                                                         header_of(connection, "Content-Length")});
  } else if (*size > 0) {
    callbacks->body(client, bytes, *size);
    *size = 0;
  } else {
    answer = callbacks->complete(client, method);
    if (answer == NULL)
      MHD_suspend_connection(connection);
  }
  return answer != NULL ? answer_send(connection, answer) : MHD_YES;
}

static void *daemon_open(int listener, const struct http_callbacks *given, int *ready_fd) {
  callbacks = given;
  struct MHD_Daemon *daemon = MHD_start_daemon(
      MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_SUPPRESS_DATE_NO_CLOCK, 0, NULL, NULL,
      on_request, NULL, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
      (unsigned)HTTP_MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)HTTP_IDLE_S,
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES, MHD_OPTION_NOTIFY_CONNECTION,
      on_connection, NULL, MHD_OPTION_URI_LOG_CALLBACK, on_target, NULL, MHD_OPTION_END);
  if (daemon != NULL)
    *ready_fd = MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
  return daemon;
}

/* Runs twice: at its connection limit, libmicrohttpd accepts again only one run after a close. */
static void daemon_run(void *daemon) {
  MHD_run(daemon);
  MHD_run(daemon);
}

static int daemon_patience_ms(void *daemon, int most_ms) {
  MHD_UNSIGNED_LONG_LONG ms = 0;
  return MHD_get_timeout(daemon, &ms) == MHD_YES && ms < (unsigned)most_ms ? (int)ms : most_ms;
}

static void connection_resume(void *connection) { MHD_resume_connection(connection); }

static void daemon_close(void *daemon) { MHD_stop_daemon(daemon); }

__attribute__((visibility("default"))) const struct http_transport cpuprof_http_transport = {
    daemon_open, daemon_run, daemon_patience_ms, connection_resume, daemon_close};
