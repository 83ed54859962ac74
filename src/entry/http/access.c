#include "entry/http/access.h"

#include "base/file.h"
#include "base/starts_with.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNIX_PREFIX "unix:"
#define BEARER "bearer "

/* `word` is in lower case. strncasecmp would depend on the locale. */
static bool begins_with_word(const char *text, const char *word) {
  for (; *word != '\0'; text++, word++)
    if ((*text >= 'A' && *text <= 'Z' ? *text | ' ' : *text) != *word)
      return false;
  return true;
}

/* No name is looked up: the resolver could stall the host, or be told what to answer. */
static bool host_parse(const char *text, size_t length, struct http_access *out) {
  char host[INET6_ADDRSTRLEN] = "127.0.0.1";
  const bool is_v6 = length >= 2 && text[0] == '[' && text[length - 1] == ']';
  if (length >= sizeof host)
    return false;
  if (length > 0 && !(length == strlen("localhost") && begins_with_word(text, "localhost")))
    *(char *)mempcpy(host, text + is_v6, is_v6 ? length - 2 : length) = '\0';
  if (is_v6) {
    out->address.v6 = (struct sockaddr_in6){.sin6_family = AF_INET6};
    out->address_size = sizeof out->address.v6;
    const bool is_valid = inet_pton(AF_INET6, host, &out->address.v6.sin6_addr) == 1;
    out->is_loopback = IN6_IS_ADDR_LOOPBACK(&out->address.v6.sin6_addr);
    return is_valid;
  }
  out->address.v4 = (struct sockaddr_in){.sin_family = AF_INET};
  out->address_size = sizeof out->address.v4;
  const bool is_valid = inet_pton(AF_INET, host, &out->address.v4.sin_addr) == 1;
  out->is_loopback = ntohl(out->address.v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  return is_valid;
}

static long port_parse(const char *text) {
  const size_t digits = strspn(text, "0123456789");
  const long port = digits > 0 && text[digits] == '\0' ? strtol(text, NULL, 10) : -1;
  return port <= UINT16_MAX ? port : -1;
}

static int network_address_parse(const char *text, struct http_access *out, struct error *error) {
  const char *colon = strrchr(text, ':');
  const long port = port_parse(colon != NULL ? colon + 1 : text);
  if (port < 0 || !host_parse(text, colon != NULL ? (size_t)(colon - text) : 0, out))
    return error_set(error, EINVAL,
                     "cannot serve on '%s': give PORT, localhost:PORT, IPV4:PORT, [IPV6]:PORT or "
                     "unix:PATH",
                     out->name);
  if (out->address.any.sa_family == AF_INET6)
    out->address.v6.sin6_port = htons((uint16_t)port);
  else
    out->address.v4.sin_port = htons((uint16_t)port);
  return 0;
}

static int local_address_parse(const char *path, struct http_access *out, struct error *error) {
  struct sockaddr_un *local = &out->address.local;
  if (path[0] == '\0' || file_make_absolute(path, local->sun_path, sizeof local->sun_path) < 0)
    return error_set(error, EINVAL, "cannot serve on '%s': the full path needs 1 to %zu bytes",
                     out->name, sizeof local->sun_path - 1);
  local->sun_family = AF_UNIX;
  out->address_size = sizeof *local;
  return 0;
}

/* The messages leave out the file's name, in case the token itself was given in its place. */
static int token_read(const char *path, struct http_access *out, struct error *error) {
  char text[2 * HTTP_MAX_TOKEN_BYTES];
  const ssize_t size = file_read_small(AT_FDCWD, path, text, sizeof text);
  if (size < 0)
    return error_system(error, (int)-size, "cannot read the HTTP token file");
  size_t length = 0;
  while (text[length] > ' ' && text[length] <= '~')
    length++;
  const bool is_valid = length >= HTTP_MIN_TOKEN_BYTES && length <= HTTP_MAX_TOKEN_BYTES &&
                        length + strspn(text + length, " \t\r\n") == (size_t)size;
  if (is_valid)
    memcpy(out->token, text, length);
  explicit_bzero(text, sizeof text);
  return is_valid ? 0
                  : error_set(error, EINVAL,
                              "the HTTP token file must hold one word of %d to %d ASCII characters",
                              HTTP_MIN_TOKEN_BYTES, HTTP_MAX_TOKEN_BYTES);
}

int http_access_configure(struct http_access *out, const char *address, const char *token_file,
                          bool is_open_to_all, struct error *error) {
  memset(out, 0, sizeof *out);
  memcpy(out->name, address, strnlen(address, sizeof out->name - 1));
  const bool is_local = starts_with(address, UNIX_PREFIX);
  const int result = is_local ? local_address_parse(address + strlen(UNIX_PREFIX), out, error)
                              : network_address_parse(address, out, error);
  if (result < 0)
    return result;
  if (token_file != NULL)
    return token_read(token_file, out, error);
  if (is_local || out->is_loopback || is_open_to_all)
    return 0;
  return error_set(error, EACCES,
                   "will not serve on %s, which other machines can reach: name a token file "
                   "(CPUPROFILE_HTTP_TOKEN_FILE, token_file), or let anyone in "
                   "(CPUPROFILE_HTTP_INSECURE=1, insecure)",
                   out->name);
}

/* Whether a Host header names loopback. Its port is ignored, since a tunnel may change it. */
static bool host_is_loopback(const char *host) {
  struct http_access named;
  const char *colon = strrchr(host, ':');
  const size_t length =
      colon != NULL && port_parse(colon + 1) >= 0 ? (size_t)(colon - host) : strlen(host);
  return length > 0 && host_parse(host, length, &named) && named.is_loopback;
}

/* The time taken depends on neither the token's bytes nor its length. */
static bool token_matches(const struct http_access *access, const char *authorization) {
  char given[sizeof access->token] = "";
  if (authorization == NULL || !begins_with_word(authorization, BEARER))
    return false;
  const char *word = authorization + strlen(BEARER);
  memcpy(given, word, strnlen(word, sizeof given));
  volatile int difference = 0;
  for (size_t i = 0; i < sizeof given; i++)
    difference |= given[i] ^ access->token[i];
  return difference == 0;
}

enum http_status http_access_check(const struct http_access *access, const char *host,
                                   const char *authorization, struct error *error) {
  /* Stops DNS rebinding: a page can point its name at loopback, but a browser always sends Host. */
  if (access->is_loopback && host != NULL && !host_is_loopback(host)) {
    error_set(error, EACCES, "the Host header is foreign: use localhost, 127.0.0.1 or [::1]");
    return HTTP_FORBIDDEN;
  }
  if (access->token[0] != '\0' && !token_matches(access, authorization)) {
    error_set(error, EACCES, "send the token in the header `Authorization: Bearer TOKEN`");
    return HTTP_UNAUTHORIZED;
  }
  return HTTP_OK;
}
