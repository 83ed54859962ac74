/* Judges addresses as text, so that none is ever bound. */
#include "entry/http/access.h"
#include "support/unit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct http_access access_rules;
static struct error error;

static int configure_with_token(const char *address, const char *token) {
  char path[] = "/tmp/cpuprof-token-XXXXXX";
  const int fd = mkstemp(path);
  assert_int_equal(write(fd, token, strlen(token)), strlen(token));
  close(fd);
  const int result = http_access_configure(&access_rules, address, path, false, &error);
  unlink(path);
  return result;
}

static void an_outside_address_needs_a_token_or_the_opt_out(void **state) {
  static const char *const addresses[] = {"0.0.0.0:80", "[::]:80", "[::ffff:0.0.0.0]:80"};
  (void)state;
  for (size_t i = 0; i < sizeof addresses / sizeof *addresses; i++) {
    assert_int_equal(http_access_configure(&access_rules, addresses[i], NULL, false, &error),
                     -EACCES);
    assert_non_null(strstr(error.text, "CPUPROFILE_HTTP_TOKEN_FILE"));
    assert_int_equal(http_access_configure(&access_rules, addresses[i], NULL, true, &error), 0);
    assert_int_equal(http_access_check(&access_rules, "a.invalid", NULL, &error), HTTP_OK);
    assert_int_equal(configure_with_token(addresses[i], "0123456789abcdef\n"), 0);
    assert_int_equal(http_access_check(&access_rules, NULL, NULL, &error), HTTP_UNAUTHORIZED);
    assert_int_equal(http_access_check(&access_rules, NULL, "Bearer 0123456789abcdef", &error),
                     HTTP_OK);
  }
}

static void an_address_without_a_host_is_loopback(void **state) {
  static const char *const addresses[] = {"80", ":80", "localhost:80"};
  (void)state;
  for (size_t i = 0; i < sizeof addresses / sizeof *addresses; i++) {
    assert_int_equal(http_access_configure(&access_rules, addresses[i], NULL, true, &error), 0);
    assert_int_equal(ntohl(access_rules.address.v4.sin_addr.s_addr), INADDR_LOOPBACK);
    assert_int_equal(ntohs(access_rules.address.v4.sin_port), 80);
  }
}

static void a_bad_address_or_a_weak_token_is_refused(void **state) {
  static const char *const addresses[] = {"", "65536", "-1", "8o", "a.invalid:80", "::1", "unix:"};
  (void)state;
  for (size_t i = 0; i < sizeof addresses / sizeof *addresses; i++)
    assert_int_equal(http_access_configure(&access_rules, addresses[i], NULL, true, &error),
                     -EINVAL);
  assert_int_equal(configure_with_token("80", ""), -EINVAL);
  assert_int_equal(configure_with_token("80", "short"), -EINVAL);
  assert_int_equal(configure_with_token("80", "0123456789abcdef\nsecond"), -EINVAL);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_outside_address_needs_a_token_or_the_opt_out),
      cmocka_unit_test(an_address_without_a_host_is_loopback),
      cmocka_unit_test(a_bad_address_or_a_weak_token_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
