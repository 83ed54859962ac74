/* Posts parts to Pyroscope, and says whether and when to try one again. It never sleeps. */
#ifndef CPUPROF_SINK_PYROSCOPE_CLIENT_H
#define CPUPROF_SINK_PYROSCOPE_CLIENT_H

#include "base/clock.h"
#include "sink/pyroscope/parts.h"
#include "sink/pyroscope/target.h"
#include "sink/pyroscope/transport.h"

#define CLIENT_AGE_MAX_NS (3600 * NS_PER_S)

enum { CLIENT_TIMEOUT_MS = 10000 };

/* The state of a run of attempts. Zero it before the first. */
struct backoff {
  unsigned failures; /* consecutive failures that were worth a retry */
  int64_t wait_ns;   /* after -EAGAIN: how long to leave the server alone */
  int64_t asked_ns;  /* how much of that the server asked for */
  long status;       /* of the last answer, or 0 if there was none */
};

/* Set the first three fields and zero the rest. One thread uses it. */
struct client {
  const struct target *target;
  long timeout_ms;
  const struct transport_pauses *pauses; /* or NULL */

  const struct transport *transport;
  void *pool;
};

/* Whether this build can push, and its module is installed. It loads nothing. */
int client_check_module(struct error *error);

/* Loads libcurl, unless it is open already. */
int client_open(struct client *client, struct error *error);
void client_close(struct client *client);

/* -ESTALE if the server would refuse a profile that starts at this time. */
int client_check_time(int64_t time_ns, struct error *error);

/* Posts a part once, on an open client. Returns 0, or -EAGAIN if another attempt may succeed. After
 * any other error the part must not be sent again, and -ECONNREFUSED means that other parts would
 * be refused too. The message has the server's reason. */
int client_post(struct client *client, const struct part *part, struct backoff *backoff,
                struct error *error);

#endif
