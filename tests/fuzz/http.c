/* Reads any bytes as a request's target, a list of addresses, its headers and a server's address.
 * No socket is made.
 *
 * Sources: src/base/array.c src/base/buffer.c src/base/utf8.c
 * Sources: src/base/hash.c src/base/lock.c src/base/memory.c
 * Sources: src/base/error.c src/base/file.c src/entry/http/access.c src/entry/http/request.c */
#include "entry/http/access.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  struct http_request request;
  struct http_access access;
  struct error error;
  char *text = strndup((const char *)bytes, size);
  if (http_request_parse("GET", text, &request, &error) == HTTP_OK &&
      (request.seconds < 0 || request.seconds > HTTP_MAX_SECONDS || request.hz < 0 ||
       request.hz > HTTP_MAX_HZ))
    abort();

  const char *at = (const char *)bytes;
  uint64_t address;
  while (http_request_next_address(&at, (const char *)bytes + size, &address) > 0)
    continue;

  if (http_access_configure(&access, text, NULL, false, &error) == 0 && !access.is_loopback &&
      access.address.any.sa_family != AF_UNIX)
    abort();
  access = (struct http_access){.is_loopback = true, .token = "\1"};
  http_access_check(&access, text, NULL, &error);
  if (http_access_check(&access, NULL, text, &error) == HTTP_OK &&
      strcasecmp(text, "Bearer \1") != 0)
    abort();
  free(text);
  return 0;
}
