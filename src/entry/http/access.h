/* Where the server may listen, and whom it answers. Nothing here touches a socket. */
#ifndef CPUPROF_ENTRY_HTTP_ACCESS_H
#define CPUPROF_ENTRY_HTTP_ACCESS_H

#include "entry/http/request.h"

#include <netinet/in.h>
#include <sys/un.h>

enum { HTTP_MIN_TOKEN_BYTES = 16, HTTP_MAX_TOKEN_BYTES = 1024, HTTP_MAX_ADDRESS_BYTES = 128 };

struct http_access {
  union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local; /* its path is absolute */
  } address;
  socklen_t address_size;
  bool is_loopback;
  char name[HTTP_MAX_ADDRESS_BYTES];    /* the address as it was given */
  char token[HTTP_MAX_TOKEN_BYTES + 1]; /* padded with zeros; empty if none is needed */
};

/* `address` is "[host:]port" or "unix:path", and `token_file` may be NULL. An address that other
 * machines could reach is -EACCES without a token or `is_open_to_all`. */
int http_access_configure(struct http_access *out, const char *address, const char *token_file,
                          bool is_open_to_all, struct error *error);

/* Judges the headers Host and Authorization, which are NULL where absent. */
enum http_status http_access_check(const struct http_access *access, const char *host,
                                   const char *authorization, struct error *error);

#endif
