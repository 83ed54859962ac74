/* What the private module that holds libcurl offers: one POST at a time. */
#ifndef CPUPROF_SINK_PYROSCOPE_TRANSPORT_H
#define CPUPROF_SINK_PYROSCOPE_TRANSPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TRANSPORT_MODULE "cpuprof-push.so"
#define TRANSPORT_SYMBOL "cpuprof_push_transport"

/* The transport calls `leave` before it waits and `enter` afterwards, several times a second. In
 * between it holds no lock of any library. If `enter` returns false, the request is abandoned. */
struct transport_pauses {
  void (*leave)(void);
  bool (*enter)(void);
};

enum { TRANSPORT_BODY_MAX = 64 << 10 };

/* The pointers from `user` on may be NULL. */
struct transport_request {
  const char *url;
  const void *body;
  size_t body_size;
  char *reply_body; /* gets the first TRANSPORT_BODY_MAX bytes of the reply's body */
  long timeout_ms;
  bool avoids_proxy;
  const char *user, *password, *token, *tenant, *ca_file;
  const struct transport_pauses *pauses;
};

struct transport_reply {
  long status;           /* 0 if there was no answer */
  int64_t retry_after_s; /* 0 if none was given */
  size_t body_size;      /* how much of request->reply_body was filled */
  const char *failure;   /* why there was no answer; a static string */
  bool is_hopeless;      /* a retry would fail in the same way */
};

struct transport {
  /* Returns a pool of connections for the calling thread, or NULL with a static reason. */
  void *(*open)(const char **failure);
  struct transport_reply (*post)(void *pool, const struct transport_request *request);
  void (*close)(void *pool);
};

#endif
