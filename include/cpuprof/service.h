/* cpuprof's services, for programs that run for long. The conventions of cpuprof.h apply. */
#ifndef CPUPROF_SERVICE_H
#define CPUPROF_SERVICE_H

#include <cpuprof.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Continuous profiles ---- */

#define CPUPROF_KEEP_ALL UINT32_MAX

/* Set `size` to sizeof(struct cpuprof_windows_options), and leave zero what you do not need. */
struct cpuprof_windows_options {
  size_t size;
  uint32_t window_ms;    /* 60,000 by default, and a day at most */
  int freq;              /* as for cpuprof_start */
  int merge_threads;     /* likewise */
  int clock;             /* enum cpuprof_clock */
  uint32_t keep_seconds; /* a week by default, or CPUPROF_KEEP_ALL */
  uint32_t keep_mb;      /* for the whole folder: 1,024 by default, or CPUPROF_KEEP_ALL */
};

/* Writes a file into `folder` for each window of time: one for CPU, and one for each other kind
 * that has a rate. The folder is created if need be. Forked children write their own, and the last
 * window is written when the process ends. NULL options are the defaults. If windows are being
 * pushed already, their length, rate and clock stay. The profiler's thread stays for good.
 *
 * -EINVAL  no folder, or a bad option
 * -E2BIG   the options are of a later version, and set a field that this one lacks
 * -EBUSY   already started, here or by CPUPROFILE_DIR
 * and the errors of cpuprof_start, and the system's, such as -EACCES */
int cpuprof_windows_start(const char *folder, const struct cpuprof_windows_options *options);

/* Writes the current window, and no more after it.
 *
 * -ESRCH   not started */
int cpuprof_windows_stop(void);

/* ---- Pushing to Pyroscope ---- */

/* Set `size` to sizeof(struct cpuprof_push_options), and leave zero what you do not need. */
struct cpuprof_push_options {
  size_t size;
  const char *service;    /* the program's name by default */
  const char *labels;     /* "key=value,key=value" */
  const char *tenant;     /* sent as X-Scope-OrgID */
  const char *token_file; /* holds a bearer token */
  const char *basic_file; /* holds USER:PASSWORD */
  const char *ca_file;    /* the authorities to trust, in place of the system's */
  uint32_t window_ms;     /* 60,000 by default, and under an hour */
  int freq;               /* as for cpuprof_start */
};

/* Sends each window to http[s]://[USER:PASSWORD@]HOST[:PORT][/PATH], from a thread of its own.
 * Forked children send theirs, and the last is sent when the process ends. NULL options are the
 * defaults. The texts are copied and the credentials read at once; the server is not contacted yet.
 * If windows are being written already, their length and rate stay. The first lasting failure gives
 * one line on stderr, with the server's reason. Each process adds a label that identifies it.
 *
 * -EINVAL   a bad URL or option
 * -E2BIG    the options are of a later version, and set a field that this one lacks
 * -EBUSY    already started, here or by CPUPROFILE_PUSH
 * -ENOTSUP  configured --without-push
 * -ELIBACC  the module cpuprof-push.so is missing
 * and the errors of cpuprof_start, and the system's for a file that cannot be read */
int cpuprof_push_start(const char *url, const struct cpuprof_push_options *options);

/* Ends the current window, waits up to 2 s for all to be sent, and stops.
 *
 * -ESRCH    not started
 * -EIO      stopped, but some windows since the start did not reach the server */
int cpuprof_push_stop(void);

/* ---- /debug/pprof/ ---- */

/* Set `size` to sizeof(struct cpuprof_http_options), and leave zero what you do not need. */
struct cpuprof_http_options {
  size_t size;
  const char *token_file; /* holds the bearer token that every request must carry; read once */
  int insecure;           /* not 0: serve any address without a token */
  int reserved;
};

/* Serves /debug/pprof/ on "PORT" (of 127.0.0.1), "localhost:PORT", "IPV4:PORT", "[IPV6]:PORT" or
 * "unix:PATH". Port 0 takes a free one. If `port` is not NULL, it gets the port, or 0 for a unix
 * socket. NULL options are the defaults. Forked children do not serve.
 *
 * -EINVAL     a bad address, option or token
 * -E2BIG      the options are of a later version, and set a field that this one lacks
 * -EACCES     the address is not loopback, and there is neither a token nor `insecure`
 * -EADDRINUSE the port is taken, or the path is anything but a socket that nobody listens on
 * -EBUSY      already started, here or by CPUPROFILE_HTTP
 * -ENOTSUP    the library was built without the server
 * -ELIBACC    its private module, or libmicrohttpd, cannot be loaded */
int cpuprof_http_start(const char *address, const struct cpuprof_http_options *options, int *port);

/* Ends the server. Requests that are waiting get the status 503.
 *
 * -ESRCH   not started */
int cpuprof_http_stop(void);

struct cpuprof_http_response {
  int status;
  const char *content_type;
  const char *const *headers; /* the others to send: a name and a value in turn, then NULL */
  const void *body;
  size_t body_size;
};

/* Gives a program with its own web server the answer that ours would send, errors included. It
 * needs no cpuprof_http_start, and works in every build. `target` is the path and query as they
 * were sent, such as "/debug/pprof/profile?seconds=10"; the call waits for that long, and is not a
 * cancellation point. Who may ask is for the caller to check. The caller owns *out. */
int cpuprof_http_respond(const char *method, const char *target, const void *body, size_t body_size,
                         struct cpuprof_http_response **out);

/* NULL is allowed. */
void cpuprof_http_response_free(struct cpuprof_http_response *response);

#ifdef __cplusplus
}
#endif

#endif
